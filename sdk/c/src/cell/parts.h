/* What is too large for one tick goes as several, called parts. They take the numbers just before that of
 * the tick which completes them. Parts are paced, because a relay may read ticks faster than it applies
 * them, and end the link when cell.backlog of them wait. */
#ifndef THRONG_CELL_PARTS_H
#define THRONG_CELL_PARTS_H

#include "cell/table.h"

#define PART_BYTES (4 << 20)
#define PART_ITEMS 16384 /* objects and buffered calls */

/* Zeroed, it is empty and ready. */
typedef struct part_queue {
    list parts; /* of wire_writer */
    size_t next;
    size_t bytes;       /* of those from `next` on */
    uint64_t due_us;    /* of the next */
    unsigned doublings; /* of the gap between parts */
} part_queue;

static inline size_t parts_left(const part_queue *q) { return LIST_COUNT(wire_writer, q->parts) - q->next; }

/* Makes a part of all that is in `messages`, or marks that as failed. */
void parts_cut(part_queue *q, wire_writer *messages);

/* Ends the parts that have been cut as consecutive ticks. It fails when memory runs out. */
bool parts_number(part_queue *q, uint32_t last_tick);

/* Replaces `sending` with the next part, if that is due. */
bool parts_take(part_queue *q, wire_writer *sending);

void parts_free(part_queue *q);

/* For a link that ends: the next one's parts go slower if this one did not take its own. */
void parts_adjust_gap(part_queue *q);

#endif
