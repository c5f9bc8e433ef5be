/* Sizes, ranges, riders and private objects, where the rest of the cell meets them. */
#ifndef THRONG_CELL_INTEREST_H
#define THRONG_CELL_INTEREST_H

#include "cell/mirror.h"

/* For an object that ends. */
void interest_detach_all(mirror_details *d);

/* Follows an ObjectRoom as the relay does: a rider is detached, and a parent takes its riders along. For a relay that
 * knows no riders, it writes their moves. */
void interest_move(mirror_details *d, throng_room_id room, uint32_t capabilities, wire_writer *w);

/* Whether a replay leaves it out, because the relay would show it to everyone. */
static inline bool interest_withholds(const mirror_details *d, uint32_t capabilities) { return d->is_private && !(capabilities & LINK_INTEREST); }

/* The first follows an object's Spawn, and the second all of them, since a rider may be older than its parent. */
void interest_replay_object(const mirror_details *d, wire_writer *w);
void interest_replay_riders(const mirror *m, tick_queue *out);

bool interest_is_used(const mirror *m);

#endif
