#include "client/view.h"

#include <stdlib.h>

/* Returns the array, grown with zeros until it has that index, or NULL with the old one intact. */
static void *grow_to(void *array, uint32_t *count, uint32_t index, size_t element) {
    if (index < *count) {
        return array;
    }
    uint32_t wanted = 64;
    while (wanted <= index) {
        wanted *= 2;
    }
    void *grown = calloc(wanted, element);
    if (!grown) {
        return NULL;
    }
    if (array) {
        memcpy(grown, array, *count * element);
    }
    free(array);
    *count = wanted;
    return grown;
}

static view_outcome apply_name(client_view *view, const record *r) {
    char **names = (char **)grow_to((void *)view->names, &view->name_count, r->name, sizeof *names);
    if (!names) {
        return VIEW_NO_MEMORY;
    }
    view->names = names;
    if (names[r->name]) {
        return wire_equal(wire_string(names[r->name]), r->bytes) ? VIEW_NOTHING : VIEW_BROKEN;
    }
    names[r->name] = calloc(r->bytes.size + 1, 1);
    if (!names[r->name]) {
        return VIEW_NO_MEMORY;
    }
    memcpy(names[r->name], r->bytes.data, r->bytes.size);
    return VIEW_NOTHING;
}

static view_outcome apply_layout(client_view *view, const record *r) {
    throng_result result = deltas_define(&view->deltas, r->layout, r->bytes);
    if (result == THRONG_OK) {
        return VIEW_NOTHING;
    }
    return result == THRONG_ERR_MEMORY ? VIEW_NO_MEMORY : VIEW_BROKEN;
}

static view_outcome apply_call(const client_view *view, const record *r, throng_client_event *event) {
    if (r->name >= view->name_count || !view->names[r->name]) {
        return r->reliable ? VIEW_BROKEN : VIEW_NOTHING;
    }
    event->kind = THRONG_CLIENT_CALL;
    event->name = view->names[r->name];
    event->object = r->object;
    return VIEW_EVENT;
}

view_outcome view_describe(const view_slot *slot, throng_client_event_kind kind, throng_client_event *event) {
    event->kind = kind;
    event->object = slot->object;
    event->type = slot->type;
    event->scope = slot->scope;
    event->owner = slot->owner;
    return VIEW_EVENT;
}

static view_outcome apply_spawn(client_view *view, const record *r, throng_client_event *event) {
    view_slot *slots = grow_to(view->slots, &view->slot_count, r->slot, sizeof *slots);
    if (!slots) {
        return VIEW_NO_MEMORY;
    }
    view->slots = slots;
    if (slots[r->slot].spawned) {
        return VIEW_BROKEN;
    }
    slots[r->slot] = (view_slot){.object = r->object, .type = r->type, .owner = r->owner, .scope = r->scope, .spawned = true};
    return view_describe(&slots[r->slot], THRONG_CLIENT_SPAWN, event);
}

/* States overtake the stream and each other, so one that does not fit is late or early, and no fault. */
static view_outcome apply_state(client_view *view, const record *r, throng_client_event *event) {
    if (r->slot >= view->slot_count || (!r->reliable && r->epoch != view->epoch)) {
        return VIEW_NOTHING;
    }
    view_slot *slot = &view->slots[r->slot];
    event->tick = r->tick - r->age;
    if (!slot->in_view || !wire_tick_newer(event->tick, slot->tick)) {
        return VIEW_NOTHING;
    }
    slot->tick = event->tick;
    return view_describe(slot, THRONG_CLIENT_STATE, event);
}

static view_outcome apply_to_spawned(client_view *view, const record *r, throng_client_event *event) {
    if (r->slot >= view->slot_count || !view->slots[r->slot].spawned) {
        return VIEW_BROKEN;
    }
    view_slot *slot = &view->slots[r->slot];
    switch (r->kind) {
    case RECORD_ENTER:
        slot->in_view = true;
        slot->tick = r->tick;
        slot->owner = r->owner;
        return view_describe(slot, THRONG_CLIENT_ENTER, event);
    case RECORD_LEAVE:
        slot->in_view = false;
        return view_describe(slot, THRONG_CLIENT_LEAVE, event);
    case RECORD_REMOVE:
        slot->in_view = slot->spawned = false;
        event->destroyed = r->destroyed;
        return view_describe(slot, THRONG_CLIENT_REMOVE, event);
    case RECORD_OWNER:
        slot->owner = r->owner;
        return view_describe(slot, THRONG_CLIENT_OWNER, event);
    default:
        return view_describe(slot, THRONG_CLIENT_OWNER_STATE, event);
    }
}

view_outcome view_apply(client_view *view, const record *r, throng_client_event *event) {
    *event = (throng_client_event){.data = r->bytes.data, .size = (uint32_t)r->bytes.size, .tick = r->tick, .index = r->slot};
    switch (r->kind) {
    case RECORD_STATE:
        return apply_state(view, r, event);
    case RECORD_NAME:
        return apply_name(view, r);
    case RECORD_LAYOUT:
        return apply_layout(view, r);
    case RECORD_CALL:
        return apply_call(view, r, event);
    case RECORD_SPAWN:
        return apply_spawn(view, r, event);
    case RECORD_ENTER:
    case RECORD_LEAVE:
    case RECORD_REMOVE:
    case RECORD_OWNER:
    case RECORD_OWNER_STATE:
        return apply_to_spawned(view, r, event);
    case RECORD_RESET:
        view_clear(view);
        view->epoch = r->epoch;
        event->kind = THRONG_CLIENT_RESET;
        return VIEW_EVENT;
    default:
        return VIEW_NOTHING;
    }
}

void view_clear(client_view *view) {
    for (uint32_t i = 0; i < view->name_count; i++) {
        free(view->names[i]);
    }
    free((void *)view->names);
    free(view->slots);
    deltas_free(&view->deltas);
    *view = (client_view){0};
}
