/* Times are microseconds. */
#ifndef THRONG_WIRE_TIMES_H
#define THRONG_WIRE_TIMES_H

#include <stdint.h>

#define MILLISECOND UINT64_C(1000)
#define SECOND (1000 * MILLISECOND)
#define NEVER UINT64_MAX

static inline uint64_t time_min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t time_max(uint64_t a, uint64_t b) { return a > b ? a : b; }

/* Rounds up, so that a sleep does not end early. */
static inline uint32_t time_ms_until(uint64_t deadline, uint64_t now) {
    return deadline > now ? (uint32_t)time_min((deadline - now - 1) / MILLISECOND + 1, INT32_MAX) : 0;
}

#endif
