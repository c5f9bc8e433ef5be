#include "client/baselines.h"

#include <stdlib.h>

static bool covers(const baselines *b, uint32_t tick) { return b->newest - tick <= b->span; }

static void free_frame(baselines *b, baseline_frame *f) {
    b->bytes -= f->entries.size + f->rounded.size;
    wire_writer_free(&f->entries);
    wire_writer_free(&f->rounded);
    f->unsorted = false;
}

void baselines_keep(baselines *b, uint32_t newest, uint32_t span) {
    b->newest = newest;
    b->span = span;
    for (baseline_frame *f = b->frames; f <= &b->frames[BASELINE_MAX_AGE]; f++) {
        if ((f->rounded.data || f->rounded.failed) && !covers(b, f->tick)) {
            free_frame(b, f);
        }
    }
}

void baselines_free(baselines *b) {
    for (baseline_frame *f = b->frames; f <= &b->frames[BASELINE_MAX_AGE]; f++) {
        free_frame(b, f);
    }
}

baseline_frame *baselines_frame(baselines *b, uint32_t tick) {
    if (!covers(b, tick)) {
        return NULL;
    }
    baseline_frame *f = &b->frames[tick % (BASELINE_MAX_AGE + 1)];
    f->tick = tick;
    return f;
}

uint8_t *baselines_add(baselines *b, baseline_frame *f, uint32_t slot, uint32_t layout_id, throng_bytes state) {
    baseline entry = {slot, (uint32_t)f->rounded.size, (uint16_t)state.size, (uint16_t)layout_id};
    size_t count = frame_count(f), more = sizeof entry + state.size;
    /* The byte to spare gives an empty state an address. */
    if (b->bytes + more > BASELINE_MAX_BYTES || !wire_reserve(&f->rounded, state.size + 1) || !wire_reserve(&f->entries, sizeof entry)) {
        return NULL;
    }
    f->unsorted = f->unsorted || (count > 0 && slot < frame_entry(f, count - 1)->slot);
    wire_write_fixed(&f->entries, &entry, sizeof entry);
    wire_write_rest(&f->rounded, state);
    b->bytes += more;
    return f->rounded.data + entry.start;
}

static int by_slot(const void *a, const void *b) {
    uint32_t first = ((const baseline *)a)->slot, second = ((const baseline *)b)->slot;
    return (first > second) - (first < second);
}

const baseline *frame_find(baseline_frame *f, uint32_t slot) {
    if (frame_count(f) == 0) {
        return NULL;
    }
    if (f->unsorted) {
        qsort(f->entries.data, frame_count(f), sizeof(baseline), by_slot);
        f->unsorted = false;
    }
    return bsearch(&(baseline){.slot = slot}, f->entries.data, frame_count(f), sizeof(baseline), by_slot);
}
