/* Arithmetic for this folder. It does without libm, which a cell that never rewinds need not link. */
#ifndef THRONG_TIMELINE_MOMENT_H
#define THRONG_TIMELINE_MOMENT_H

#include "wire/wire.h"

static inline double lesser(double a, double b) { return a < b ? a : b; }
static inline double greater(double a, double b) { return a > b ? a : b; }
static inline double magnitude(double a) { return a < 0 ? -a : a; }

/* From 2^52 on, a double is whole already. */
static inline double round_down(double a) {
    double whole = magnitude(a) < 0x1p52 ? (double)(int64_t)a : a;
    return whole > a ? whole - 1 : whole;
}

static inline throng_time end_of(uint32_t tick) { return (throng_time){tick, 0}; }

/* Bounds the gap, in ticks, between the states of an object that keeps changing. A longer gap is a rest. */
typedef struct pace {
    int32_t least, most;
} pace;

/* Takes the seconds between ticks and the states a second. Either may be 0. */
pace pace_of(double interval, double sendrate);

#endif
