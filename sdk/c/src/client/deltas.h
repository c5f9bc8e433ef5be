/* Decodes the Deltas packets of one epoch. No I/O. */
#ifndef THRONG_CLIENT_DELTAS_H
#define THRONG_CLIENT_DELTAS_H

#include "client/baselines.h"
#include "client/records.h"
#include "wire/layout.h"

/* Zeroed, it is ready. */
typedef struct delta_decoder {
    layout **layouts; /* by id, or NULL before the first */
    baselines baselines;
    bool started;
    uint32_t newest; /* the sequence that last moved the window */

    /* The latest packet's states that have not been taken are the entries of this frame from `next` on. */
    const baseline_frame *unread;
    size_t next;
    uint8_t state[LAYOUT_MAX_SIZE];
} delta_decoder;

typedef enum deltas_outcome { DELTAS_COMPLETE, DELTAS_INCOMPLETE, DELTAS_MALFORMED } deltas_outcome;

/* Takes a Layout record. THRONG_ERR_INVALID is a bad text, or an id that came before. */
throng_result deltas_define(delta_decoder *d, uint32_t id, throng_bytes text);

/* Decodes a whole packet at once, so that it can be confirmed however slowly the game takes its events. */
deltas_outcome deltas_decode(delta_decoder *d, const deltas_header *header, wire_reader entries);

/* Takes the packet's next state, as the game reads it. Its bytes last until the next call. */
bool deltas_next(delta_decoder *d, uint32_t *slot, throng_bytes *state);

void deltas_free(delta_decoder *d);

#endif
