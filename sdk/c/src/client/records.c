#include "client/records.h"

#include <math.h>

#include "client/baselines.h"
#include "commands/commands.h"
#include "wire/layout.h"

static uint32_t read_below(wire_reader *r, uint32_t limit) {
    uint32_t value = wire_read_var(r);
    if (value >= limit) {
        wire_fail(r);
    }
    return value;
}

static uint8_t read_u8_below(wire_reader *r, uint8_t limit) {
    uint8_t value = wire_read_u8(r);
    if (value >= limit) {
        wire_fail(r);
    }
    return value;
}

static float read_finite(wire_reader *r) {
    float value = wire_read_f32(r);
    if (!isfinite(value)) {
        wire_fail(r);
    }
    return value;
}

static void read_about_slot(wire_reader *r, record *out) {
    out->slot = read_below(r, MAX_SLOTS);
    switch (out->kind) {
    case RECORD_SPAWN:
        out->object = wire_read_var(r);
        out->type = wire_read_var(r);
        out->scope = read_u8_below(r, THRONG_SCOPE_GLOBAL + 1);
        out->owner = wire_read_var(r);
        break;
    case RECORD_ENTER:
        out->owner = wire_read_var(r);
        break;
    case RECORD_STATE:
        out->age = wire_read_var(r);
        break;
    case RECORD_OWNER_STATE:
        break;
    case RECORD_REMOVE:
        out->destroyed = read_u8_below(r, 2);
        return;
    case RECORD_OWNER:
        out->owner = wire_read_var(r);
        return;
    default:
        return;
    }
    out->bytes = wire_read_bytes(r, THRONG_MAX_DATA);
}

static void read_about_session(wire_reader *r, record *out) {
    switch (out->kind) {
    case RECORD_QUEUED:
        out->place = wire_read_var(r);
        break;
    case RECORD_WELCOME:
        out->player = wire_read_var(r);
        out->timeout_ms = wire_read_var(r);
        out->max_input = wire_read_var(r);
        out->bytes = wire_read_bytes(r, THRONG_MAX_DATA);
        break;
    case RECORD_REDIRECT:
    case RECORD_PORTAL:
    case RECORD_SEALED_PORTAL:
        out->bytes = wire_read_text(r, THRONG_MAX_TEXT);
        out->port = read_below(r, UINT16_MAX + 1);
        out->ticket = wire_read_fixed(r, TICKET_SIZE);
        if (out->kind == RECORD_SEALED_PORTAL && (out->key = wire_read_bytes(r, RELAY_KEY_SIZE)).size != RELAY_KEY_SIZE) {
            wire_fail(r);
        }
        break;
    case RECORD_CLOSE:
        out->reason = wire_read_var(r);
        out->bytes = wire_read_text(r, THRONG_MAX_TEXT);
        break;
    case RECORD_CONFIRM:
        out->received = wire_read_var(r);
        break;
    case RECORD_SETTINGS:
        out->radius = read_finite(r);
        out->sendrate = read_finite(r);
        out->tick_us = wire_read_var(r);
        break;
    case RECORD_RESET:
        out->epoch = read_u8_below(r, PACKET_STATES);
        out->cause = read_u8_below(r, 2);
        break;
    case RECORD_CONTROL:
        out->stream = wire_read_u8(r);
        out->object = wire_read_var(r);
        break;
    case RECORD_AWAY:
        out->away_ms = read_below(r, WIRE_MAX_AWAY_MS + 1);
        break;
    case RECORD_PORTAL_CANCEL:
        break;
    default:
        wire_fail(r);
    }
}

static void read_record(wire_reader *r, record *out) {
    out->kind = (record_kind)wire_read_u8(r);
    if (out->kind == RECORD_CALL) {
        out->name = read_below(r, WIRE_MAX_NAMES);
        out->object = wire_read_var(r);
        out->bytes = wire_read_bytes(r, THRONG_MAX_PAYLOAD);
    } else if (!out->reliable) {
        wire_fail(r);
    } else if (out->kind == RECORD_NAME) {
        out->name = read_below(r, WIRE_MAX_NAMES);
        out->bytes = wire_read_text(r, THRONG_MAX_NAME);
        if (out->bytes.size == 0) {
            wire_fail(r);
        }
    } else if (out->kind == RECORD_LAYOUT) {
        out->layout = read_below(r, LAYOUT_MAX_COUNT + 1);
        out->type = wire_read_var(r);
        out->bytes = wire_read_text(r, LAYOUT_MAX_TEXT);
        if (out->layout == 0) {
            wire_fail(r);
        }
    } else if (out->kind >= RECORD_SPAWN && out->kind <= RECORD_OWNER_STATE) {
        read_about_slot(r, out);
    } else {
        read_about_session(r, out);
    }
}

static void read_applied(wire_reader *r, record *out) {
    out->kind = RECORD_APPLIED;
    out->stream = wire_read_u8(r);
    out->received = wire_read_var(r);
    out->number = wire_read_var(r);
    out->depth = read_below(r, COMMANDS_WINDOW + 1);
    out->object = wire_read_var(r);
    out->slot = read_below(r, MAX_SLOTS);
    out->bytes = wire_read_rest(r, THRONG_MAX_DATA);
}

record_cursor records_open(const uint8_t *packet, size_t size) {
    record_cursor cursor = {.reader = wire_reader_of(packet, size)};
    cursor.kind = wire_read_u8(&cursor.reader);
    cursor.tick = wire_read_var(&cursor.reader);
    bool applied = cursor.kind == PACKET_APPLIED && cursor.reader.left > 0;
    if (cursor.kind < PACKET_STREAM || (cursor.kind > PACKET_PONG && cursor.kind < PACKET_STATES && !applied)) {
        wire_fail(&cursor.reader);
    }
    return cursor;
}

bool records_next(record_cursor *cursor, record *out) {
    wire_reader *r = &cursor->reader;
    if (r->left == 0) {
        return false;
    }
    *out = (record){.tick = cursor->tick, .reliable = cursor->kind == PACKET_STREAM};
    if (cursor->kind >= PACKET_STATES) {
        out->kind = RECORD_STATE;
        out->epoch = (uint8_t)(cursor->kind - PACKET_STATES);
        out->slot = read_below(r, MAX_SLOTS);
        out->bytes = wire_read_bytes(r, THRONG_MAX_DATA);
    } else if (cursor->kind == PACKET_APPLIED) {
        read_applied(r, out);
    } else {
        read_record(r, out);
    }
    return !r->failed;
}

bool records_read_deltas_header(record_cursor *cursor, deltas_header *out) {
    out->tick = cursor->tick;
    out->epoch = read_u8_below(&cursor->reader, PACKET_STATES);
    out->sequence = wire_read_var(&cursor->reader);
    out->keep = read_u8_below(&cursor->reader, BASELINE_MAX_AGE + 1);
    return !cursor->reader.failed;
}

bool records_read_pong(record_cursor *cursor, pong *out) {
    wire_reader *r = &cursor->reader;
    out->tick = cursor->tick;
    out->epoch = read_u8_below(r, PACKET_STATES);
    out->stamp = wire_read_var(r);
    out->held_us = wire_read_var(r);
    out->age_us = wire_read_var(r);
    out->tick_us = wire_read_var(r);
    out->upstream_us = wire_read_var(r);
    (void)wire_read_rest(r, 0);
    return !r->failed;
}

bool records_read_attached(const uint8_t *packet, size_t size, attached_packet *out) {
    wire_reader r = wire_reader_of(packet, size);
    uint8_t kind = wire_read_u8(&r);
    out->version = wire_read_var(&r);
    out->capabilities = wire_read_var(&r);
    out->from = wire_read_var(&r);
    out->received = wire_read_var(&r);
    return kind == PACKET_ATTACHED && !r.failed;
}

void records_write_hello(wire_writer *w, const hello_packet *hello) {
    wire_write_u8(w, PACKET_HELLO);
    wire_write_rest(w, wire_string(WIRE_MAGIC));
    wire_write_var(w, WIRE_VERSION);
    wire_write_var(w, hello->capabilities);
    wire_write_u8(w, (uint8_t)hello->purpose);
    wire_write_var(w, hello->attempt);
    wire_write_fixed(w, hello->secret, SECRET_SIZE);
    wire_write_bytes(w, hello->ticket);
    wire_write_bytes(w, hello->token);
    wire_write_bytes(w, hello->data);
}

void records_write_name(wire_writer *w, uint32_t id, throng_bytes name) {
    wire_write_u8(w, REQUEST_NAME);
    wire_write_var(w, id);
    wire_write_bytes(w, name);
}

void records_write_input(wire_writer *w, uint32_t name, uint32_t tick, throng_bytes payload) {
    wire_write_u8(w, REQUEST_INPUT);
    wire_write_var(w, name);
    wire_write_var(w, tick);
    wire_write_bytes(w, payload);
}

void records_write_ping(wire_writer *w, uint32_t stamp) {
    wire_write_u8(w, REQUEST_PING);
    wire_write_var(w, stamp);
}

void records_write_received(wire_writer *w, uint32_t sequence, uint32_t missing) {
    wire_write_u8(w, REQUEST_RECEIVED);
    wire_write_var(w, sequence);
    wire_write_var(w, missing);
}
