/* The rounded states that deltas refer to. They belong to ticks and slots, not to objects, so that a packet can be
 * decoded whatever has become of the reliable records about its objects. */
#ifndef THRONG_CLIENT_BASELINES_H
#define THRONG_CLIENT_BASELINES_H

#include "wire/wire.h"

#define BASELINE_MAX_AGE 63
#define BASELINE_MAX_BYTES (256 << 20) /* past it nothing is kept or confirmed, until old ticks are let go */

typedef struct baseline {
    uint32_t slot, start; /* in its frame's bytes */
    uint16_t size, layout;
} baseline;

/* The states of one tick. */
typedef struct baseline_frame {
    uint32_t tick;
    bool unsorted;
    wire_writer entries; /* of baseline */
    wire_writer rounded;
} baseline_frame;

/* Zeroed, it is empty. */
typedef struct baselines {
    baseline_frame frames[BASELINE_MAX_AGE + 1]; /* by the low bits of the tick */
    uint32_t newest, span;
    size_t bytes;
} baselines;

/* Sets the window to the ticks from newest - span to newest, and frees what is outside it. */
void baselines_keep(baselines *b, uint32_t newest, uint32_t span);
void baselines_free(baselines *b);

/* NULL for a tick outside the window. */
baseline_frame *baselines_frame(baselines *b, uint32_t tick);

/* Returns the frame's copy of the state, or NULL past the bound or without memory. */
uint8_t *baselines_add(baselines *b, baseline_frame *f, uint32_t slot, uint32_t layout_id, throng_bytes state);

/* It may reorder the frame's entries. */
const baseline *frame_find(baseline_frame *f, uint32_t slot);

static inline size_t frame_count(const baseline_frame *f) { return f->entries.size / sizeof(baseline); }

static inline const baseline *frame_entry(const baseline_frame *f, size_t index) {
    return (const baseline *)(const void *)f->entries.data + index;
}

static inline throng_bytes frame_state(const baseline_frame *f, const baseline *entry) {
    return wire_bytes(f->rounded.data + entry->start, entry->size);
}

#endif
