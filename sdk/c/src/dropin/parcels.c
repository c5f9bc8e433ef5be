#include "dropin/parcels.h"

#include <stdlib.h>

#include "cell/encode.h"

#define MAX_SEARCH 64 /* earlier parcels of the same content, for a server that repeats a packet in a tick */

typedef struct parcel {
    uint32_t level;
    size_t offset, size;
    uint32_t lower; /* the parcel of the same content below it, or TABLE_NONE */
    uint32_t last_recipient, count; /* a count of 0 is everyone */
    uint32_t number;
    uint8_t channel, flags;
    bool followed; /* one of its recipients has a later parcel */
} parcel;

typedef struct recipient {
    throng_player_id player;
    uint32_t previous;
} recipient;

static parcel *parcel_at(const parcels *p, uint32_t index) { return &LIST_ITEMS(parcel, p->all)[index]; }

static throng_bytes bytes_of(const parcels *p, const parcel *item) {
    return wire_bytes(item->size > 0 ? p->bytes.data + item->offset : NULL, item->size);
}

static bool holds(const parcels *p, uint32_t index, const content *c) {
    if (index >= LIST_COUNT(parcel, p->all)) {
        return false;
    }
    const parcel *item = parcel_at(p, index);
    return item->channel == c->channel && item->flags == c->flags && wire_equal(bytes_of(p, item), c->bytes);
}

/* The highest parcel with this content, or TABLE_NONE. It leaves the content's hash in p->last_hash. */
static uint32_t find_highest(parcels *p, const content *c) {
    bool again = holds(p, p->last, c);
    if (!again) {
        p->last_hash = table_hash(c->bytes) ^ (uint32_t)(c->channel << 8 | c->flags);
    }
    uint32_t index = table_get(&p->by_content, p->last_hash);
    return (again && index == p->last) || holds(p, index, c) ? index : TABLE_NONE;
}

static uint32_t lowest_above(const parcels *p, uint32_t index, uint32_t level) {
    uint32_t found = TABLE_NONE;
    for (int i = 0; i < MAX_SEARCH && index != TABLE_NONE && parcel_at(p, index)->level > level; i++) {
        found = index;
        index = parcel_at(p, index)->lower;
    }
    return found;
}

static uint32_t make(parcels *p, const content *c, uint32_t level, uint32_t lower) {
    if (!LIST_RESERVE(parcel, p->all) || !list_reserve(&p->bytes, c->bytes.size)) {
        return TABLE_NONE;
    }
    uint32_t number = (uint32_t)LIST_COUNT(parcel, p->all);
    parcel item = {level, p->bytes.size, c->bytes.size, lower, TABLE_NONE, 0, number, c->channel, c->flags, false};
    wire_write_rest(&p->bytes, c->bytes);
    LIST_PUSH(parcel, p->all, item);
    p->top = level > p->top ? level : p->top;
    return number;
}

static uint32_t raise_above(parcels *p, uint32_t index, uint32_t level) {
    if (index == TABLE_NONE || parcel_at(p, index)->followed || parcel_at(p, index)->level <= p->floor) {
        return TABLE_NONE;
    }
    parcel_at(p, index)->level = level + 1;
    p->top = level + 1 > p->top ? level + 1 : p->top;
    return index;
}

bool parcels_add(parcels *p, const content *c, throng_player_id player, parcel_mark *mark) {
    if (!LIST_RESERVE(recipient, p->recipients)) {
        return false;
    }
    uint32_t above = p->floor;
    if (mark->batch == p->written + 1) {
        parcel *before = parcel_at(p, mark->parcel);
        before->followed = true;
        above = before->level > above ? before->level : above;
    }
    uint32_t highest = find_highest(p, c);
    uint32_t index = lowest_above(p, highest, above);
    if (index == TABLE_NONE) {
        index = raise_above(p, highest, above);
    }
    if (index == TABLE_NONE) {
        index = make(p, c, above + 1, highest);
        if (index != TABLE_NONE) {
            (void)table_set(&p->by_content, p->last_hash, index); /* at worst, it is not shared */
        }
    }
    p->last = index;
    if (index == TABLE_NONE) {
        return false;
    }
    parcel *item = parcel_at(p, index);
    recipient next = {player, item->last_recipient};
    item->last_recipient = (uint32_t)LIST_COUNT(recipient, p->recipients);
    item->count++;
    LIST_PUSH(recipient, p->recipients, next);
    *mark = (parcel_mark){p->written + 1, index};
    return true;
}

bool parcels_add_for_all(parcels *p, const content *c) {
    if (make(p, c, p->top + 1, TABLE_NONE) == TABLE_NONE) {
        return false;
    }
    p->floor = p->top;
    p->last = TABLE_NONE;
    return true;
}

static int by_level(const void *left, const void *right) {
    const parcel *a = left, *b = right;
    if (a->level != b->level) {
        return a->level < b->level ? -1 : 1;
    }
    return (a->number > b->number) - (a->number < b->number);
}

static bool list_recipients(parcels *p, const parcel *item, throng_audience *to) {
    if (!list_reserve(&p->scratch, item->count * sizeof(throng_player_id))) {
        return false;
    }
    throng_player_id *players = LIST_ITEMS(throng_player_id, p->scratch);
    uint32_t at = item->last_recipient;
    for (uint32_t i = item->count; i > 0; i--) {
        const recipient *r = &LIST_ITEMS(recipient, p->recipients)[at];
        players[i - 1] = r->player;
        at = r->previous;
    }
    *to = (throng_audience){.kind = item->count == 1 ? THRONG_TO_PLAYER : THRONG_TO_LIST,
                            .player = players[0],
                            .players = players,
                            .count = item->count};
    return true;
}

void parcels_write(parcels *p, wire_writer *to, size_t everyone) {
    size_t count = LIST_COUNT(parcel, p->all);
    if (count == 0) {
        return;
    }
    qsort(p->all.data, count, sizeof(parcel), by_level);
    for (uint32_t i = 0; i < count; i++) {
        const parcel *item = parcel_at(p, i);
        delivery d = {.flags = item->flags, .to = {.kind = THRONG_TO_EVERY_ROOM}, .payload = bytes_of(p, item)};
        if (item->count != 0 && item->count != everyone && !list_recipients(p, item, &d.to)) {
            to->failed = true; /* ends the link, rather than lose a reliable packet */
        }
        encode_send(to, item->channel, &d);
    }
    p->all.size = p->recipients.size = p->bytes.size = 0;
    table_clear(&p->by_content);
    p->last = TABLE_NONE;
    p->floor = p->top = 0;
    p->written++;
}

void parcels_free(parcels *p) {
    wire_writer_free(&p->all);
    wire_writer_free(&p->recipients);
    wire_writer_free(&p->bytes);
    wire_writer_free(&p->scratch);
    table_free(&p->by_content);
}
