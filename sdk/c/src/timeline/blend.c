#include "timeline/blend.h"

#include <float.h>
#include <math.h>

#define RADIANS_A_TURN 6.283185307179586

static double float_at(const uint8_t *at) {
    wire_reader r = wire_reader_of(at, 4);
    return wire_read_f32(&r);
}

/* An angle has a turn, and ends from 0 to that. */
static void blend_float(uint8_t *state, const uint8_t *to, double fraction, double turn) {
    double from = float_at(state), way = float_at(to) - from;
    way -= turn > 0 ? turn * floor(way / turn + 0.5) : 0;
    double value = from + way * fraction;
    value -= turn > 0 ? turn * floor(value / turn) : 0;
    if (fabs(value) <= FLT_MAX) {
        wire_store_f32(state, (float)value);
    }
}

static void blend_quat(uint8_t *state, const uint8_t *to, double fraction) {
    double q[4], dot = 0, squared = 0;
    for (size_t i = 0; i < 4; i++) {
        dot += float_at(state + 4 * i) * float_at(to + 4 * i);
    }
    double weight = dot < 0 ? -fraction : fraction; /* q and -q are one rotation */
    for (size_t i = 0; i < 4; i++) {
        q[i] = float_at(state + 4 * i) * (1 - fraction) + float_at(to + 4 * i) * weight;
        squared += q[i] * q[i];
    }
    for (size_t i = 0; i < 4 && squared > 0 && squared <= DBL_MAX; i++) {
        wire_store_f32(state + 4 * i, (float)(q[i] / sqrt(squared)));
    }
}

throng_bytes blend(const layout *l, throng_bytes from, throng_bytes to, double fraction, wire_writer *scratch) {
    if (!l || fraction == 0 || from.size < l->size || to.size < l->size) {
        return from;
    }
    wire_truncate(scratch, 0);
    wire_write_rest(scratch, from);
    if (scratch->failed) {
        return from;
    }
    for (const layout_field *f = l->fields; f < l->fields + l->count; f++) {
        uint8_t *field = scratch->data + f->offset;
        if (f->kind == FIELD_F32 || f->kind == FIELD_STEPPED) {
            blend_float(field, to.data + f->offset, fraction, 0);
        } else if (f->kind == FIELD_DEGREES || f->kind == FIELD_RADIANS) {
            blend_float(field, to.data + f->offset, fraction, f->kind == FIELD_DEGREES ? 360 : RADIANS_A_TURN);
        } else if (f->kind == FIELD_QUAT) {
            blend_quat(field, to.data + f->offset, fraction);
        }
    }
    return wire_bytes(scratch->data, scratch->size);
}
