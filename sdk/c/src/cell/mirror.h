/* The cell's copy of its world, from which each new link starts. It holds nothing that names a player. */
#ifndef THRONG_CELL_MIRROR_H
#define THRONG_CELL_MIRROR_H

#include "cell/encode.h"
#include "cell/ticks.h"
#include "timeline/track.h"
#include "wire/layout.h"

#define MIRROR_INLINE_STATE 36 /* makes an entry one cache line */
#define MIRROR_SETTINGS 4
#define MIRROR_MAX_PREFIX 64

typedef struct buffered_call {
    uint32_t name;
    throng_room_id room;
    wire_writer message; /* empty if it was for certain players */
} buffered_call;

/* What a tick rarely touches. */
typedef struct mirror_details {
    throng_object_id id;
    uint32_t type;
    throng_scope scope;
    throng_room_id room;
    float importance;
    list long_state, owner_state;
    list shares, hides; /* of throng_group_id */
    list buffered;      /* of buffered_call, oldest first */
    track past;         /* empty with no history */

    float size, range;
    bool is_private;
    throng_group_id private_to;
    struct mirror_details *parent, *first_rider, *next_rider;
    uint32_t load; /* its riders, and theirs */

    size_t data_size, leave_size;
    uint8_t bytes[]; /* spawn data, then leave data */
} mirror_details;

typedef struct mirror_object {
    throng_object_id id;
    uint32_t state_size;
    throng_position at;
    uint8_t state[MIRROR_INLINE_STATE];
    mirror_details *details;
} mirror_object;

typedef struct mirror_name {
    uint32_t same_hash; /* an earlier name's id, or TABLE_NONE */
    uint8_t size;
    uint8_t text[THRONG_MAX_NAME];
} mirror_name;

typedef struct mirror_layout {
    uint32_t type;
    list text;
    layout *parsed; /* once it is needed */
} mirror_layout;

typedef struct mirror {
    list objects; /* of mirror_object */
    table object_index;
    size_t guess; /* the index after that of the object last found */
    table alive;  /* type -> how many objects have it */
    list layouts; /* of mirror_layout */

    list names; /* of mirror_name, by id */
    table name_index;
    list buffered; /* of buffered_call, on no object */

    float settings[MIRROR_SETTINGS];
    bool tuned[MIRROR_SETTINGS];
    bool allows_away;
    uint32_t away_ms;
    bool views;
    uint32_t density_ms;
    bool formatted, concatenate;
    uint8_t channel, prefix_size, prefix[MIRROR_MAX_PREFIX];
} mirror;

void mirror_free(mirror *m);

/* Writes the messages that build the world, for a relay with these capabilities. */
void mirror_replay(const mirror *m, uint32_t capabilities, tick_queue *out);

/* The result lasts until the next add or remove. Games tend to go through their objects in the order
 * in which they spawned them, and then the guess saves the table's cache miss. */
static inline mirror_object *mirror_find(mirror *m, throng_object_id id) {
    size_t index = m->guess;
    if (index >= LIST_COUNT(mirror_object, m->objects) || LIST_ITEMS(mirror_object, m->objects)[index].id != id) {
        index = table_get(&m->object_index, id);
        if (index == TABLE_NONE) {
            return NULL;
        }
    }
    m->guess = index + 1;
    return &LIST_ITEMS(mirror_object, m->objects)[index];
}

static inline throng_bytes mirror_state(const mirror_object *o) {
    return wire_bytes(o->state_size <= MIRROR_INLINE_STATE ? o->state : o->details->long_state.data, o->state_size);
}

static inline bool mirror_set_state(mirror_object *o, throng_position at, throng_bytes state) {
    if (state.size <= MIRROR_INLINE_STATE) {
        copy_short(o->state, state);
    } else if (!list_assign(&o->details->long_state, state)) {
        return false;
    }
    o->state_size = (uint32_t)state.size;
    o->at = at;
    return true;
}

throng_result mirror_add(mirror *m, const throng_object *object);
void mirror_remove(mirror *m, mirror_object *o);

uint32_t mirror_count_alive(const mirror *m, uint32_t type);
throng_bytes mirror_find_layout(const mirror *m, uint32_t type); /* empty if the type has none */
const layout *mirror_parsed_layout(mirror *m, uint32_t type);    /* NULL if it has none, or without memory */
throng_result mirror_add_layout(mirror *m, uint32_t type, throng_bytes text);

/* For an object's shares and hides. */
throng_result mirror_set_group(list *groups, throng_group_id group, bool on, size_t most);

uint32_t mirror_find_name(const mirror *m, throng_bytes text); /* or TABLE_NONE */
throng_result mirror_add_name(mirror *m, throng_bytes text, uint32_t *id);

/* `o` is NULL for a call on no object. */
throng_result mirror_buffer(mirror *m, mirror_object *o, uint32_t name, const delivery *d);
void mirror_unbuffer(mirror *m, mirror_object *o, uint32_t name, throng_room_id room);

#endif
