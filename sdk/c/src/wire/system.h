/* The clock and the random source. */
#ifndef THRONG_SYSTEM_H
#define THRONG_SYSTEM_H

#include "throng/common.h"

/* Microseconds on a clock that never goes back. */
uint64_t system_now_us(void);

/* Fills at most 256 bytes from the system's secure source. */
bool system_random(void *out, size_t size);

#endif
