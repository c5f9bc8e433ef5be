/* A delta is read from the lowest bit of each byte up:
 *
 *     a bit 0 | one code for each value | bits 0 up to a whole byte */
#include "client/rounded.h"

#include <math.h>

typedef struct bit_reader {
    wire_reader *bytes;
    uint64_t held;
    unsigned count;
} bit_reader;

static uint32_t read_bits(bit_reader *r, unsigned count) {
    for (; r->count < count; r->count += 8) {
        r->held |= (uint64_t)wire_read_u8(r->bytes) << r->count;
    }
    uint32_t bits = (uint32_t)(r->held & ((UINT64_C(1) << count) - 1));
    r->held >>= count;
    r->count -= count;
    return bits;
}

/* This and read_word_code start after the bit 1 that says that the number is not 0. */
static uint32_t read_short_code(bit_reader *r) {
    static const struct {
        uint32_t first, bits;
    } buckets[] = {{1, 2}, {5, 4}, {21, 6}, {85, 8}, {341, 10}, {1365, 14}, {0, 32}};
    uint32_t i = read_bits(r, 2);
    if (i == 3) {
        i += read_bits(r, 2);
    }
    return buckets[i].first + read_bits(r, buckets[i].bits);
}

static uint32_t read_word_code(bit_reader *r) {
    uint32_t width = read_bits(r, 5);
    return (UINT32_C(1) << width) + read_bits(r, width);
}

static uint32_t load(const uint8_t *at, size_t size) {
    uint32_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value |= (uint32_t)at[i] << 8 * i;
    }
    return value;
}

static int32_t load_int(const uint8_t *at) { return (int32_t)load(at, 4); }

static void store(uint8_t *at, size_t size, uint32_t value) {
    for (size_t i = 0; i < size; i++) {
        at[i] = (uint8_t)(value >> 8 * i);
    }
}

/* Each value has 4 bytes, but for the last, which may have fewer. */
static void add_to_values(bit_reader *r, uint8_t *values, size_t size, bool words) {
    for (size_t at = 0; at < size; at += 4) {
        if (read_bits(r, 1)) {
            uint32_t n = words ? read_word_code(r) : read_short_code(r);
            size_t bytes = size - at < 4 ? size - at : 4;
            store(values + at, bytes, load(values + at, bytes) + (n & 1 ? ~(n >> 1) : n >> 1));
        }
    }
}

static void wrap_angle(uint8_t *at, int32_t parts) {
    int32_t steps = load_int(at);
    if (steps < 0) {
        steps += parts;
    } else if (steps >= parts) {
        steps -= parts;
    }
    store(at, 4, (uint32_t)steps);
}

void rounded_apply_delta(const layout *l, uint8_t *state, size_t size, wire_reader *delta) {
    bit_reader r = {.bytes = delta};
    (void)read_bits(&r, 1);
    for (const layout_field *f = l->fields; f < l->fields + l->count; f++) {
        bool words = f->kind == FIELD_U32 || f->kind == FIELD_I32 || f->kind == FIELD_F32 || f->kind == FIELD_BYTES;
        add_to_values(&r, state + f->offset, f->size, words);
        if (f->kind == FIELD_DEGREES || f->kind == FIELD_RADIANS) {
            wrap_angle(state + f->offset, (int32_t)f->n);
        }
    }
    add_to_values(&r, state + l->size, size - l->size, true);
}

/* The largest number of steps of a quaternion's component, which stands for the root of a half. */
static int64_t quat_range(const layout_field *f) { return (INT64_C(1) << (f->n - 1)) - 1; }

/* A quaternion's needs libm, which the parser does without for the cell library's sake. */
double rounded_step(const layout_field *f) {
    return f->kind == FIELD_QUAT ? 1 / sqrt((double)(2 * quat_range(f) * quat_range(f))) : f->step;
}

static void restore_quat(const layout_field *f, uint8_t *at) {
    const int64_t most = quat_range(f), others[] = {load_int(at + 4), load_int(at + 8), load_int(at + 12)};
    const size_t largest = at[0] & 3;
    const double step = rounded_step(f);
    int64_t left = 2 * most * most;
    for (size_t i = 0; i < 3; i++) {
        int64_t steps = others[i] > most ? most : others[i];
        steps = steps < -most ? -most : steps;
        wire_store_f32(at + 4 * (i < largest ? i : i + 1), (float)((double)steps * step));
        left -= steps * steps;
    }
    wire_store_f32(at + 4 * largest, (float)(sqrt((double)(left > 0 ? left : 0)) * step));
}

/* No float is added to another, so no compiler can fuse two operations. */
void rounded_restore(const layout *l, uint8_t *state) {
    for (const layout_field *f = l->fields; f < l->fields + l->count; f++) {
        if (f->kind == FIELD_QUAT) {
            restore_quat(f, state + f->offset);
        } else if (f->step > 0) {
            wire_store_f32(state + f->offset, (float)(load_int(state + f->offset) * f->step));
        }
    }
}
