#include "cell/ticks.h"

#include "cell/encode.h"

#define OP_DEAD 0 /* the kind given to a state in `held` that a later one has replaced */

typedef struct message {
    throng_bytes whole;
    size_t kind_at;
    uint8_t kind;
    throng_object_id object; /* of a State or a Destroy */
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
    wire_writer_free(&q->open);
    wire_writer_free(&q->held);
    wire_writer_free(&q->sending);
    table_free(&q->held_states);
    *q = (tick_queue){.open = {.limit = TICKS_LIMIT, .failed = true},
                  .held = {.limit = TICKS_LIMIT},
                  .sending = {.limit = TICKS_LIMIT}};
}

void ticks_start(tick_queue *q) { wire_truncate(&q->open, 0); }

size_t ticks_backlog(const tick_queue *q) { return q->sending.size - q->sent + q->held.size - q->held_dead; }

static void hold_state(tick_queue *q, const message *m) {
    uint32_t offset = table_get(&q->held_states, m->object);
    if (offset != TABLE_NONE) {
        message old = message_at(&q->held, offset);
        if (old.whole.size == m->whole.size) {
            memcpy(q->held.data + offset, m->whole.data, m->whole.size);
            return;
        }
        q->held.data[offset + old.kind_at] = OP_DEAD;
        q->held_dead += old.whole.size;
    }
    if (!table_set(&q->held_states, m->object, (uint32_t)q->held.size)) {
        q->held.failed = true;
    }
    wire_write_rest(&q->held, m->whole);
}

static void hold(tick_queue *q, const wire_writer *from) {
    for (size_t offset = 0; offset < from->size && !q->held.failed;) {
        message m = message_at(from, offset);
        offset += m.whole.size;
        if (m.kind == OP_STATE) {
            hold_state(q, &m);
        } else if (m.kind != OP_DEAD) {
            wire_write_rest(&q->held, m.whole);
        }
        if (m.kind == OP_DESTROY) {
            table_remove(&q->held_states, m.object); /* the id may come back as another object */
        }
    }
}

static void drop_dead_states(tick_queue *q) {
    wire_writer old = {.limit = TICKS_LIMIT};
    swap(&old, &q->held);
    table_clear(&q->held_states);
    q->held_dead = 0;
    hold(q, &old);
    wire_writer_free(&old);
}

static void send_as_tick(tick_queue *q, wire_writer *messages, uint32_t tick) {
    ENCODE(messages, OP_END_TICK, tick);
    if (messages->failed) {
        q->open.failed = true;
        return;
    }
    swap(messages, &q->sending);
    q->sent = 0;
    messages->size = 0;
}

void ticks_end_tick(tick_queue *q, uint32_t tick) {
    if (q->open.failed) {
        return;
    }
    if (q->sent == q->sending.size && !q->holding) {
        send_as_tick(q, &q->open, tick);
        return;
    }
    hold(q, &q->open);
    if (!q->held.failed && q->held_dead > q->held.size / 4) {
        drop_dead_states(q);
    }
    q->open.size = 0;
    q->held_tick = tick;
    q->holding = true;
    q->open.failed = q->held.failed || ticks_backlog(q) > TICKS_LIMIT;
}

throng_bytes ticks_next(tick_queue *q) {
    if (q->sent == q->sending.size && q->holding && !q->open.failed) {
        if (q->held_dead > 0) {
            drop_dead_states(q);
        }
        table_clear(&q->held_states);
        q->holding = false;
        send_as_tick(q, &q->held, q->held_tick);
    }
    size_t left = q->sending.size - q->sent;
    return wire_bytes(left > 0 ? q->sending.data + q->sent : NULL, left);
}
