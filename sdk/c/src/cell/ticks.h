/* The way out of the cell: open -> held -> sending -> the socket.
 *
 * On a link that keeps up, `open` becomes `sending` by a swap and nothing is copied. */
#ifndef THRONG_CELL_TICKS_H
#define THRONG_CELL_TICKS_H

#include "cell/table.h"

#define TICKS_LIMIT (64 << 20)

typedef struct tick_queue {
    /* The tick being made. It is marked as failed while there is no link, and once the limit is
     * passed, so that writing to it does nothing. */
    wire_writer open;

    wire_writer held; /* ended ticks merged into one, with no EndTick yet */
    table held_states; /* object -> where its State starts in `held` */
    size_t held_dead;  /* bytes of replaced states */
    uint32_t held_tick;
    bool holding;

    wire_writer sending;
    size_t sent;
} tick_queue;

/* Drops everything, and takes no ticks until ticks_start. `sending` stays usable. */
void ticks_reset(tick_queue *q);
void ticks_start(tick_queue *q);

void ticks_end_tick(tick_queue *q, uint32_t tick);
size_t ticks_backlog(const tick_queue *q);

/* What to write next, and how much of it was written. */
throng_bytes ticks_next(tick_queue *q);
static inline void ticks_advance(tick_queue *q, size_t count) { q->sent += count; }

#endif
