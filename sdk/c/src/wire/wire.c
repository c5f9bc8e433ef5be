#include "wire/wire.h"

#include <stdlib.h>

/* The length of the character that starts the text, or 0 if there is none. */
static size_t character_size(const uint8_t *text, size_t left) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80) {
        return 1;
    }
    size_t size = 2u + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    if (text[0] < 0xc0 || text[0] > 0xf4 || size > left) {
        return 0;
    }
    uint32_t code = text[0] & (0x7fu >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (text[i] & 0x3fu);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[size] && code <= 0x10ffff && !surrogate ? size : 0;
}

bool wire_is_utf8(throng_bytes text) {
    for (size_t at = 0; at < text.size;) {
        size_t size = character_size(text.data + at, text.size - at);
        if (size == 0) {
            return false;
        }
        at += size;
    }
    return true;
}

throng_bytes wire_read_text(wire_reader *r, size_t most) {
    throng_bytes text = wire_read_bytes(r, most);
    if (!wire_is_utf8(text)) {
        wire_fail(r);
        text.size = 0;
    }
    return text;
}

bool wire_grow(wire_writer *w, size_t more) {
    size_t limit = w->limit ? w->limit : SIZE_MAX / 2;
    if (w->size > limit || more > limit - w->size) {
        w->failed = true;
        return false;
    }
    size_t capacity = w->capacity ? w->capacity : 64;
    while (capacity < w->size + more) {
        capacity *= 2;
    }
    capacity = capacity < limit ? capacity : limit;
    uint8_t *data = realloc(w->data, capacity);
    if (!data) {
        w->failed = true;
        return false;
    }
    w->data = data;
    w->capacity = capacity;
    return true;
}

void wire_writer_free(wire_writer *w) {
    free(w->data);
    *w = (wire_writer){.limit = w->limit};
}
