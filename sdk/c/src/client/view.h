/* What a player knows of the world: its objects by slot, the names of calls, layouts and baselines. No I/O. */
#ifndef THRONG_CLIENT_VIEW_H
#define THRONG_CLIENT_VIEW_H

#include "client/deltas.h"
#include "client/receipts.h"
#include "throng/client.h"

typedef struct view_slot {
    uint32_t object, type, owner;
    uint32_t tick; /* of its latest state */
    uint8_t scope;
    bool spawned, in_view;
} view_slot;

/* Zeroed, it is empty. */
typedef struct client_view {
    view_slot *slots;
    char **names;
    uint32_t slot_count, name_count;
    uint8_t epoch;
    delta_decoder deltas;
    receipts receipts;
} client_view;

typedef enum view_outcome { VIEW_NOTHING, VIEW_EVENT, VIEW_BROKEN, VIEW_NO_MEMORY } view_outcome;

/* Applies a record from Name to Reset, or Layout, and ignores others. VIEW_BROKEN is one that contradicts earlier ones. */
view_outcome view_apply(client_view *view, const record *r, throng_client_event *event);

/* Makes the event one about the slot's object. */
view_outcome view_describe(const view_slot *slot, throng_client_event_kind kind, throng_client_event *event);

/* Frees it, and leaves it empty. */
void view_clear(client_view *view);

#endif
