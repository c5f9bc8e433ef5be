#include <stdio.h>
#include <stdlib.h>

#include "client/state.h"
#include "timeline/blend.h"

enum { KEPT_STATES = 32, MAX_EXTRAPOLATE_MS = 250 };

/* ---- Layouts ---- */

typedef struct book_entry {
    uint32_t type;
    layout layout;
} book_entry;

static size_t book_count(const layout_book *b) { return b->entries.size / sizeof(book_entry); }

static layout *book_find(const layout_book *b, uint32_t type) {
    book_entry *entries = (book_entry *)(void *)b->entries.data;
    for (size_t i = 0; i < book_count(b); i++) {
        if (entries[i].type == type) {
            return &entries[i].layout;
        }
    }
    return NULL;
}

static throng_result book_set(layout_book *b, uint32_t type, throng_bytes text, char error[LAYOUT_ERROR_SIZE]) {
    book_entry entry = {.type = type};
    layout *had = book_find(b, type);
    if (!layout_parse(text, &entry.layout, error)) {
        return THRONG_ERR_INVALID;
    }
    if (had) {
        *had = entry.layout;
        return THRONG_OK;
    }
    if (book_count(b) == LAYOUT_MAX_COUNT) {
        return THRONG_ERR_LIMIT;
    }
    wire_truncate(&b->entries, b->entries.size);
    wire_write_fixed(&b->entries, &entry, sizeof entry);
    return b->entries.failed ? THRONG_ERR_MEMORY : THRONG_OK;
}

throng_result throng_client_set_layout(throng_client *c, uint32_t type, const char *text) {
    if (!c) {
        return THRONG_ERR_INVALID;
    }
    char *error = c->shown.layout_error;
    throng_result result = book_set(&c->shown.layouts, type, wire_string(text), error);
    if (result != THRONG_ERR_INVALID) {
        (void)snprintf(error, LAYOUT_ERROR_SIZE, "%s", result == THRONG_OK ? "" : throng_result_text(result));
    }
    return result;
}

const char *throng_client_layout_error(const throng_client *c) { return c ? c->shown.layout_error : ""; }

/* ---- Tracks ---- */

static size_t track_count(const playback *p) { return p->tracks.size / sizeof(track *); }
static track **track_slots(const playback *p) { return (track **)(void *)p->tracks.data; }
static track *find_track(const playback *p, uint32_t slot) { return slot < track_count(p) ? track_slots(p)[slot] : NULL; }

static void drop_track(playback *p, uint32_t slot) {
    track *t = find_track(p, slot);
    if (t) {
        track_free(t);
        free(t);
        track_slots(p)[slot] = NULL;
    }
}

/* Without memory, the object cannot be sampled until it next enters the view. */
static void start_track(playback *p, uint32_t slot) {
    const track *none = NULL;
    drop_track(p, slot);
    wire_truncate(&p->tracks, p->tracks.size);
    while (track_count(p) <= slot && !p->tracks.failed) {
        wire_write_fixed(&p->tracks, (const void *)&none, sizeof(track *));
    }
    if (slot < track_count(p)) {
        track_slots(p)[slot] = calloc(1, sizeof(track));
    }
}

void playback_clear(playback *p) {
    for (uint32_t slot = 0; slot < track_count(p); slot++) {
        drop_track(p, slot);
    }
    wire_writer_free(&p->tracks);
    wire_writer_free(&p->layouts.entries);
    p->target = 0;
}

void playback_options_free(playback_options *o) {
    wire_writer_free(&o->layouts.entries);
    wire_writer_free(&o->blended);
}

/* A State record with an age says that the state has lasted, also if it is no news. */
static void take_state(client_stay *stay, const record *r, const throng_client_event *event) {
    track *t = find_track(&stay->playback, r->slot);
    bool lasted = t && r->age > 0 && stay->view.slots[r->slot].tick == event->tick;
    if (t && (event->kind != 0 || lasted)) {
        track_add(t, event->tick, r->bytes, clock_pace(&stay->time.clock), KEPT_STATES);
    }
    if (lasted) {
        track_rest(t, event->tick);
    }
}

/* It looks through all objects, since calls name them by id, and teleports are rare. */
static bool take_teleport(client_stay *stay, const record *r) {
    wire_reader payload = wire_reader_of(r->bytes.data, r->bytes.size);
    uint32_t tick = wire_read_var(&payload);
    for (uint32_t slot = 0; slot < track_count(&stay->playback); slot++) {
        track *t = find_track(&stay->playback, slot);
        if (t && stay->view.slots[slot].object == r->object) {
            track_teleport(t, tick);
        }
    }
    return !payload.failed && payload.left == 0;
}

bool playback_take(throng_client *c, const record *r, throng_client_event *event) {
    client_stay *stay = &c->stay;
    playback *p = &stay->playback;
    char unused[LAYOUT_ERROR_SIZE];
    if (event->kind == THRONG_CLIENT_CALL && strcmp(event->name, WIRE_TELEPORT) == 0) {
        event->kind = 0;
        return take_teleport(stay, r);
    }
    if (!c->shown.interpolate) {
        return true;
    }
    switch (r->kind) {
    case RECORD_ENTER:
        start_track(p, r->slot);
        take_state(stay, r, event);
        break;
    case RECORD_STATE:
        take_state(stay, r, event);
        break;
    case RECORD_LEAVE:
    case RECORD_REMOVE:
        p->target = r->kind == RECORD_REMOVE && p->target == r->slot + 1 ? 0 : p->target;
        drop_track(p, r->slot);
        break;
    case RECORD_LAYOUT:
        (void)book_set(&p->layouts, r->type, r->bytes, unused);
        break;
    case RECORD_RESET:
        playback_clear(p);
        break;
    default:
        break;
    }
    return true;
}

/* ---- The game's calls ---- */

throng_result throng_client_set_interpolate(throng_client *c, uint32_t extrapolate_ms) {
    if (!c || c->session->started || extrapolate_ms > MAX_EXTRAPOLATE_MS) {
        return THRONG_ERR_INVALID;
    }
    c->shown.interpolate = c->shown.wants_pings = true;
    c->shown.extrapolate = extrapolate_ms / 1e3;
    return THRONG_OK;
}

static bool play(throng_client *c, uint32_t slot, track_sample *out) {
    const cell_clock *k = &c->stay.time.clock;
    track *t = find_track(&c->stay.playback, slot);
    if (!t || t->count == 0) {
        return false;
    }
    *out = track_play(t, c->stay.render, clock_pace(k), k->interval > 0 ? c->shown.extrapolate / k->interval : 0);
    return true;
}

bool throng_client_sample(throng_client *c, uint32_t index, throng_sample *sample) {
    track_sample s;
    if (!c || !sample || !play(c, index, &s)) {
        return false;
    }
    uint32_t type = c->stay.view.slots[index].type;
    const layout *l = book_find(&c->shown.layouts, type);
    l = l ? l : book_find(&c->stay.playback.layouts, type);
    wire_writer *scratch = &c->shown.blended;
    throng_bytes state = s.fraction > 1 ? blend(l, s.to, s.from, 1 - s.fraction, scratch) : blend(l, s.from, s.to, s.fraction, scratch);
    *sample = (throng_sample){state, s.from, s.to, s.fraction, s.at, s.starved};
    return true;
}

void throng_client_aim(throng_client *c, uint32_t index) {
    if (c) {
        c->stay.playback.target = index + 1;
    }
}

throng_time throng_client_seen(throng_client *c) {
    track_sample s;
    if (!c || !c->shown.interpolate) {
        return end_of(c ? c->stay.time.newest : 0);
    }
    return play(c, c->stay.playback.target - 1, &s) ? s.at : c->stay.render;
}
