/* Estimates the cell's time from the ticks that a player hears, as "The clock" in docs/protocol.md has it. No I/O.
 * Moments are in microseconds, and spans that are doubles in seconds. */
#ifndef THRONG_TIMELINE_CLOCK_H
#define THRONG_TIMELINE_CLOCK_H

#include "timeline/moment.h"
#include "wire/times.h"

typedef struct pong {
    uint32_t tick, stamp, held_us, age_us, tick_us, upstream_us;
    uint8_t epoch;
} pong;

/* Zeroed, it is ready. */
typedef struct cell_clock {
    bool pings; /* the relay answers them */
    double interval, sendrate;

    /* A tick that is sent at the cell's time `heard` arrives at heard_at, on average. */
    bool started, stalled;
    throng_time heard;
    uint64_t heard_at, sampled_at;
    int samples, late; /* since the estimate last stepped; in a row */
    double jitter;

    double rtt;
    int pongs;
    bool pinged;
    uint64_t pinged_at;

    /* These follow their targets smoothly. */
    uint64_t started_at, slewed_at;
    double offset, trip, backlog;
} cell_clock;

typedef struct clock_reading {
    throng_time now, arrival, render;
} clock_reading;

/* Forgets the cell's time, for a new cell. What is known of the path stays. */
void clock_restart(cell_clock *c);

/* Ignores 0. */
void clock_set_interval(cell_clock *c, uint32_t interval_us, uint64_t now);

/* The transport's round trip serves until the first pong. */
void clock_set_rtt(cell_clock *c, uint64_t rtt);

/* Takes the newest tick of a poll, if that is newer than all before. */
void clock_hear(cell_clock *c, uint32_t tick, uint64_t now);

/* Unless pings are wanted, one is due only to settle a doubt. The second takes it as sent. */
uint64_t clock_next_ping(const cell_clock *c, bool wanted);
bool clock_ping_due(cell_clock *c, bool wanted, uint64_t now);
void clock_take_pong(cell_clock *c, const pong *p, uint64_t elapsed, uint64_t now);

clock_reading clock_read(cell_clock *c, uint64_t now);

static inline pace clock_pace(const cell_clock *c) { return pace_of(c->interval, c->sendrate); }

#endif
