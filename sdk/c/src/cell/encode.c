#include "cell/encode.h"

/* Leaves one byte for the length, which is enough for most messages. */
static size_t begin(wire_writer *w, op_kind kind) {
    size_t start = w->size;
    wire_write_fixed(w, (uint8_t[]){0, (uint8_t)kind}, 2);
    return start;
}

static void finish(wire_writer *w, size_t start, throng_bytes rest) {
    if (!wire_reserve(w, WIRE_MAX_VAR + rest.size)) {
        return;
    }
    size_t head = w->size - start - 1;
    uint32_t length = (uint32_t)(head + rest.size);
    size_t extra = wire_var_size(length) - 1;
    if (extra > 0) {
        memmove(w->data + start + 1 + extra, w->data + start + 1, head);
        w->size += extra;
    }
    wire_store_var(w->data + start, length);
    wire_write_rest(w, rest);
}

static void finish_empty(wire_writer *w, size_t start) { finish(w, start, wire_bytes(NULL, 0)); }

static void write_numbers(wire_writer *w, const uint32_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        wire_write_var(w, numbers[i]);
    }
}

static void write_position(wire_writer *w, throng_position at) {
    wire_write_f32(w, at.x);
    wire_write_f32(w, at.y);
    wire_write_f32(w, at.height);
}

static void write_audience(wire_writer *w, const throng_audience *to) {
    wire_write_u8(w, (uint8_t)to->kind);
    switch (to->kind) {
    case THRONG_TO_ALL:
        wire_write_var(w, to->room);
        break;
    case THRONG_TO_ALL_BUT:
        wire_write_var(w, to->room);
        wire_write_var(w, to->player);
        break;
    case THRONG_TO_PLAYER:
        wire_write_var(w, to->player);
        break;
    case THRONG_TO_LIST:
        wire_write_var(w, (uint32_t)to->count);
        write_numbers(w, to->players, to->count);
        break;
    case THRONG_TO_GROUP:
        wire_write_var(w, to->group);
        break;
    case THRONG_TO_OWNER:
    case THRONG_TO_EVERY_ROOM:
        break;
    }
}

static void finish_delivery(wire_writer *w, size_t start, const delivery *d) {
    wire_write_u8(w, (uint8_t)d->flags);
    wire_write_var(w, d->object);
    write_audience(w, &d->to);
    finish(w, start, d->payload);
}

void encode_numbers(wire_writer *w, op_kind kind, throng_bytes rest, const uint32_t *numbers, size_t count) {
    size_t start = begin(w, kind);
    write_numbers(w, numbers, count);
    finish(w, start, rest);
}

void encode_hello(wire_writer *w, uint32_t capabilities, const uint8_t nonce[LINK_NONCE]) {
    size_t start = begin(w, OP_HELLO);
    wire_write_fixed(w, WIRE_MAGIC, 4);
    write_numbers(w, (uint32_t[]){WIRE_VERSION, capabilities}, 2);
    finish(w, start, wire_bytes(nonce, LINK_NONCE));
}

void encode_proof(wire_writer *w, throng_bytes mac) { ENCODE_REST(w, OP_PROOF, mac, (uint32_t)mac.size); }

void encode_spawn(wire_writer *w, const throng_object *object) {
    size_t start = begin(w, OP_SPAWN);
    write_numbers(w, (uint32_t[]){object->id, object->type, object->scope, object->owner, object->room}, 5);
    write_position(w, object->position);
    wire_write_bytes(w, object->data);
    wire_write_bytes(w, object->leave_data);
    finish(w, start, object->state);
}

void encode_call(wire_writer *w, uint32_t name, const delivery *d) {
    size_t start = begin(w, OP_CALL);
    wire_write_var(w, name);
    finish_delivery(w, start, d);
}

void encode_send(wire_writer *w, uint8_t channel, const delivery *d) {
    size_t start = begin(w, OP_SEND);
    wire_write_u8(w, channel);
    finish_delivery(w, start, d);
}

void encode_focus(wire_writer *w, throng_player_id player, uint32_t nth, focus_kind kind, throng_object_id object,
                  throng_position at) {
    size_t start = begin(w, nth == 0 ? OP_FOCUS : OP_NTH_FOCUS);
    write_numbers(w, (uint32_t[]){player, nth}, nth == 0 ? 1 : 2);
    write_numbers(w, (uint32_t[]){kind, object}, 2);
    write_position(w, at);
    finish_empty(w, start);
}

void encode_tune(wire_writer *w, throng_player_id player, throng_setting setting, float value) {
    size_t start = begin(w, OP_TUNE);
    write_numbers(w, (uint32_t[]){player, setting}, 2);
    wire_write_f32(w, value);
    finish_empty(w, start);
}

void encode_object_value(wire_writer *w, op_kind kind, throng_object_id object, float value) {
    size_t start = begin(w, kind);
    wire_write_var(w, object);
    wire_write_f32(w, value);
    finish_empty(w, start);
}

void encode_format(wire_writer *w, uint8_t channel, bool concatenate, throng_bytes prefix) {
    size_t start = begin(w, OP_FORMAT);
    wire_write_u8(w, channel);
    wire_write_u8(w, concatenate);
    finish(w, start, prefix);
}

void encode_transfer(wire_writer *w, throng_player_id player, throng_bytes destination, throng_bytes data) {
    size_t start = begin(w, OP_TRANSFER);
    wire_write_var(w, player);
    wire_write_bytes(w, destination);
    finish(w, start, data);
}

void encode_zone_call(wire_writer *w, throng_bytes zone, throng_bytes name, throng_bytes payload) {
    size_t start = begin(w, OP_ZONE_CALL);
    wire_write_bytes(w, zone);
    wire_write_bytes(w, name);
    finish(w, start, payload);
}
