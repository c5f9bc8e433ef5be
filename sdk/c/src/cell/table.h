/* The two containers of the cell library. Zeroed, each is empty and ready. */
#ifndef THRONG_CELL_TABLE_H
#define THRONG_CELL_TABLE_H

#include "wire/wire.h"

/* A list is a wire_writer that holds items of one type. */
typedef wire_writer list;

#define LIST_ITEMS(type, l) ((type *)(void *)(l).data)
#define LIST_COUNT(type, l) ((l).size / sizeof(type))
#define LIST_RESERVE(type, l) list_reserve(&(l), sizeof(type))
/* Only after LIST_RESERVE. */
#define LIST_PUSH(type, l, item) (LIST_ITEMS(type, l)[LIST_COUNT(type, l)] = (item), (l).size += sizeof(type))

static inline bool list_reserve(list *l, size_t size) {
    l->failed = false;
    return wire_reserve(l, size);
}

/* Replaces the content, or fails and keeps it. */
bool list_assign(list *l, throng_bytes bytes);

/* Removes bytes and keeps the order of the rest. */
void list_cut(list *l, size_t offset, size_t size);

/* A hash table from numbers to numbers. Values are below TABLE_NONE. */
#define TABLE_NONE UINT32_MAX

typedef struct table_slot {
    uint32_t key, value_plus_1;
} table_slot;

typedef struct table {
    table_slot *slots;
    uint32_t count, mask, shift;
} table;

static inline uint32_t table_home(const table *t, uint32_t key) {
    return (uint32_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> t->shift);
}

/* The key's slot, or the empty one where it would go. */
static inline table_slot *table_probe(const table *t, uint32_t key) {
    uint32_t at = table_home(t, key);
    while (t->slots[at].value_plus_1 != 0 && t->slots[at].key != key) {
        at = (at + 1) & t->mask;
    }
    return &t->slots[at];
}

static inline uint32_t table_get(const table *t, uint32_t key) {
    return t->count == 0 ? TABLE_NONE : table_probe(t, key)->value_plus_1 - 1;
}

/* Fails when memory runs out, which changing a key's value never does. */
bool table_set(table *t, uint32_t key, uint32_t value);
void table_remove(table *t, uint32_t key);
void table_clear(table *t);
void table_free(table *t);

/* A key for bytes. Different bytes may share one. */
uint32_t table_hash(throng_bytes bytes);

#endif
