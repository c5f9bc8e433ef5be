#include "cell/table.h"

#include <stdlib.h>

bool list_assign(list *l, throng_bytes bytes) {
    if (!list_reserve(l, bytes.size > l->size ? bytes.size - l->size : 0)) {
        return false;
    }
    l->size = 0;
    wire_write_rest(l, bytes);
    return true;
}

void list_cut(list *l, size_t offset, size_t size) {
    if (size > 0) {
        memmove(l->data + offset, l->data + offset + size, l->size - offset - size);
        l->size -= size;
    }
}

static bool grow(table *t) {
    table bigger = {.count = t->count, .mask = t->slots ? t->mask * 2 + 1 : 15, .shift = t->slots ? t->shift - 1 : 60};
    bigger.slots = calloc((size_t)bigger.mask + 1, sizeof *bigger.slots);
    if (!bigger.slots) {
        return false;
    }
    for (size_t i = 0; t->slots && i <= t->mask; i++) {
        if (t->slots[i].value_plus_1 != 0) {
            *table_probe(&bigger, t->slots[i].key) = t->slots[i];
        }
    }
    free(t->slots);
    *t = bigger;
    return true;
}

bool table_set(table *t, uint32_t key, uint32_t value) {
    if (table_get(t, key) == TABLE_NONE) {
        if (t->count >= t->mask / 2 && !grow(t)) {
            return false;
        }
        t->count++;
    }
    *table_probe(t, key) = (table_slot){key, value + 1};
    return true;
}

/* Later keys of the run move up into the hole, so that no search stops short of them. */
void table_remove(table *t, uint32_t key) {
    if (table_get(t, key) == TABLE_NONE) {
        return;
    }
    uint32_t hole = (uint32_t)(table_probe(t, key) - t->slots);
    for (uint32_t at = (hole + 1) & t->mask; t->slots[at].value_plus_1 != 0; at = (at + 1) & t->mask) {
        uint32_t displacement = (at - table_home(t, t->slots[at].key)) & t->mask;
        if (displacement >= ((at - hole) & t->mask)) {
            t->slots[hole] = t->slots[at];
            hole = at;
        }
    }
    t->slots[hole].value_plus_1 = 0;
    t->count--;
}

void table_clear(table *t) {
    if (t->mask > 1024 && t->count < t->mask / 64) {
        table_free(t); /* one burst must not make every later clearing slow */
    } else if (t->count > 0) {
        memset(t->slots, 0, ((size_t)t->mask + 1) * sizeof *t->slots);
        t->count = 0;
    }
}

void table_free(table *t) {
    free(t->slots);
    *t = (table){0};
}

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

uint32_t table_hash(throng_bytes bytes) {
    uint64_t hash = mix(0, bytes.size), word = 0;
    size_t at = 0;
    for (; at + 8 <= bytes.size; at += 8) {
        memcpy(&word, bytes.data + at, 8);
        hash = mix(hash, word);
    }
    for (word = 0; at < bytes.size; at++) {
        word = word << 8 | bytes.data[at];
    }
    return (uint32_t)mix(hash, word);
}
