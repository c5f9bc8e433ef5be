/* An entry of a Deltas packet is one of:
 *
 *     gap:var | 1 | layout:var | state:bytes
 *     gap:var | 2*age+1 | delta
 *     gap:var | delta, whose first byte is even, with the age of the one before */
#include "client/deltas.h"

#include <stdlib.h>

#include "client/rounded.h"

enum { MARK_FULL = 1 };

static const layout *find_layout(const delta_decoder *d, uint32_t id) {
    static const layout none;
    if (id == 0) {
        return &none;
    }
    return d->layouts ? d->layouts[id] : NULL;
}

throng_result deltas_define(delta_decoder *d, uint32_t id, throng_bytes text) {
    layout parsed;
    char error[LAYOUT_ERROR_SIZE];
    if (find_layout(d, id) || !layout_parse(text, &parsed, error)) {
        return THRONG_ERR_INVALID;
    }
    if (!d->layouts) {
        d->layouts = (layout **)calloc(LAYOUT_MAX_COUNT + 1, sizeof(layout *));
    }
    layout *kept = d->layouts ? malloc(sizeof *kept) : NULL;
    if (!kept) {
        return THRONG_ERR_MEMORY;
    }
    *kept = parsed;
    d->layouts[id] = kept;
    return THRONG_OK;
}

/* Returns whether it was kept. One whose Layout record is still on its way is skipped. */
static bool decode_full(delta_decoder *d, baseline_frame *into, uint32_t slot, wire_reader *r) {
    uint32_t id = wire_read_var(r);
    throng_bytes state = wire_read_bytes(r, LAYOUT_MAX_SIZE);
    const layout *l = id <= LAYOUT_MAX_COUNT ? find_layout(d, id) : NULL;
    if (id > LAYOUT_MAX_COUNT || (l && state.size < l->size)) {
        wire_fail(r);
    }
    return l && !r->failed && baselines_add(&d->baselines, into, slot, id, state);
}

/* Returns false, having read nothing, if the baseline is not held or the state cannot be kept. */
static bool decode_delta(delta_decoder *d, baseline_frame *into, uint32_t slot, uint32_t age, wire_reader *r) {
    baseline_frame *from = baselines_frame(&d->baselines, into->tick - age);
    const baseline *base = from ? frame_find(from, slot) : NULL;
    uint8_t *state = base ? baselines_add(&d->baselines, into, slot, base->layout, frame_state(from, base)) : NULL;
    if (state) {
        rounded_apply_delta(find_layout(d, base->layout), state, base->size, r);
    }
    return state != NULL;
}

static deltas_outcome decode_entries(delta_decoder *d, baseline_frame *into, wire_reader *r) {
    bool complete = true;
    uint32_t age = 0;
    for (uint64_t slot = 0; r->left > 0; slot++) {
        slot += wire_read_var(r);
        if (r->left == 0 || slot >= MAX_SLOTS) {
            return DELTAS_MALFORMED;
        }
        uint8_t mark = *r->at & 1 ? wire_read_u8(r) : 0;
        if (mark == MARK_FULL) {
            complete = decode_full(d, into, (uint32_t)slot, r) && complete;
            continue;
        }
        age = mark != 0 ? mark >> 1 : age;
        if (age == 0 || age > BASELINE_MAX_AGE) {
            return DELTAS_MALFORMED;
        }
        if (!decode_delta(d, into, (uint32_t)slot, age, r)) {
            return DELTAS_INCOMPLETE; /* a delta has no length, so the next entry cannot be found */
        }
    }
    if (r->failed) {
        return DELTAS_MALFORMED;
    }
    return complete ? DELTAS_COMPLETE : DELTAS_INCOMPLETE;
}

deltas_outcome deltas_decode(delta_decoder *d, const deltas_header *header, wire_reader entries) {
    d->unread = NULL;
    if (!d->started || wire_tick_newer(header->sequence, d->newest)) {
        d->started = true;
        d->newest = header->sequence;
        baselines_keep(&d->baselines, header->tick, header->keep);
    }
    baseline_frame *into = baselines_frame(&d->baselines, header->tick);
    if (!into) {
        return DELTAS_INCOMPLETE;
    }
    d->next = frame_count(into);
    deltas_outcome outcome = decode_entries(d, into, &entries);
    d->unread = outcome == DELTAS_MALFORMED ? NULL : into;
    return outcome;
}

bool deltas_next(delta_decoder *d, uint32_t *slot, throng_bytes *state) {
    if (!d->unread || d->next == frame_count(d->unread)) {
        d->unread = NULL;
        return false;
    }
    const baseline *entry = frame_entry(d->unread, d->next++);
    memcpy(d->state, frame_state(d->unread, entry).data, entry->size);
    rounded_restore(find_layout(d, entry->layout), d->state);
    *slot = entry->slot;
    *state = wire_bytes(d->state, entry->size);
    return true;
}

void deltas_free(delta_decoder *d) {
    for (uint32_t id = 0; d->layouts && id <= LAYOUT_MAX_COUNT; id++) {
        free(d->layouts[id]);
    }
    free((void *)d->layouts);
    baselines_free(&d->baselines);
    *d = (delta_decoder){0};
}
