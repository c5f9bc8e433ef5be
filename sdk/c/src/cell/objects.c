#include "cell/cell.h"
#include "cell/interest.h"

#define MAX_SHARES 64
#define MAX_HIDES 65536

throng_result throng_cell_spawn(throng_cell *cell, const throng_object *object) {
    CHECK(check_that(cell && object));
    CHECK(check_that(object->id != 0 && (unsigned)object->scope <= THRONG_SCOPE_GLOBAL && is_position(object->position)));
    CHECK(check_bytes(object->data.data, object->data.size, THRONG_MAX_DATA));
    CHECK(check_bytes(object->leave_data.data, object->leave_data.size, THRONG_MAX_DATA));
    CHECK(check_bytes(object->state.data, object->state.size, THRONG_MAX_DATA));
    CHECK(check_optional_player(cell, object->owner));
    CHECK(mirror_add(&cell->world, object));
    cell_remember(cell, mirror_find(&cell->world, object->id));
    encode_spawn(&cell->out.open, object);
    return THRONG_OK;
}

throng_result throng_cell_destroy(throng_cell *cell, throng_object_id object) {
    mirror_object *o = NULL;
    CHECK(check_object(cell, object, &o));
    interest_detach_all(o->details);
    mirror_remove(&cell->world, o);
    ENCODE(&cell->out.open, OP_DESTROY, object);
    return THRONG_OK;
}

throng_result throng_cell_set_state(throng_cell *cell, throng_object_id object, throng_position at, const void *state,
                                    size_t size) {
    mirror_object *o = NULL;
    CHECK(check_that(is_position(at)));
    CHECK(check_bytes(state, size, THRONG_MAX_DATA));
    CHECK(check_object(cell, object, &o));
    if (!mirror_set_state(o, at, wire_bytes(state, size))) {
        return THRONG_ERR_MEMORY;
    }
    cell_remember(cell, o);
    encode_state(&cell->out.open, object, at, wire_bytes(state, size));
    return THRONG_OK;
}

throng_result throng_cell_set_owner(throng_cell *cell, throng_object_id object, throng_player_id owner) {
    mirror_object *o = NULL;
    CHECK(check_object(cell, object, &o));
    CHECK(check_optional_player(cell, owner));
    ENCODE(&cell->out.open, OP_OWNER, object, owner);
    return THRONG_OK;
}

throng_result throng_cell_set_owner_state(throng_cell *cell, throng_object_id object, const void *state, size_t size) {
    mirror_object *o = NULL;
    CHECK(check_bytes(state, size, THRONG_MAX_DATA));
    CHECK(check_object(cell, object, &o));
    if (!list_assign(&o->details->owner_state, wire_bytes(state, size))) {
        return THRONG_ERR_MEMORY;
    }
    ENCODE_REST(&cell->out.open, OP_OWNER_STATE, wire_bytes(state, size), object);
    return THRONG_OK;
}

throng_result throng_cell_set_object_room(throng_cell *cell, throng_object_id object, throng_room_id room) {
    mirror_object *o = NULL;
    CHECK(check_object(cell, object, &o));
    ENCODE(&cell->out.open, OP_OBJECT_ROOM, object, room);
    interest_move(o->details, room, cell->capabilities, &cell->out.open);
    return THRONG_OK;
}

throng_result throng_cell_set_importance(throng_cell *cell, throng_object_id object, float weight) {
    mirror_object *o = NULL;
    CHECK(check_that(is_within(weight, 100) && weight >= 0.01f));
    CHECK(check_object(cell, object, &o));
    o->details->importance = weight;
    encode_object_value(&cell->out.open, OP_IMPORTANCE, object, weight);
    return THRONG_OK;
}

throng_result throng_cell_share(throng_cell *cell, throng_object_id object, throng_group_id group, bool on) {
    mirror_object *o = NULL;
    CHECK(check_that(group != 0));
    CHECK(check_object(cell, object, &o));
    CHECK(mirror_set_group(&o->details->shares, group, on, MAX_SHARES));
    ENCODE(&cell->out.open, OP_SHARE, object, group, on);
    return THRONG_OK;
}

throng_result throng_cell_hide(throng_cell *cell, throng_object_id object, throng_player_id player, bool on) {
    mirror_object *o = NULL;
    CHECK(check_player(cell, player));
    CHECK(check_object(cell, object, &o));
    ENCODE(&cell->out.open, OP_HIDE, object, false, player, on);
    return THRONG_OK;
}

throng_result throng_cell_hide_from_group(throng_cell *cell, throng_object_id object, throng_group_id group, bool on) {
    mirror_object *o = NULL;
    CHECK(check_that(group != 0));
    CHECK(check_object(cell, object, &o));
    CHECK(mirror_set_group(&o->details->hides, group, on, MAX_HIDES));
    ENCODE(&cell->out.open, OP_HIDE, object, true, group, on);
    return THRONG_OK;
}
