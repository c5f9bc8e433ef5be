#include "timeline/track.h"

typedef struct keyframe {
    uint32_t tick;
    int32_t span; /* the ticks over which the object moves here from the state before; 0 is a jump */
    wire_writer state;
} keyframe;

static size_t capacity(const track *t) { return t->ring.size / sizeof(keyframe); }
static keyframe *frame(const track *t, size_t i) { return (keyframe *)(void *)t->ring.data + (t->oldest + i) % capacity(t); }
static keyframe *newest(const track *t) { return frame(t, t->count - 1); }
static throng_bytes state_of(const keyframe *k) { return wire_bytes(k->state.data, k->state.size); }

void track_free(track *t) {
    for (size_t i = 0; i < capacity(t); i++) {
        wire_writer_free(&frame(t, i)->state);
    }
    wire_writer_free(&t->ring);
    *t = (track){.count = 0};
}

/* It is a median, which neither one loss nor one short rest moves. */
static int32_t usual_gap(const track *t, pace p) {
    double a = t->gaps[0], b = t->gaps[1];
    return (int32_t)greater(greater(lesser(a, b), lesser(greater(a, b), t->gaps[2])), p.least);
}

/* Takes the gap before a state, and returns its span. After a rest, that is only the usual gap. A short gap
 * with no news of a rest is taken for loss, or for a wait under the budget. */
static int32_t measure(track *t, int32_t gap, pace p) {
    if (gap <= p.most) {
        memmove(t->gaps + 1, t->gaps, sizeof t->gaps - sizeof *t->gaps);
        t->gaps[0] = gap;
    }
    int32_t usual = usual_gap(t, p);
    return gap > 3 * usual + 1 && (t->resting || gap > p.most) ? usual : gap;
}

static bool append(track *t, uint32_t tick, pace p, size_t limit) {
    if (t->count > 0 && !wire_tick_newer(tick, newest(t)->tick)) {
        track_free(t); /* it has rested for half a wrap */
    }
    int32_t span = t->count > 0 ? measure(t, (int32_t)(tick - newest(t)->tick), p) : 0;
    if (t->teleporting && !wire_tick_newer(t->teleport_at, tick)) {
        t->teleporting = false;
        span = 0;
    }
    if (t->count < limit) {
        wire_write_fixed(&t->ring, &(keyframe){.tick = tick}, sizeof(keyframe));
        t->count = capacity(t);
    } else {
        t->oldest = t->oldest + 1 < t->count ? t->oldest + 1 : 0;
    }
    if (t->ring.failed) {
        return false;
    }
    newest(t)->tick = tick;
    newest(t)->span = span;
    t->resting = t->count == 1;
    return true;
}

void track_add(track *t, uint32_t tick, throng_bytes state, pace p, size_t limit) {
    bool kept = (t->count > 0 && newest(t)->tick == tick) || append(t, tick, p, limit);
    if (kept) {
        wire_truncate(&newest(t)->state, 0);
        wire_write_rest(&newest(t)->state, state);
    }
    if (!kept || newest(t)->state.failed) {
        track_free(t);
    }
}

void track_teleport(track *t, uint32_t tick) {
    size_t i = t->count;
    while (i > 0 && !wire_tick_newer(tick, frame(t, i - 1)->tick)) {
        i--;
    }
    if (i < t->count) {
        frame(t, i)->span = 0;
    } else {
        t->teleporting = true;
        t->teleport_at = tick;
    }
}

void track_rest(track *t, uint32_t tick) { t->resting = t->resting || (t->count > 0 && newest(t)->tick == tick); }

track_sample track_at(const track *t, throng_time at, double reach) {
    size_t i = t->count - 1;
    while (i > 0 && wire_tick_newer(frame(t, i)->tick, at.tick)) {
        i--;
    }
    const keyframe *from = frame(t, i);
    track_sample s = {.from = state_of(from), .to = state_of(from), .at = at};
    double past = throng_time_sub(at, end_of(from->tick));
    if (past <= 0) {
        s.at = end_of(from->tick);
    } else if (i + 1 < t->count) {
        const keyframe *to = frame(t, i + 1);
        double left = throng_time_sub(end_of(to->tick), at);
        if (left <= to->span) {
            s.to = state_of(to);
            s.fraction = 1 - left / to->span;
        }
    } else if (!t->resting) {
        double ahead = i > 0 && from->span > 0 && !t->teleporting ? greater(lesser(past, 2 * reach - past), 0) : 0;
        if (ahead > 0) {
            s.from = state_of(frame(t, i - 1));
            s.fraction = 1 + ahead / from->span;
        }
        s.at = throng_time_add(end_of(from->tick), ahead);
        s.starved = true;
    }
    return s;
}

/* The delay changes gradually, so that the object's time never runs backwards. One with nowhere to go may as well wait. */
track_sample track_play(track *t, throng_time render, pace p, double reach) {
    double passed = magnitude(throng_time_sub(render, t->played));
    double growth = wire_tick_newer(newest(t)->tick, throng_time_add(render, -t->delay).tick) ? passed / 4 : passed;
    t->played = render;
    t->delay = lesser(greater(2.0 * (usual_gap(t, p) - p.least), t->delay - passed / 10), t->delay + growth);
    return track_at(t, throng_time_add(render, -t->delay), reach);
}
