#include "cell/cell.h"

#define MAX_LIST 65536

static throng_result check_audience(const throng_audience *to, throng_object_id object) {
    switch (to->kind) {
    case THRONG_TO_ALL:
    case THRONG_TO_ALL_BUT:
    case THRONG_TO_EVERY_ROOM:
        return THRONG_OK;
    case THRONG_TO_OWNER:
        return check_that(object != 0);
    case THRONG_TO_PLAYER:
        return check_that(to->player != 0);
    case THRONG_TO_LIST:
        return check_bytes(to->players, to->count, MAX_LIST);
    case THRONG_TO_GROUP:
        return check_that(to->group != 0);
    }
    return THRONG_ERR_INVALID;
}

static throng_result check_delivery(throng_cell *cell, const delivery *d, uint32_t allowed, mirror_object **o) {
    CHECK(check_that((d->flags & ~allowed) == 0));
    CHECK(check_bytes(d->payload.data, d->payload.size, THRONG_MAX_PAYLOAD));
    CHECK(check_audience(&d->to, d->object));
    return check_optional_object(cell, d->object, o);
}

static delivery delivery_of(throng_object_id object, const throng_audience *to, uint32_t flags, throng_bytes payload) {
    return (delivery){flags, object, to ? *to : (throng_audience){.kind = THRONG_TO_ALL}, payload};
}

/* A name crosses the link before its first use. */
static throng_result intern(throng_cell *cell, throng_bytes name, uint32_t *id) {
    *id = mirror_find_name(&cell->world, name);
    if (*id == TABLE_NONE) {
        CHECK(check_text(name, 1, THRONG_MAX_NAME));
        CHECK(mirror_add_name(&cell->world, name, id));
        ENCODE_REST(&cell->out.open, OP_NAME, name, *id);
    }
    return THRONG_OK;
}

throng_result throng_cell_call(throng_cell *cell, const char *name, throng_object_id object, const throng_audience *to,
                               uint32_t flags, const void *payload, size_t size) {
    delivery d = delivery_of(object, to, flags, wire_bytes(payload, size));
    bool buffered = (flags & THRONG_BUFFERED) != 0;
    mirror_object *o = NULL;
    uint32_t id = 0;
    CHECK(check_delivery(cell, &d, buffered ? THRONG_BUFFERED : THRONG_UNRELIABLE, &o));
    CHECK(check_that(name && (name[0] != '+' || (o && !buffered))));
    CHECK(intern(cell, wire_string(name), &id));
    if (buffered) {
        CHECK(mirror_buffer(&cell->world, o, id, &d));
    }
    encode_call(&cell->out.open, id, &d);
    return THRONG_OK;
}

throng_result throng_cell_unbuffer(throng_cell *cell, const char *name, throng_object_id object, throng_room_id room) {
    mirror_object *o = NULL;
    CHECK(check_text(wire_string(name), 1, THRONG_MAX_NAME));
    CHECK(check_optional_object(cell, object, &o));
    uint32_t id = mirror_find_name(&cell->world, wire_string(name));
    if (id != TABLE_NONE) {
        mirror_unbuffer(&cell->world, o, id, room);
        ENCODE(&cell->out.open, OP_UNBUFFER, id, object, room);
    }
    return THRONG_OK;
}

throng_result throng_cell_send(throng_cell *cell, uint8_t channel, throng_object_id object, const throng_audience *to,
                               uint32_t flags, const void *payload, size_t size) {
    delivery d = delivery_of(object, to, flags, wire_bytes(payload, size));
    mirror_object *o = NULL;
    CHECK(check_delivery(cell, &d, THRONG_UNRELIABLE | THRONG_UNSEQUENCED | THRONG_IN_VIEW, &o));
    CHECK(check_that(o || !(flags & THRONG_IN_VIEW)));
    if (cell->before_send) {
        cell->before_send(cell->context);
    }
    encode_send(&cell->out.open, channel, &d);
    return THRONG_OK;
}

throng_result throng_cell_format(throng_cell *cell, uint8_t channel, bool concatenate, const void *prefix, size_t size) {
    CHECK(check_that(cell));
    CHECK(check_bytes(prefix, size, MIRROR_MAX_PREFIX));
    mirror *world = &cell->world;
    world->formatted = true;
    world->channel = channel;
    world->concatenate = concatenate;
    world->prefix_size = (uint8_t)size;
    copy_short(world->prefix, wire_bytes(prefix, size));
    encode_format(&cell->out.open, channel, concatenate, wire_bytes(prefix, size));
    return THRONG_OK;
}

throng_result throng_cell_call_zone(throng_cell *cell, const char *zone, const char *name, const void *payload,
                                    size_t size) {
    CHECK(check_that(cell));
    CHECK(check_text(wire_string(zone), 1, THRONG_MAX_TEXT));
    CHECK(check_text(wire_string(name), 1, THRONG_MAX_NAME));
    CHECK(check_bytes(payload, size, THRONG_MAX_PAYLOAD));
    encode_zone_call(&cell->out.open, wire_string(zone), wire_string(name), wire_bytes(payload, size));
    return THRONG_OK;
}
