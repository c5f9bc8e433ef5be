/* Bounded readers and writers for the types of docs/protocol.md.
 *
 * Both remember their first failure and do nothing after it, so a codec handles a whole
 * message and checks `failed` once. */
#ifndef THRONG_WIRE_H
#define THRONG_WIRE_H

#include <string.h>

#include "throng/common.h"

#define WIRE_MAGIC "THRG"
#define WIRE_VERSION 1
#define WIRE_MAX_VAR 5 /* bytes */
#define WIRE_MAX_NAMES 16384
#define WIRE_MAX_INPUT_NAMES 1024
#define WIRE_MAX_AWAY_MS 86400000
#define WIRE_TELEPORT "+throng.teleport" /* the call that says that its object jumped */
#define WIRE_REASON_CODE 0x54480000u /* the top half of the relay's ENet disconnect codes */

static inline throng_bytes wire_bytes(const void *data, size_t size) {
    throng_bytes bytes = {(const uint8_t *)data, size};
    return bytes;
}

/* NULL counts as empty. */
static inline throng_bytes wire_string(const char *text) { return wire_bytes(text, text ? strlen(text) : 0); }

static inline bool wire_equal(throng_bytes a, throng_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool wire_tick_newer(uint32_t a, uint32_t b) { return a != b && a - b < 0x80000000u; }

bool wire_is_utf8(throng_bytes text);

/* A reader that has failed returns zeros and empty bytes. What it returns aliases its input. */
typedef struct wire_reader {
    const uint8_t *at;
    size_t left;
    bool failed;
} wire_reader;

static inline wire_reader wire_reader_of(const void *data, size_t size) {
    wire_reader r = {(const uint8_t *)data, size, false};
    return r;
}

static inline void wire_fail(wire_reader *r) {
    r->failed = true;
    r->left = 0;
}

static inline throng_bytes wire_read_fixed(wire_reader *r, size_t size) {
    if (size > r->left) {
        wire_fail(r);
        size = 0;
    }
    throng_bytes bytes = {r->at, size};
    if (size > 0) {
        r->at += size;
        r->left -= size;
    }
    return bytes;
}

static inline uint8_t wire_read_u8(wire_reader *r) {
    if (r->left == 0) {
        wire_fail(r);
        return 0;
    }
    r->left--;
    return *r->at++;
}

static inline uint32_t wire_read_var(wire_reader *r) {
    uint32_t value = 0;
    for (unsigned shift = 0; shift < 35; shift += 7) {
        uint8_t byte = wire_read_u8(r);
        if (r->failed || (shift == 28 && byte > 0x0f)) {
            break;
        }
        value |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return value;
        }
    }
    wire_fail(r);
    return 0;
}

static inline float wire_read_f32(wire_reader *r) {
    throng_bytes b = wire_read_fixed(r, 4);
    float value = 0;
    if (b.size == 4) {
        uint32_t bits = b.data[0] | (uint32_t)b.data[1] << 8 | (uint32_t)b.data[2] << 16 | (uint32_t)b.data[3] << 24;
        memcpy(&value, &bits, 4);
    }
    return value;
}

/* These fail on more than `most` bytes. */
static inline throng_bytes wire_read_bytes(wire_reader *r, size_t most) {
    size_t size = wire_read_var(r);
    if (size > most) {
        wire_fail(r);
    }
    return wire_read_fixed(r, r->failed ? 0 : size);
}

static inline throng_bytes wire_read_rest(wire_reader *r, size_t most) {
    if (r->left > most) {
        wire_fail(r);
    }
    return wire_read_fixed(r, r->left);
}

/* Fails on bytes that are not UTF-8, too. */
throng_bytes wire_read_text(wire_reader *r, size_t most);

/* The store functions write where the caller has made room, and return the end. */
static inline size_t wire_var_size(uint32_t value) {
    return 1u + (value >= 1u << 7) + (value >= 1u << 14) + (value >= 1u << 21) + (value >= 1u << 28);
}

static inline uint8_t *wire_store_var(uint8_t *at, uint32_t value) {
    for (; value >= 0x80; value >>= 7) {
        *at++ = (uint8_t)(value | 0x80);
    }
    *at = (uint8_t)value;
    return at + 1;
}

static inline uint8_t *wire_store_f32(uint8_t *at, float value) {
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    memcpy(at, &value, 4);
#else
    uint32_t bits;
    memcpy(&bits, &value, 4);
    for (int i = 0; i < 4; i++) {
        at[i] = (uint8_t)(bits >> 8 * i);
    }
#endif
    return at + 4;
}

/* A buffer on the heap that grows. Zeroed, it is empty and ready. It fails when memory runs
 * out, or when it would pass `limit` bytes, unless that is 0. */
typedef struct wire_writer {
    uint8_t *data;
    size_t size, capacity, limit;
    bool failed;
} wire_writer;

bool wire_grow(wire_writer *w, size_t more);
void wire_writer_free(wire_writer *w); /* leaves it empty and ready */

/* Cuts it back to `size` bytes, and forgets a failure. */
static inline void wire_truncate(wire_writer *w, size_t size) {
    w->size = size;
    w->failed = false;
}

/* Makes room for `more` bytes at data + size, without counting them. */
static inline bool wire_reserve(wire_writer *w, size_t more) {
    return !w->failed && (more <= w->capacity - w->size || wire_grow(w, more));
}

static inline void wire_write_fixed(wire_writer *w, const void *data, size_t size) {
    if (size > 0 && wire_reserve(w, size)) {
        memcpy(w->data + w->size, data, size);
        w->size += size;
    }
}

static inline void wire_write_u8(wire_writer *w, uint8_t value) { wire_write_fixed(w, &value, 1); }

static inline void wire_write_var(wire_writer *w, uint32_t value) {
    if (wire_reserve(w, wire_var_size(value))) {
        w->size = (size_t)(wire_store_var(w->data + w->size, value) - w->data);
    }
}

static inline void wire_write_f32(wire_writer *w, float value) {
    uint8_t bytes[4];
    wire_store_f32(bytes, value);
    wire_write_fixed(w, bytes, 4);
}

static inline void wire_write_bytes(wire_writer *w, throng_bytes bytes) {
    wire_write_var(w, (uint32_t)bytes.size);
    wire_write_fixed(w, bytes.data, bytes.size);
}

static inline void wire_write_rest(wire_writer *w, throng_bytes bytes) { wire_write_fixed(w, bytes.data, bytes.size); }

#endif
