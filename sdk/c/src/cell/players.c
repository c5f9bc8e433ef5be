#include <float.h>

#include "cell/cell.h"

#define MIN_DENSITY_MS 100

static throng_result dismiss(throng_cell *cell, op_kind kind, throng_player_id player, uint32_t code,
                             const char *text) {
    CHECK(check_player(cell, player));
    CHECK(check_text(wire_string(text), 0, THRONG_MAX_TEXT));
    ENCODE_REST(&cell->out.open, kind, wire_string(text), player, code);
    return THRONG_OK;
}

throng_result throng_cell_accept(throng_cell *cell, throng_player_id player, const void *data, size_t size) {
    CHECK(check_player(cell, player));
    CHECK(check_bytes(data, size, THRONG_MAX_DATA));
    ENCODE_REST(&cell->out.open, OP_ACCEPT, wire_bytes(data, size), player);
    return THRONG_OK;
}

throng_result throng_cell_refuse(throng_cell *cell, throng_player_id player, uint32_t code, const char *text) {
    return dismiss(cell, OP_REFUSE, player, code, text);
}

throng_result throng_cell_kick(throng_cell *cell, throng_player_id player, uint32_t code, const char *text) {
    return dismiss(cell, OP_KICK, player, code, text);
}

throng_result throng_cell_focus(throng_cell *cell, throng_player_id player, throng_object_id object) {
    return throng_cell_set_focus(cell, player, 0, object);
}

throng_result throng_cell_focus_at(throng_cell *cell, throng_player_id player, throng_position at) {
    return throng_cell_set_focus_at(cell, player, 0, at);
}

throng_result throng_cell_tune(throng_cell *cell, throng_player_id player, throng_setting setting, float value) {
    CHECK(check_that(cell && (unsigned)setting < MIRROR_SETTINGS && is_within(value, FLT_MAX)));
    CHECK(check_optional_player(cell, player));
    if (player == 0) {
        cell->world.settings[setting] = value;
        cell->world.tuned[setting] = value >= 0;
    }
    encode_tune(&cell->out.open, player, setting, value);
    return THRONG_OK;
}

throng_result throng_cell_set_player_room(throng_cell *cell, throng_player_id player, throng_room_id room) {
    CHECK(check_player(cell, player));
    ENCODE(&cell->out.open, OP_PLAYER_ROOM, player, room);
    return THRONG_OK;
}

throng_result throng_cell_set_member(throng_cell *cell, throng_player_id player, throng_group_id group, bool on) {
    CHECK(check_player(cell, player));
    CHECK(check_that(group != 0));
    ENCODE(&cell->out.open, OP_MEMBER, player, group, on);
    return THRONG_OK;
}

throng_result throng_cell_resync(throng_cell *cell, throng_player_id player) {
    CHECK(check_player(cell, player));
    ENCODE(&cell->out.open, OP_RESYNC, player);
    return THRONG_OK;
}

throng_result throng_cell_transfer(throng_cell *cell, throng_player_id player, const char *destination,
                                   const void *handover, size_t size) {
    CHECK(check_player(cell, player));
    CHECK(check_text(wire_string(destination), 1, THRONG_MAX_TEXT));
    CHECK(check_bytes(handover, size, THRONG_MAX_DATA));
    encode_transfer(&cell->out.open, player, wire_string(destination), wire_bytes(handover, size));
    return THRONG_OK;
}

throng_result throng_cell_subscribe(throng_cell *cell, bool views, uint32_t density_ms) {
    CHECK(check_that(cell && (density_ms == 0 || density_ms >= MIN_DENSITY_MS)));
    cell->world.views = views;
    cell->world.density_ms = density_ms;
    ENCODE(&cell->out.open, OP_SUBSCRIBE, views, density_ms);
    return THRONG_OK;
}
