// Clocks and failure, for cellcost.c.
#ifndef TIMING_H
#define TIMING_H

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define TICK 0.05  // seconds

static inline void die(const char *why) {
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, why);
    exit(1);
}

static inline void *alloc(size_t count, size_t size) {
    void *p = calloc(count + 1, size);
    if (!p) die("out of memory");
    return p;
}

static inline double read_clock(clockid_t clock) {
    struct timespec t;
    clock_gettime(clock, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}

static inline double now(void) { return read_clock(CLOCK_MONOTONIC); }

// User and system time of this process.
static inline double cpu(void) { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

static inline void sleep_until(double when) {
    struct timespec t = {(time_t)when, (long)((when - floor(when)) * 1e9)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &t, NULL);
}

// A late loop slows down rather than catch up.
static inline double next_turn(double last, double interval) { return fmax(last + interval, now() - TICK); }

#endif
