/* What throng_cell_rewind needs beside each object's track, which holds its position and then its state. */
#ifndef THRONG_CELL_HISTORY_H
#define THRONG_CELL_HISTORY_H

#include "cell/mirror.h"

enum { HISTORY_MAX_TICKS = 256, HISTORY_POSITION_SIZE = 12 };

/* Zeroed, it is off. */
typedef struct history {
    uint32_t ticks;
    uint64_t max_delay;
    uint64_t ends[HISTORY_MAX_TICKS]; /* of the latest ticks, newest first */
    uint32_t count;
    pace pace;
    wire_writer scratch;
} history;

/* Call these only while it is on. */
void history_add(history *h, const mirror_object *o, uint32_t tick);
void history_end_tick(history *h, uint64_t now);

/* Keeps a claim to the ticks that have ended, to the history, and to the round trip plus the delay. */
throng_time history_clamp(const history *h, throng_time seen, uint32_t newest, uint64_t rtt, uint64_t now);

#endif
