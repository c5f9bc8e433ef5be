/* A layout names the fields of a state, as in "x:f32/0.01 yaw:deg/256 hp:u16". See docs/protocol.md. */
#ifndef THRONG_WIRE_LAYOUT_H
#define THRONG_WIRE_LAYOUT_H

#include "wire/wire.h"

#define LAYOUT_MAX_COUNT 1024 /* of one cell */
#define LAYOUT_MAX_FIELDS 64
#define LAYOUT_MAX_NAME 32
#define LAYOUT_MAX_TEXT 4096
#define LAYOUT_MAX_SIZE 1024 /* of a layout's fields, and of any state that is coded */
#define LAYOUT_ERROR_SIZE 192

typedef enum field_kind {
    FIELD_U8,
    FIELD_I8,
    FIELD_U16,
    FIELD_I16,
    FIELD_U32,
    FIELD_I32,
    FIELD_F32,
    FIELD_STEPPED, /* f32/STEP */
    FIELD_DEGREES,
    FIELD_RADIANS,
    FIELD_QUAT,
    FIELD_BYTES
} field_kind;

typedef struct layout_field {
    field_kind kind;
    uint32_t offset, size;
    uint32_t n;                /* after the slash of an angle, a quaternion or bytes */
    double step;               /* of a stepped float or an angle */
    uint16_t name_at, name_size; /* in the text that was parsed */
} layout_field;

/* Zeroed, it is the layout of a state that has none. */
typedef struct layout {
    uint32_t count, size;
    layout_field fields[LAYOUT_MAX_FIELDS];
} layout;

/* On failure, `error` names the field and the cure. */
bool layout_parse(throng_bytes text, layout *out, char error[LAYOUT_ERROR_SIZE]);

/* Appends the fields as they were written, with one space between them. */
void layout_normalize(throng_bytes text, wire_writer *out);

#endif
