#include "cell/history.h"

#include "cell/cell.h"

void history_add(history *h, const mirror_object *o, uint32_t tick) {
    wire_writer *w = &h->scratch;
    wire_truncate(w, 0);
    wire_write_f32(w, o->at.x);
    wire_write_f32(w, o->at.y);
    wire_write_f32(w, o->at.height);
    wire_write_rest(w, mirror_state(o));
    if (!w->failed) {
        track_add(&o->details->past, tick, wire_bytes(w->data, w->size), h->pace, h->ticks + 1); /* and the tick being made */
        track_rest(&o->details->past, tick);                                                     /* here, no state is ever missing */
    }
}

void history_end_tick(history *h, uint64_t now) {
    h->count += h->count < h->ticks;
    memmove(h->ends + 1, h->ends, (h->count - 1) * sizeof *h->ends);
    h->ends[0] = now;
    if (h->count > 1) {
        h->pace = pace_of((double)(now - h->ends[h->count - 1]) / 1e6 / (h->count - 1), 0);
    }
}

throng_time history_clamp(const history *h, throng_time seen, uint32_t newest, uint64_t rtt, uint64_t now) {
    uint32_t back = 0;
    seen.fraction = seen.fraction >= 0 && seen.fraction < 1 ? seen.fraction : 0;
    while (back + 1 < h->count && now - h->ends[back + 1] <= rtt + h->max_delay) {
        back++;
    }
    double age = throng_time_sub(end_of(newest), seen);
    if (age < 0) {
        return end_of(newest);
    }
    return age > back ? end_of(newest - back) : seen;
}

throng_result throng_cell_set_history(throng_cell *cell, uint32_t ticks, uint32_t max_delay_ms) {
    CHECK(check_that(cell));
    CHECK(ticks > HISTORY_MAX_TICKS ? THRONG_ERR_TOO_LARGE : THRONG_OK);
    history *h = &cell->history;
    h->max_delay = max_delay_ms * MILLISECOND;
    if (ticks == h->ticks) {
        return THRONG_OK;
    }
    h->ticks = ticks;
    h->count = 0;
    h->pace = pace_of(0, 0);
    for (size_t i = 0; i < LIST_COUNT(mirror_object, cell->world.objects); i++) {
        const mirror_object *o = &LIST_ITEMS(mirror_object, cell->world.objects)[i];
        track_free(&o->details->past);
        cell_remember(cell, o);
    }
    return THRONG_OK;
}

throng_result throng_cell_teleport(throng_cell *cell, throng_object_id object) {
    mirror_object *o = NULL;
    CHECK(check_object(cell, object, &o));
    if (cell->phase == LINK_ATTACHED && !cell->plain) {
        uint8_t tick[WIRE_MAX_VAR];
        CHECK(check_served(cell, LINK_TIME));
        CHECK(throng_cell_call(cell, WIRE_TELEPORT, object, NULL, 0, tick, (size_t)(wire_store_var(tick, cell->tick) - tick)));
    }
    track_teleport(&o->details->past, cell->tick);
    return THRONG_OK;
}
