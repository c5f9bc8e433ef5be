/* This is a file of its own, so that only a cell which rewinds needs libm. */
#include "cell/cell.h"
#include "timeline/blend.h"
#include "wire/system.h"

static float blend_coordinate(wire_reader *from, wire_reader *to, double fraction) {
    double start = wire_read_f32(from);
    return (float)(start + (wire_read_f32(to) - start) * fraction);
}

throng_result throng_cell_rewind(throng_cell *cell, throng_player_id player, throng_time seen, throng_object_id object, throng_past *past) {
    mirror_object *o = NULL;
    CHECK(check_that(cell && past && cell->history.ticks > 0));
    CHECK(check_object(cell, object, &o));
    CHECK(check_player(cell, player));
    CHECK(o->details->past.count > 0 ? THRONG_OK : THRONG_ERR_MEMORY);
    uint64_t rtt = decode_find_player(&cell->events, player)->rtt_ms * MILLISECOND;
    throng_time at = history_clamp(&cell->history, seen, cell->tick - 1, rtt, system_now_us());
    track_sample s = track_at(&o->details->past, at, 0);
    wire_reader from = wire_reader_of(s.from.data, s.from.size), to = wire_reader_of(s.to.data, s.to.size);
    past->position.x = blend_coordinate(&from, &to, s.fraction);
    past->position.y = blend_coordinate(&from, &to, s.fraction);
    past->position.height = blend_coordinate(&from, &to, s.fraction);
    past->from = wire_bytes(from.at, from.left);
    past->to = wire_bytes(to.at, to.left);
    past->fraction = s.fraction;
    past->at = s.at;
    past->state = blend(mirror_parsed_layout(&cell->world, o->details->type), past->from, past->to, s.fraction, &cell->history.scratch);
    return THRONG_OK;
}
