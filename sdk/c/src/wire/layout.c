#include "wire/layout.h"

#include <stdio.h>

#define MAX_DIGITS 15 /* so that a step's digits fit a double */
#define MAX_PARTS (1 << 24)
#define TURN_IN_RADIANS 6.283185307179586

static bool is_space(uint8_t c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

static bool is_digit(uint8_t c) { return c >= '0' && c <= '9'; }

/* Empty at the end of the text. */
static throng_bytes next_word(wire_reader *text) {
    while (text->left > 0 && is_space(*text->at)) {
        (void)wire_read_u8(text);
    }
    size_t size = 0;
    while (size < text->left && !is_space(text->at[size])) {
        size++;
    }
    return wire_read_fixed(text, size);
}

/* Returns what comes before the first mark, or all. `after` is empty if there is none. */
static throng_bytes cut(throng_bytes text, char mark, throng_bytes *after) {
    size_t size = 0;
    while (size < text.size && text.data[size] != (uint8_t)mark) {
        size++;
    }
    size_t skipped = size < text.size ? size + 1 : size;
    *after = wire_bytes(text.data + skipped, text.size - skipped);
    return wire_bytes(text.data, size);
}

/* Returns the number that the digits of both make, or 0 for anything but 1 to MAX_DIGITS digits. */
static uint64_t parse_digits(throng_bytes high, throng_bytes low) {
    uint64_t n = 0;
    for (size_t i = 0; i < high.size + low.size; i++) {
        uint8_t c = i < high.size ? high.data[i] : low.data[i - high.size];
        if (i == MAX_DIGITS || !is_digit(c)) {
            return 0;
        }
        n = 10 * n + (c - '0');
    }
    return n;
}

/* It divides two exact numbers, which every language rounds alike, whatever its locale. */
static double parse_step(throng_bytes text) {
    throng_bytes fraction, whole = cut(text, '.', &fraction);
    double scale = 1;
    for (size_t i = 0; i < fraction.size && i < MAX_DIGITS; i++) {
        scale *= 10;
    }
    return (double)parse_digits(whole, fraction) / scale;
}

/* This and the other parse functions that return text return the cure, or NULL if all is well. */
static const char *parse_counted(throng_bytes word, throng_bytes number, layout_field *f) {
    static const struct {
        const char *word;
        field_kind kind;
        uint32_t size, least, most;
        double turn;
        const char *cure;
    } kinds[] = {
        {"deg", FIELD_DEGREES, 4, 2, MAX_PARTS, 360, "give the parts of a turn, from 2 to 16777216, as in deg/256"},
        {"rad", FIELD_RADIANS, 4, 2, MAX_PARTS, TURN_IN_RADIANS, "give the parts of a turn, from 2 to 16777216, as in rad/256"},
        {"quat", FIELD_QUAT, 16, 4, 24, 0, "give the bits of a component, from 4 to 24, as in quat/10"},
        {"bytes", FIELD_BYTES, 0, 1, LAYOUT_MAX_SIZE, 0, "give the number of bytes, from 1 to 1024, as in bytes/8"},
    };
    uint64_t n = parse_digits(number, wire_string(""));
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (!wire_equal(word, wire_string(kinds[i].word))) {
            continue;
        }
        if (n < kinds[i].least || n > kinds[i].most) {
            return kinds[i].cure;
        }
        f->kind = kinds[i].kind;
        f->n = (uint32_t)n;
        f->size = f->kind == FIELD_BYTES ? f->n : kinds[i].size;
        f->step = kinds[i].turn / f->n;
        return NULL;
    }
    return "use one of u8 i8 u16 i16 u32 i32 f32 f32/STEP deg/N rad/N quat/BITS bytes/N";
}

static const char *parse_kind(throng_bytes text, layout_field *f) {
    static const char *const plain[] = {"u8", "i8", "u16", "i16", "u32", "i32", "f32"};
    static const uint32_t sizes[] = {1, 1, 2, 2, 4, 4, 4};
    for (int kind = FIELD_U8; kind <= FIELD_F32; kind++) {
        if (wire_equal(text, wire_string(plain[kind]))) {
            f->kind = (field_kind)kind;
            f->size = sizes[kind];
            return NULL;
        }
    }
    throng_bytes number, word = cut(text, '/', &number);
    if (!wire_equal(word, wire_string("f32"))) {
        return parse_counted(word, number, f);
    }
    f->kind = FIELD_STEPPED;
    f->size = 4;
    f->step = parse_step(number);
    return f->step > 0 ? NULL : "give a step above 0, of at most 15 digits and with no exponent, as in f32/0.01";
}

static bool is_name(throng_bytes name) {
    for (size_t i = 0; i < name.size; i++) {
        uint8_t c = name.data[i];
        if ((c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && !is_digit(c) && c != '_' && c != '.') {
            return false;
        }
    }
    return name.size >= 1 && name.size <= LAYOUT_MAX_NAME;
}

static const char *parse_field(throng_bytes text, throng_bytes word, layout *l) {
    throng_bytes kind, name = cut(word, ':', &kind);
    if (l->count == LAYOUT_MAX_FIELDS) {
        return "a layout has at most 64 fields; join some as bytes/N, or leave out the last";
    }
    if (name.size == word.size) {
        return "write it as name:kind, and put spaces only between fields";
    }
    if (!is_name(name)) {
        return "give it a name of 1 to 32 letters, digits, dots and underscores";
    }
    for (uint32_t i = 0; i < l->count; i++) {
        if (wire_equal(name, wire_bytes(text.data + l->fields[i].name_at, l->fields[i].name_size))) {
            return "an earlier field has this name; choose another";
        }
    }
    layout_field f = {.offset = l->size, .name_at = (uint16_t)(name.data - text.data), .name_size = (uint16_t)name.size};
    const char *cure = parse_kind(kind, &f);
    if (cure) {
        return cure;
    }
    if (f.offset + f.size > LAYOUT_MAX_SIZE) {
        return "it ends past byte 1024; split the state among several objects";
    }
    l->fields[l->count++] = f;
    l->size += f.size;
    return NULL;
}

/* The word is shown short, and in ASCII. */
static void blame(uint32_t number, throng_bytes word, const char *cure, char error[LAYOUT_ERROR_SIZE]) {
    uint8_t shown[2 * LAYOUT_MAX_NAME + 1] = {0};
    for (size_t i = 0; i < word.size && i < sizeof shown - 1; i++) {
        shown[i] = word.data[i] >= '!' && word.data[i] <= '~' ? word.data[i] : '?';
    }
    (void)snprintf(error, LAYOUT_ERROR_SIZE, "field %u (%s): %s", (unsigned)number, (const char *)shown, cure);
}

bool layout_parse(throng_bytes text, layout *out, char error[LAYOUT_ERROR_SIZE]) {
    out->count = out->size = 0;
    if (text.size > LAYOUT_MAX_TEXT) {
        (void)snprintf(error, LAYOUT_ERROR_SIZE, "the layout is longer than %d bytes; shorten its names", LAYOUT_MAX_TEXT);
        return false;
    }
    wire_reader rest = wire_reader_of(text.data, text.size);
    for (throng_bytes word = next_word(&rest); word.size > 0; word = next_word(&rest)) {
        const char *cure = parse_field(text, word, out);
        if (cure) {
            blame(out->count + 1, word, cure, error);
            return false;
        }
    }
    if (out->count == 0) {
        (void)snprintf(error, LAYOUT_ERROR_SIZE, "the layout has no fields; write them as in x:f32/0.01 hp:u16");
    }
    return out->count > 0;
}

void layout_normalize(throng_bytes text, wire_writer *out) {
    wire_reader rest = wire_reader_of(text.data, text.size);
    wire_write_rest(out, next_word(&rest));
    for (throng_bytes word = next_word(&rest); word.size > 0; word = next_word(&rest)) {
        wire_write_u8(out, ' ');
        wire_write_rest(out, word);
    }
}
