/* An object's latest states, as "Tracks" in docs/protocol.md has them. No I/O. */
#ifndef THRONG_TIMELINE_TRACK_H
#define THRONG_TIMELINE_TRACK_H

#include "timeline/moment.h"

/* Zeroed, it is empty. One that is full allocates no more. */
typedef struct track {
    wire_writer ring; /* of keyframes */
    size_t oldest, count;
    int32_t gaps[3]; /* the latest that were no rest, newest first */

    bool teleporting; /* its state has yet to come */
    uint32_t teleport_at;
    bool resting; /* the newest state is known to have lasted */

    throng_time played;
    double delay; /* in ticks, beyond that of the clock's render time */
} track;

/* The states last until the track changes. */
typedef struct track_sample {
    throng_bytes from, to;
    double fraction; /* above 1 when it is extrapolated */
    throng_time at;
    bool starved;
} track_sample;

/* Leaves it empty. */
void track_free(track *t);

/* Copies a state, which replaces one of the same tick. The track keeps at most `limit`, and without memory none. */
void track_add(track *t, uint32_t tick, throng_bytes state, pace p, size_t limit);

/* The object jumped in that tick. It may be told before or after the states round it. */
void track_teleport(track *t, uint32_t tick);

/* The state of that tick has lasted, so none is missing after it. */
void track_rest(track *t, uint32_t tick);

/* The track must not be empty. Past the newest state, the object goes on for at most `reach` ticks and comes back. */
track_sample track_at(const track *t, throng_time at, double reach);

/* The same at the render time, less a delay for an object whose states come less often than the pace allows. */
track_sample track_play(track *t, throng_time render, pace p, double reach);

#endif
