/* The packets of one tick, gathered so that the same bytes cross the link once for all their peers.
 *
 * Parcels are sent in order of level. A peer's level is that of its last parcel, and it joins only a
 * parcel above it, which keeps each peer's order whichever way the server's loops are nested. A parcel that
 * nothing follows yet may be raised to let a peer join. */
#ifndef THRONG_DROPIN_PARCELS_H
#define THRONG_DROPIN_PARCELS_H

#include "cell/table.h"
#include "throng/cell.h"

typedef struct content {
    uint8_t channel, flags;
    throng_bytes bytes;
} content;

/* A peer's last parcel. Zeroed, there is none. */
typedef struct parcel_mark {
    uint64_t batch; /* it counts only if this is `written` + 1 */
    uint32_t parcel;
} parcel_mark;

/* Zeroed, it is empty and ready. */
typedef struct parcels {
    list all;        /* of parcel */
    list recipients; /* of recipient */
    list bytes;
    list scratch;
    table by_content; /* hash -> the highest parcel with it */
    uint32_t last_hash;
    uint32_t last; /* the parcel that was last added to */

    uint32_t floor, top; /* the levels of the latest broadcast, and of the highest parcel */
    uint64_t written;    /* how often */
} parcels;

/* Both fail only when memory runs out. */
bool parcels_add(parcels *p, const content *c, throng_player_id player, parcel_mark *mark);
bool parcels_add_for_all(parcels *p, const content *c);

/* Writes and forgets them. A parcel that has `everyone` recipients goes without a list; 0 if none may. */
void parcels_write(parcels *p, wire_writer *to, size_t everyone);
void parcels_free(parcels *p);

#endif
