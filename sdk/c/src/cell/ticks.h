/* The way out of the cell: open -> held -> parts -> sending -> the socket.
 *
 * On a link that keeps up, `open` becomes `sending` by a swap and nothing is copied. */
#ifndef THRONG_CELL_TICKS_H
#define THRONG_CELL_TICKS_H

#include "cell/parts.h"

#define TICKS_LIMIT (64 << 20) /* of one tick, and of what waits in order */

typedef struct tick_queue {
    wire_writer applied; /* the latest tick's Applied messages, which must follow all states, merged ones too */
    /* The tick being made. It is marked as failed while there is no link, and once the limit is
     * passed, so that writing to it does nothing. */
    wire_writer open;
    size_t open_items; /* of a replay */

    wire_writer held;     /* ended ticks merged into one, with no EndTick yet */
    table held_states[2]; /* object -> where its State, and its OwnerState, starts in `held` */
    size_t held_live;     /* bytes of those states */
    size_t held_dead;     /* bytes of replaced states */
    uint32_t held_tick, held_count;

    part_queue parts;

    wire_writer sending;
    size_t sent;
} tick_queue;

/* Drops everything, and takes no ticks until ticks_start. `sending` stays usable. */
void ticks_reset(tick_queue *q);
void ticks_start(tick_queue *q);

/* A replay calls the first before each object or buffered call, and the second at its end. It leaves its
 * last part in `open`. */
void ticks_start_item(tick_queue *q);
void ticks_end_replay(tick_queue *q, uint32_t open_tick);

void ticks_end_tick(tick_queue *q, uint32_t tick);
size_t ticks_backlog(const tick_queue *q);

/* When the next part is due if nothing can be written before that, or else 0. */
static inline uint64_t ticks_pause_end(const tick_queue *q) {
    return q->sent == q->sending.size && parts_left(&q->parts) > 0 ? q->parts.due_us : 0;
}

/* What to write next, and how much of it was written. */
throng_bytes ticks_next(tick_queue *q);
static inline void ticks_advance(tick_queue *q, size_t count) { q->sent += count; }

#endif
