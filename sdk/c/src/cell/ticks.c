#include "cell/ticks.h"

#include "cell/encode.h"

#define OP_DEAD 0 /* the kind given to a state in `held` that a later one has replaced */
#define HELD_LIMIT INT32_MAX /* so that a table can hold its offsets */
#define MERGED_LIMIT (TICKS_LIMIT / 2)

typedef struct message {
    throng_bytes whole;
    size_t kind_at;
    uint8_t kind;
    throng_object_id object; /* of a State, an OwnerState or a Destroy */
} message;

static message message_at(const wire_writer *w, size_t offset) {
    wire_reader r = wire_reader_of(w->data + offset, w->size - offset);
    uint32_t length = wire_read_var(&r);
    message m = {.kind_at = wire_var_size(length)};
    m.whole = wire_bytes(w->data + offset, m.kind_at + length);
    m.kind = wire_read_u8(&r);
    m.object = wire_read_var(&r);
    return m;
}

static void swap(wire_writer *a, wire_writer *b) {
    wire_writer was_a = *a;
    *a = *b;
    *b = was_a;
}

void ticks_reset(tick_queue *q) {
    wire_writer_free(&q->applied);
    wire_writer_free(&q->open);
    wire_writer_free(&q->held);
    wire_writer_free(&q->sending);
    table_free(&q->held_states[0]);
    table_free(&q->held_states[1]);
    parts_free(&q->parts);
    *q = (tick_queue){.open = {.limit = TICKS_LIMIT, .failed = true}, .parts = q->parts};
}

void ticks_start(tick_queue *q) { wire_truncate(&q->open, 0); }

void ticks_start_item(tick_queue *q) {
    if (q->open.size >= PART_BYTES || q->open_items >= PART_ITEMS) {
        parts_cut(&q->parts, &q->open);
        q->open_items = 0;
    }
    q->open_items++;
}

void ticks_end_replay(tick_queue *q, uint32_t open_tick) {
    if (!parts_number(&q->parts, open_tick - 1)) {
        q->open.failed = true;
    }
}

size_t ticks_backlog(const tick_queue *q) {
    return q->sending.size - q->sent + q->parts.bytes + q->held.size - q->held_dead;
}

/* The table for a kind of message of which the latest wins, or NULL. */
static table *states_of(tick_queue *q, uint8_t kind) {
    return kind == OP_STATE || kind == OP_OWNER_STATE ? &q->held_states[kind == OP_OWNER_STATE] : NULL;
}

static void hold_state(tick_queue *q, table *states, const message *m) {
    uint32_t offset = table_get(states, m->object);
    if (offset != TABLE_NONE) {
        message old = message_at(&q->held, offset);
        if (old.whole.size == m->whole.size) {
            memcpy(q->held.data + offset, m->whole.data, m->whole.size);
            return;
        }
        q->held.data[offset + old.kind_at] = OP_DEAD;
        q->held_dead += old.whole.size;
        q->held_live -= old.whole.size;
    }
    if (!table_set(states, m->object, (uint32_t)q->held.size)) {
        q->held.failed = true;
    }
    q->held_live += m->whole.size;
    wire_write_rest(&q->held, m->whole);
}

/* The last state of a destroyed object keeps its place, for the id may come back as another object. */
static void fix_state(tick_queue *q, table *states, throng_object_id object) {
    uint32_t offset = table_get(states, object);
    if (offset != TABLE_NONE) {
        q->held_live -= message_at(&q->held, offset).whole.size;
        table_remove(states, object);
    }
}

static void hold(tick_queue *q, const wire_writer *from) {
    q->held.limit = HELD_LIMIT;
    for (size_t offset = 0; offset < from->size && !q->held.failed;) {
        message m = message_at(from, offset);
        offset += m.whole.size;
        table *states = states_of(q, m.kind);
        if (states) {
            hold_state(q, states, &m);
        } else if (m.kind != OP_DEAD) {
            wire_write_rest(&q->held, m.whole);
        }
        if (m.kind == OP_DESTROY) {
            fix_state(q, &q->held_states[0], m.object);
            fix_state(q, &q->held_states[1], m.object);
        }
    }
}

static void forget_states(tick_queue *q) {
    table_clear(&q->held_states[0]);
    table_clear(&q->held_states[1]);
    q->held_live = 0;
    q->held_dead = 0;
}

static void drop_dead_states(tick_queue *q) {
    wire_writer old = {0};
    swap(&old, &q->held);
    forget_states(q);
    hold(q, &old);
    wire_writer_free(&old);
}

static void write_applied(const tick_queue *q, wire_writer *messages) {
    messages->failed = messages->failed || q->applied.failed;
    wire_write_fixed(messages, q->applied.data, q->applied.size);
}

static void send_as_tick(tick_queue *q, wire_writer *messages, uint32_t tick) {
    write_applied(q, messages);
    ENCODE(messages, OP_END_TICK, tick);
    if (messages->failed) {
        q->open.failed = true;
        return;
    }
    swap(messages, &q->sending);
    q->sent = 0;
    messages->size = 0;
    messages->limit = q->sending.limit;
}

/* All that must keep its order goes in the first part. Each held tick has a number for one part. */
static void send_as_parts(tick_queue *q) {
    size_t size = q->held.size / q->held_count > PART_BYTES ? q->held.size / q->held_count : PART_BYTES;
    wire_writer part = {0};
    for (int live = 0; live <= 1; live++) {
        for (size_t offset = 0; offset < q->held.size;) {
            message m = message_at(&q->held, offset);
            const table *states = states_of(q, m.kind);
            if ((states && table_get(states, m.object) == offset) == live) {
                if (live && part.size >= size && parts_left(&q->parts) + 1 < q->held_count) {
                    parts_cut(&q->parts, &part);
                }
                wire_write_rest(&part, m.whole);
            }
            offset += m.whole.size;
        }
    }
    write_applied(q, &part);
    parts_cut(&q->parts, &part);
    q->open.failed = part.failed || !parts_number(&q->parts, q->held_tick);
    wire_writer_free(&part);
    wire_writer_free(&q->held);
}

static void send_held(tick_queue *q) {
    if (q->held_dead > 0) {
        drop_dead_states(q);
    }
    if (q->held.size > MERGED_LIMIT && !q->held.failed) {
        send_as_parts(q);
    } else {
        send_as_tick(q, &q->held, q->held_tick);
    }
    forget_states(q);
    q->held_count = 0;
}

static bool is_clear(const tick_queue *q) { return q->sent == q->sending.size && parts_left(&q->parts) == 0; }

void ticks_end_tick(tick_queue *q, uint32_t tick) {
    if (q->open.failed) {
        return;
    }
    if (is_clear(q) && q->held_count == 0) {
        send_as_tick(q, &q->open, tick);
        return;
    }
    hold(q, &q->open);
    if (!q->held.failed && q->held_dead > q->held.size / 4) {
        drop_dead_states(q);
    }
    q->open.size = 0;
    q->held_tick = tick;
    q->held_count++;
    q->open.failed = q->held.failed || q->held.size - q->held_dead - q->held_live > TICKS_LIMIT;
}

throng_bytes ticks_next(tick_queue *q) {
    if (is_clear(q) && q->held_count > 0 && !q->open.failed) {
        send_held(q);
    }
    if (ticks_pause_end(q) != 0 && !q->open.failed && parts_take(&q->parts, &q->sending)) {
        q->sent = 0;
    }
    size_t left = q->sending.size - q->sent;
    return wire_bytes(left > 0 ? q->sending.data + q->sent : NULL, left);
}
