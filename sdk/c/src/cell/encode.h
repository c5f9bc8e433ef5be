/* The cell's messages. Each is appended to a writer, whole:
 *
 *     length:var | kind:u8 | fields | rest */
#ifndef THRONG_CELL_ENCODE_H
#define THRONG_CELL_ENCODE_H

#include "throng/cell.h"
#include "wire/wire.h"

#define LINK_NONCE 16
#define LINK_MAX_MESSAGE (2 << 20)

enum { LINK_LAYOUTS = 1, LINK_INTEREST = 4, LINK_INPUTS = 8, LINK_AWAY = 16, LINK_TIME = 32 }; /* capability bits */

typedef enum op_kind {
    OP_HELLO = 1,
    OP_PROOF,
    OP_END_TICK,
    OP_ACCEPT,
    OP_REFUSE,
    OP_KICK,
    OP_SPAWN,
    OP_STATE,
    OP_DESTROY,
    OP_OWNER,
    OP_OWNER_STATE,
    OP_NAME,
    OP_CALL,
    OP_UNBUFFER,
    OP_FOCUS,
    OP_TUNE,
    OP_PLAYER_ROOM,
    OP_OBJECT_ROOM,
    OP_MEMBER,
    OP_SHARE,
    OP_HIDE,
    OP_IMPORTANCE,
    OP_RESYNC,
    OP_SUBSCRIBE,
    OP_SEND,
    OP_FORMAT,
    OP_TRANSFER,
    OP_ZONE_CALL,
    OP_LAYOUT,
    OP_SIZE = 31,
    OP_RANGE,
    OP_ATTACH,
    OP_PRIVATE,
    OP_NTH_FOCUS,
    OP_CONTROL = 37,
    OP_APPLIED,
    OP_ALLOW_AWAY = 41
} op_kind;

typedef enum focus_kind { FOCUS_NONE, FOCUS_OBJECT, FOCUS_POINT } focus_kind;

/* Most messages are numbers and a rest. A u8 below 128 is a var too. */
void encode_numbers(wire_writer *w, op_kind kind, throng_bytes rest, const uint32_t *numbers, size_t count);

#define ENCODE_REST(w, kind, rest, ...) \
    encode_numbers(w, kind, rest, (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))
#define ENCODE(w, kind, ...) ENCODE_REST(w, kind, wire_bytes(NULL, 0), __VA_ARGS__)

/* What Call and Send have in common. */
typedef struct delivery {
    uint32_t flags;
    throng_object_id object;
    throng_audience to;
    throng_bytes payload;
} delivery;

void encode_hello(wire_writer *w, uint32_t capabilities, const uint8_t nonce[LINK_NONCE]);
void encode_proof(wire_writer *w, throng_bytes mac);
void encode_spawn(wire_writer *w, const throng_object *object);
void encode_call(wire_writer *w, uint32_t name, const delivery *d);
void encode_send(wire_writer *w, uint8_t channel, const delivery *d);
void encode_focus(wire_writer *w, throng_player_id player, uint32_t nth, focus_kind kind, throng_object_id object, throng_position at);
void encode_tune(wire_writer *w, throng_player_id player, throng_setting setting, float value);
void encode_object_value(wire_writer *w, op_kind kind, throng_object_id object, float value);
void encode_format(wire_writer *w, uint8_t channel, bool concatenate, throng_bytes prefix);
void encode_transfer(wire_writer *w, throng_player_id player, throng_bytes destination, throng_bytes data);
void encode_zone_call(wire_writer *w, throng_bytes zone, throng_bytes name, throng_bytes payload);

/* memcpy, with no call for the usual sizes of a state: two moves that overlap cover them. */
static inline void copy_short(uint8_t *to, throng_bytes from) {
    if (from.size >= 16 && from.size <= 32) {
        memcpy(to, from.data, 16);
        memcpy(to + from.size - 16, from.data + from.size - 16, 16);
    } else if (from.size > 0) {
        memcpy(to, from.data, from.size);
    }
}

/* Most of a tick, so it is inline and checks for room once. */
static inline void encode_state(wire_writer *w, throng_object_id object, throng_position at, throng_bytes state) {
    size_t length = 1 + wire_var_size(object) + 12 + state.size;
    if (!wire_reserve(w, WIRE_MAX_VAR + length)) {
        return;
    }
    uint8_t *p = wire_store_var(w->data + w->size, (uint32_t)length);
    *p++ = OP_STATE;
    p = wire_store_f32(wire_store_f32(wire_store_f32(wire_store_var(p, object), at.x), at.y), at.height);
    w->size = (size_t)(p - w->data) + state.size;
    copy_short(p, state);
}

#endif
