#include "cell/mirror.h"

#include <stdlib.h>

#include "cell/interest.h"

#define MAX_OBJECTS 1048576
#define MAX_BUFFERED_ON_OBJECT 256
#define MAX_BUFFERED_ON_NONE 16384

static void free_buffered(list *calls) {
    for (size_t i = 0; i < LIST_COUNT(buffered_call, *calls); i++) {
        wire_writer_free(&LIST_ITEMS(buffered_call, *calls)[i].message);
    }
    wire_writer_free(calls);
}

static void free_details(mirror_details *d) {
    track_free(&d->past);
    wire_writer_free(&d->long_state);
    wire_writer_free(&d->owner_state);
    wire_writer_free(&d->shares);
    wire_writer_free(&d->hides);
    free_buffered(&d->buffered);
    free(d);
}

void mirror_free(mirror *m) {
    for (size_t i = 0; i < LIST_COUNT(mirror_object, m->objects); i++) {
        free_details(LIST_ITEMS(mirror_object, m->objects)[i].details);
    }
    wire_writer_free(&m->objects);
    table_free(&m->object_index);
    table_free(&m->alive);
    for (size_t i = 0; i < LIST_COUNT(mirror_layout, m->layouts); i++) {
        wire_writer_free(&LIST_ITEMS(mirror_layout, m->layouts)[i].text);
        free(LIST_ITEMS(mirror_layout, m->layouts)[i].parsed);
    }
    wire_writer_free(&m->layouts);
    wire_writer_free(&m->names);
    table_free(&m->name_index);
    free_buffered(&m->buffered);
}

static mirror_details *details_of(const throng_object *object) {
    mirror_details *d = calloc(1, sizeof *d + object->data.size + object->leave_data.size);
    if (d) {
        d->type = object->type;
        d->scope = object->scope;
        d->room = object->room;
        d->importance = 1;
        d->data_size = object->data.size;
        d->leave_size = object->leave_data.size;
        copy_short(d->bytes, object->data);
        copy_short(d->bytes + d->data_size, object->leave_data);
    }
    return d;
}

uint32_t mirror_count_alive(const mirror *m, uint32_t type) {
    uint32_t count = table_get(&m->alive, type);
    return count == TABLE_NONE ? 0 : count;
}

throng_result mirror_add(mirror *m, const throng_object *object) {
    size_t count = LIST_COUNT(mirror_object, m->objects);
    if (mirror_find(m, object->id)) {
        return THRONG_ERR_DUPLICATE_OBJECT;
    }
    if (count >= MAX_OBJECTS) {
        return THRONG_ERR_LIMIT;
    }
    mirror_object o = {.id = object->id, .details = details_of(object)};
    if (!o.details) {
        return THRONG_ERR_MEMORY;
    }
    o.details->id = o.id;
    uint32_t alike = mirror_count_alive(m, object->type);
    if (!mirror_set_state(&o, object->position, object->state) || !LIST_RESERVE(mirror_object, m->objects) ||
        !table_set(&m->alive, object->type, alike) || !table_set(&m->object_index, o.id, (uint32_t)count)) {
        free_details(o.details);
        return THRONG_ERR_MEMORY;
    }
    LIST_PUSH(mirror_object, m->objects, o);
    table_set(&m->alive, object->type, alike + 1);
    return THRONG_OK;
}

void mirror_remove(mirror *m, mirror_object *o) {
    mirror_object *objects = LIST_ITEMS(mirror_object, m->objects);
    throng_object_id id = o->id;
    uint32_t alike = mirror_count_alive(m, o->details->type);
    if (alike > 1) {
        table_set(&m->alive, o->details->type, alike - 1);
    } else {
        table_remove(&m->alive, o->details->type);
    }
    free_details(o->details);
    m->objects.size -= sizeof *o;
    *o = objects[LIST_COUNT(mirror_object, m->objects)];
    table_set(&m->object_index, o->id, (uint32_t)(o - objects));
    table_remove(&m->object_index, id);
}

static mirror_layout *layout_of(const mirror *m, uint32_t type) {
    for (size_t i = 0; i < LIST_COUNT(mirror_layout, m->layouts); i++) {
        if (LIST_ITEMS(mirror_layout, m->layouts)[i].type == type) {
            return &LIST_ITEMS(mirror_layout, m->layouts)[i];
        }
    }
    return NULL;
}

throng_bytes mirror_find_layout(const mirror *m, uint32_t type) {
    const mirror_layout *l = layout_of(m, type);
    return l ? wire_bytes(l->text.data, l->text.size) : wire_bytes(NULL, 0);
}

const layout *mirror_parsed_layout(mirror *m, uint32_t type) {
    char unused[LAYOUT_ERROR_SIZE]; /* the text was checked when it was set */
    mirror_layout *l = layout_of(m, type);
    if (l && !l->parsed && (l->parsed = malloc(sizeof *l->parsed)) != NULL) {
        (void)layout_parse(wire_bytes(l->text.data, l->text.size), l->parsed, unused);
    }
    return l ? l->parsed : NULL;
}

throng_result mirror_add_layout(mirror *m, uint32_t type, throng_bytes text) {
    mirror_layout l = {.type = type};
    if (!LIST_RESERVE(mirror_layout, m->layouts) || !list_assign(&l.text, text)) {
        return THRONG_ERR_MEMORY;
    }
    LIST_PUSH(mirror_layout, m->layouts, l);
    return THRONG_OK;
}

throng_result mirror_set_group(list *groups, throng_group_id group, bool on, size_t most) {
    size_t count = LIST_COUNT(throng_group_id, *groups);
    for (size_t i = 0; i < count; i++) {
        if (LIST_ITEMS(throng_group_id, *groups)[i] == group) {
            list_cut(groups, i * sizeof group, on ? 0 : sizeof group);
            return THRONG_OK;
        }
    }
    if (!on) {
        return THRONG_OK;
    }
    if (count >= most) {
        return THRONG_ERR_LIMIT;
    }
    if (!LIST_RESERVE(throng_group_id, *groups)) {
        return THRONG_ERR_MEMORY;
    }
    LIST_PUSH(throng_group_id, *groups, group);
    return THRONG_OK;
}

uint32_t mirror_find_name(const mirror *m, throng_bytes text) {
    const mirror_name *names = LIST_ITEMS(mirror_name, m->names);
    uint32_t id = table_get(&m->name_index, table_hash(text));
    while (id != TABLE_NONE && !wire_equal(text, wire_bytes(names[id].text, names[id].size))) {
        id = names[id].same_hash;
    }
    return id;
}

throng_result mirror_add_name(mirror *m, throng_bytes text, uint32_t *id) {
    uint32_t hash = table_hash(text);
    mirror_name name = {.same_hash = table_get(&m->name_index, hash), .size = (uint8_t)text.size};
    memcpy(name.text, text.data, text.size);
    *id = (uint32_t)LIST_COUNT(mirror_name, m->names);
    if (*id >= WIRE_MAX_NAMES) {
        return THRONG_ERR_LIMIT;
    }
    if (!LIST_RESERVE(mirror_name, m->names) || !table_set(&m->name_index, hash, *id)) {
        return THRONG_ERR_MEMORY;
    }
    LIST_PUSH(mirror_name, m->names, name);
    return THRONG_OK;
}

static buffered_call *find_buffered(const list *calls, uint32_t name, throng_room_id room) {
    for (size_t i = 0; i < LIST_COUNT(buffered_call, *calls); i++) {
        buffered_call *call = &LIST_ITEMS(buffered_call, *calls)[i];
        if (call->name == name && call->room == room) {
            return call;
        }
    }
    return NULL;
}

void mirror_unbuffer(mirror *m, mirror_object *o, uint32_t name, throng_room_id room) {
    list *calls = o ? &o->details->buffered : &m->buffered;
    buffered_call *call = find_buffered(calls, name, o ? 0 : room);
    if (call) {
        wire_writer_free(&call->message);
        list_cut(calls, (size_t)((uint8_t *)call - calls->data), sizeof *call);
    }
}

throng_result mirror_buffer(mirror *m, mirror_object *o, uint32_t name, const delivery *d) {
    list *calls = o ? &o->details->buffered : &m->buffered;
    delivery replayed = *d;
    if (replayed.to.kind == THRONG_TO_ALL_BUT) {
        replayed.to.kind = THRONG_TO_ALL;
    }
    buffered_call call = {.name = name, .room = !o && replayed.to.kind == THRONG_TO_ALL ? d->to.room : 0};
    size_t most = o ? MAX_BUFFERED_ON_OBJECT : MAX_BUFFERED_ON_NONE;
    if (LIST_COUNT(buffered_call, *calls) >= most && !find_buffered(calls, name, call.room)) {
        return THRONG_ERR_LIMIT;
    }
    if (d->to.kind != THRONG_TO_PLAYER && d->to.kind != THRONG_TO_LIST) {
        encode_call(&call.message, name, &replayed);
    }
    if (call.message.failed || !LIST_RESERVE(buffered_call, *calls)) {
        wire_writer_free(&call.message);
        return THRONG_ERR_MEMORY;
    }
    mirror_unbuffer(m, o, name, call.room);
    LIST_PUSH(buffered_call, *calls, call);
    return THRONG_OK;
}

static void replay_buffered(const list *calls, tick_queue *out) {
    for (size_t i = 0; i < LIST_COUNT(buffered_call, *calls); i++) {
        const wire_writer *message = &LIST_ITEMS(buffered_call, *calls)[i].message;
        ticks_start_item(out);
        wire_write_fixed(&out->open, message->data, message->size);
    }
}

static void replay_object(const mirror_object *o, uint32_t capabilities, tick_queue *out) {
    if (interest_withholds(o->details, capabilities)) {
        return;
    }
    ticks_start_item(out);
    wire_writer *w = &out->open;
    const mirror_details *d = o->details;
    encode_spawn(w, &(throng_object){.id = o->id,
                                     .type = d->type,
                                     .scope = d->scope,
                                     .room = d->room,
                                     .position = o->at,
                                     .data = {d->bytes, d->data_size},
                                     .leave_data = {d->bytes + d->data_size, d->leave_size},
                                     .state = mirror_state(o)});
    if (capabilities & LINK_INTEREST) {
        interest_replay_object(d, w);
    }
    for (size_t i = 0; i < LIST_COUNT(throng_group_id, d->hides); i++) {
        ENCODE(w, OP_HIDE, o->id, true, LIST_ITEMS(throng_group_id, d->hides)[i], true);
    }
    for (size_t i = 0; i < LIST_COUNT(throng_group_id, d->shares); i++) {
        ENCODE(w, OP_SHARE, o->id, LIST_ITEMS(throng_group_id, d->shares)[i], true);
    }
    if (d->owner_state.size > 0) {
        ENCODE_REST(w, OP_OWNER_STATE, wire_bytes(d->owner_state.data, d->owner_state.size), o->id);
    }
    if (d->importance != 1) {
        encode_object_value(w, OP_IMPORTANCE, o->id, d->importance);
    }
    replay_buffered(&d->buffered, out);
}

void mirror_replay(const mirror *m, uint32_t capabilities, tick_queue *out) {
    wire_writer *w = &out->open;
    if (m->views || m->density_ms != 0) {
        ENCODE(w, OP_SUBSCRIBE, m->views, m->density_ms);
    }
    if (m->allows_away && (capabilities & LINK_AWAY)) {
        ENCODE(w, OP_ALLOW_AWAY, 0, true, m->away_ms);
    }
    if (m->formatted) {
        encode_format(w, m->channel, m->concatenate, wire_bytes(m->prefix, m->prefix_size));
    }
    for (int i = 0; i < MIRROR_SETTINGS; i++) {
        if (m->tuned[i]) {
            encode_tune(w, 0, (throng_setting)i, m->settings[i]);
        }
    }
    for (uint32_t id = 0; id < LIST_COUNT(mirror_name, m->names); id++) {
        const mirror_name *name = &LIST_ITEMS(mirror_name, m->names)[id];
        ENCODE_REST(w, OP_NAME, wire_bytes(name->text, name->size), id);
    }
    for (size_t i = 0; (capabilities & LINK_LAYOUTS) && i < LIST_COUNT(mirror_layout, m->layouts); i++) {
        const mirror_layout *l = &LIST_ITEMS(mirror_layout, m->layouts)[i];
        ENCODE_REST(w, OP_LAYOUT, wire_bytes(l->text.data, l->text.size), l->type);
    }
    for (size_t i = 0; i < LIST_COUNT(mirror_object, m->objects); i++) {
        replay_object(&LIST_ITEMS(mirror_object, m->objects)[i], capabilities, out);
    }
    if (capabilities & LINK_INTEREST) {
        interest_replay_riders(m, out);
    }
    replay_buffered(&m->buffered, out);
}
