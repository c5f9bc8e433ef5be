#include "cell/interest.h"

#include "cell/cell.h"

#define MAX_DISTANCE 1e6f

enum { MAX_DEPTH = 8, MAX_RIDERS = 1024, MAX_FOCI = 8 };

/* ---- Families ---- */

static void add_load(mirror_details *d, uint32_t riders) {
    for (; d; d = d->parent) {
        d->load += riders;
    }
}

static void set_parent(mirror_details *d, mirror_details *parent) {
    if (d->parent) {
        mirror_details **link = &d->parent->first_rider;
        while (*link != d) {
            link = &(*link)->next_rider;
        }
        *link = d->next_rider;
        add_load(d->parent, 0 - (1 + d->load));
    }
    d->parent = parent;
    d->next_rider = parent ? parent->first_rider : NULL;
    if (parent) {
        parent->first_rider = d;
        add_load(parent, 1 + d->load);
    }
}

void interest_detach_all(mirror_details *d) {
    set_parent(d, NULL);
    while (d->first_rider) {
        set_parent(d->first_rider, NULL);
    }
}

static void move_riders(mirror_details *d, throng_room_id room, uint32_t capabilities, wire_writer *w) {
    d->room = room;
    for (mirror_details *rider = d->first_rider; rider; rider = rider->next_rider) {
        if (!(capabilities & LINK_INTEREST)) {
            ENCODE(w, OP_OBJECT_ROOM, rider->id, room);
        }
        move_riders(rider, room, capabilities, w);
    }
}

void interest_move(mirror_details *d, throng_room_id room, uint32_t capabilities, wire_writer *w) {
    if (d->room != room) {
        set_parent(d, NULL);
        move_riders(d, room, capabilities, w);
    }
}

static int height(const mirror_details *d) {
    int levels = 0;
    for (const mirror_details *rider = d->first_rider; rider; rider = rider->next_rider) {
        int through = 1 + height(rider);
        levels = through > levels ? through : levels;
    }
    return levels;
}

static const mirror_details *root_of(const mirror_details *d) {
    while (d->parent) {
        d = d->parent;
    }
    return d;
}

static throng_result check_parent(const mirror_details *d, const mirror_details *parent) {
    const mirror_details *root = root_of(parent);
    int depth = height(d);
    CHECK(check_that(parent->room == d->room));
    for (const mirror_details *above = parent; above; above = above->parent, depth++) {
        CHECK(check_that(above != d));
    }
    return depth > MAX_DEPTH || (root_of(d) != root && root->load + 1 + d->load > MAX_RIDERS) ? THRONG_ERR_TOO_LARGE : THRONG_OK;
}

/* ---- The game's calls ---- */

static throng_result check_interest(throng_cell *cell, throng_object_id object, mirror_details **d) {
    mirror_object *o = NULL;
    CHECK(check_object(cell, object, &o));
    *d = o->details;
    return check_served(cell, LINK_INTEREST);
}

static throng_result set_distance(throng_cell *cell, op_kind kind, throng_object_id object, float distance) {
    mirror_details *d = NULL;
    CHECK(check_that(is_within(distance, MAX_DISTANCE) && distance >= 0));
    CHECK(check_interest(cell, object, &d));
    *(kind == OP_SIZE ? &d->size : &d->range) = distance;
    encode_object_value(&cell->out.open, kind, object, distance);
    return THRONG_OK;
}

throng_result throng_cell_set_size(throng_cell *cell, throng_object_id object, float size) { return set_distance(cell, OP_SIZE, object, size); }

throng_result throng_cell_set_range(throng_cell *cell, throng_object_id object, float distance) {
    return set_distance(cell, OP_RANGE, object, distance);
}

throng_result throng_cell_set_private(throng_cell *cell, throng_object_id object, throng_group_id group, bool on) {
    mirror_details *d = NULL;
    CHECK(check_interest(cell, object, &d));
    d->is_private = on;
    d->private_to = group;
    ENCODE(&cell->out.open, OP_PRIVATE, object, group, on);
    return THRONG_OK;
}

throng_result throng_cell_attach(throng_cell *cell, throng_object_id child, throng_object_id parent) {
    mirror_details *d = NULL;
    mirror_object *to = NULL;
    CHECK(check_interest(cell, child, &d));
    CHECK(check_optional_object(cell, parent, &to));
    CHECK(to ? check_parent(d, to->details) : THRONG_OK);
    set_parent(d, to ? to->details : NULL);
    ENCODE(&cell->out.open, OP_ATTACH, child, parent);
    return THRONG_OK;
}

static throng_result check_focus(const throng_cell *cell, throng_player_id player, uint32_t nth) {
    CHECK(check_that(nth < MAX_FOCI));
    CHECK(check_player(cell, player));
    return nth == 0 ? THRONG_OK : check_served(cell, LINK_INTEREST);
}

throng_result throng_cell_set_focus(throng_cell *cell, throng_player_id player, uint32_t nth, throng_object_id object) {
    mirror_object *o = NULL;
    CHECK(check_focus(cell, player, nth));
    CHECK(check_optional_object(cell, object, &o));
    encode_focus(&cell->out.open, player, nth, o ? FOCUS_OBJECT : FOCUS_NONE, object, (throng_position){0, 0, 0});
    return THRONG_OK;
}

throng_result throng_cell_set_focus_at(throng_cell *cell, throng_player_id player, uint32_t nth, throng_position at) {
    CHECK(check_focus(cell, player, nth));
    CHECK(check_that(is_position(at)));
    encode_focus(&cell->out.open, player, nth, FOCUS_POINT, 0, at);
    return THRONG_OK;
}

/* ---- Replays ---- */

void interest_replay_object(const mirror_details *d, wire_writer *w) {
    if (d->is_private) {
        ENCODE(w, OP_PRIVATE, d->id, d->private_to, true);
    }
    if (d->size > 0) {
        encode_object_value(w, OP_SIZE, d->id, d->size);
    }
    if (d->range > 0) {
        encode_object_value(w, OP_RANGE, d->id, d->range);
    }
}

void interest_replay_riders(const mirror *m, tick_queue *out) {
    for (size_t i = 0; i < LIST_COUNT(mirror_object, m->objects); i++) {
        const mirror_details *d = LIST_ITEMS(mirror_object, m->objects)[i].details;
        if (d->parent) {
            ticks_start_item(out);
            ENCODE(&out->open, OP_ATTACH, d->id, d->parent->id);
        }
    }
}

bool interest_is_used(const mirror *m) {
    for (size_t i = 0; i < LIST_COUNT(mirror_object, m->objects); i++) {
        const mirror_details *d = LIST_ITEMS(mirror_object, m->objects)[i].details;
        if (d->is_private || d->parent || d->size > 0 || d->range > 0) {
            return true;
        }
    }
    return false;
}
