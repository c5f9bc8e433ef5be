#include "peer/sender.h"

#include <stdlib.h>

#define ASSUMED_RTT (200 * MILLISECOND)
#define TICK_ALLOWANCE (100 * MILLISECOND) /* a server may hold an acknowledgement until its next tick */
#define REORDER_ALLOWANCE (2 * MILLISECOND)
#define MAX_BACKOFF SECOND

enum {
    MIN_WINDOW = PEER_MAX_MTU,
    MAX_SPAN = 1024, /* commands from the oldest that is unacknowledged; any ENet holds as many early ones */
    MAX_DOUBLINGS = 4,
    MAX_WAITING_FOR_UNRELIABLE = 256 << 10
};

struct outgoing {
    outgoing *next;
    uint64_t sent_at;
    uint32_t order, serial; /* among first transmissions, and of its latest among all */
    uint16_t size;
    uint8_t timeouts;
    bool lost;
    uint8_t command[];
};

static void append(outgoing_list *list, outgoing *o) {
    o->next = NULL;
    *(list->first ? &list->last->next : &list->first) = o;
    list->last = o;
    list->bytes += o->size;
}

/* Unlinks the one after `before`, or the first if that is NULL. */
static outgoing *unlink_after(outgoing_list *list, outgoing *before) {
    outgoing **link = before ? &before->next : &list->first, *o = *link;
    *link = o->next;
    list->last = o->next ? list->last : before;
    list->bytes -= o->size;
    return o;
}

static void clear(outgoing_list *list) {
    while (list->first) {
        free(unlink_after(list, NULL));
    }
}

void sender_free(sender *s) {
    clear(&s->waiting);
    clear(&s->unacknowledged);
}

/* Queues a command, and returns its zeroed body for the caller to fill in, or NULL. */
static uint8_t *add(sender *s, command_kind kind, throng_bytes payload) {
    size_t fixed = command_fixed_size(kind);
    outgoing *o = calloc(1, sizeof *o + fixed + payload.size);
    if (!o) {
        return NULL;
    }
    o->size = (uint16_t)(fixed + payload.size);
    if (payload.size > 0) {
        memcpy(o->command + fixed, payload.data, payload.size);
    }
    append(&s->waiting, o);
    if (!command_has_payload(kind)) {
        return store_command(o->command, kind | COMMAND_ACKNOWLEDGE, CONTROL_CHANNEL, ++s->control_sequence);
    }
    if (kind == COMMAND_UNSEQUENCED) {
        s->unsequenced++;
        return store_command(o->command, kind | COMMAND_UNORDERED, 0, 0);
    }
    if (kind == COMMAND_UNRELIABLE || kind == COMMAND_UNRELIABLE_FRAGMENT) {
        return store_command(o->command, kind, 0, s->sequence);
    }
    s->unreliable_sequence = 0;
    return store_command(o->command, kind | COMMAND_ACKNOWLEDGE, 0, ++s->sequence);
}

bool sender_queue_control(sender *s, command_kind kind) { return add(s, kind, wire_bytes(NULL, 0)) != NULL; }

static bool queue_fragments(sender *s, throng_bytes bytes, bool reliable, size_t mtu) {
    command_kind kind = reliable ? COMMAND_FRAGMENT : COMMAND_UNRELIABLE_FRAGMENT;
    uint16_t first = reliable ? (uint16_t)(s->sequence + 1) : ++s->unreliable_sequence;
    size_t each = mtu - HEADER_SIZE - command_fixed_size(kind), count = (bytes.size + each - 1) / each;
    for (size_t index = 0; index < count; index++) {
        size_t offset = index * each, size = bytes.size - offset < each ? bytes.size - offset : each;
        uint8_t *body = add(s, kind, wire_bytes(bytes.data + offset, size));
        if (!body) {
            return false;
        }
        body = store16(store16(body, first), size);
        store32(store32(store32(store32(body, count), index), bytes.size), offset);
    }
    return true;
}

static bool queue_unsequenced(sender *s, throng_bytes bytes) {
    uint8_t *body = add(s, COMMAND_UNSEQUENCED, bytes);
    if (body) {
        store16(store16(body, ++s->group), bytes.size);
    }
    return body != NULL;
}

bool sender_queue(sender *s, throng_bytes bytes, send_mode mode, size_t mtu) {
    if (mode == SEND_UNSEQUENCED && HEADER_SIZE + command_fixed_size(COMMAND_UNSEQUENCED) + bytes.size <= mtu) {
        return queue_unsequenced(s, bytes);
    }
    if (mode != SEND_RELIABLE && s->waiting.bytes > MAX_WAITING_FOR_UNRELIABLE) {
        return true;
    }
    bool reliable = mode == SEND_RELIABLE || s->unreliable_sequence == UINT16_MAX; /* that number cannot wrap */
    command_kind kind = reliable ? COMMAND_RELIABLE : COMMAND_UNRELIABLE;
    if (HEADER_SIZE + command_fixed_size(kind) + bytes.size > mtu) {
        return queue_fragments(s, bytes, reliable, mtu);
    }
    uint8_t *body = add(s, kind, bytes);
    if (body) {
        store16(reliable ? body : store16(body, ++s->unreliable_sequence), bytes.size);
    }
    return body != NULL;
}

void sender_measure(sender *s, uint64_t rtt) {
    uint64_t error = time_max(rtt, s->rtt) - time_min(rtt, s->rtt);
    s->deviation = s->measured ? (3 * s->deviation + error) / 4 : rtt / 4;
    s->rtt = s->measured ? (7 * s->rtt + rtt) / 8 : rtt;
    s->measured = true;
}

uint64_t sender_timeout(const sender *s) { return (s->measured ? s->rtt : ASSUMED_RTT) + time_max(TICK_ALLOWANCE, 4 * s->deviation); }

static bool overtaken(const sender *s, const outgoing *o) { return wire_tick_newer(s->newest_arrived, o->serial); }

static uint64_t lost_at(const sender *s, const outgoing *o) {
    uint64_t timeout = sender_timeout(s);
    if (overtaken(s, o)) {
        return o->sent_at + time_min(timeout, s->rtt + time_max(time_max(s->rtt / 4, 2 * s->deviation), REORDER_ALLOWANCE));
    }
    return o->sent_at + time_max(timeout, time_min(timeout << o->timeouts, MAX_BACKOFF));
}

static size_t window(const sender *s) { return PEER_WINDOW - s->withheld; }

/* Only a repeat that times out with nothing acknowledged since shrinks the window, so random loss leaves it open. */
static void note_timeout(sender *s, outgoing *o, uint64_t now) {
    if (o->timeouts > 0 && s->acknowledged_at < o->sent_at && s->shrunk_at <= o->sent_at) {
        s->withheld = PEER_WINDOW - (window(s) / 2 > MIN_WINDOW ? window(s) / 2 : MIN_WINDOW);
        s->shrunk_at = now;
    }
    o->timeouts += o->timeouts < MAX_DOUBLINGS;
}

static void detect_loss(sender *s, uint64_t now) {
    for (outgoing *o = s->unacknowledged.first; o; o = o->next) {
        if (o->lost || now < lost_at(s, o)) {
            continue;
        }
        o->lost = true;
        s->in_flight -= o->size;
        if (!overtaken(s, o)) {
            note_timeout(s, o, now);
        }
    }
}

static bool window_takes(const sender *s, const outgoing *o) { return s->in_flight + o->size <= window(s); }

static bool may_start(const sender *s, const outgoing *o) {
    const outgoing *oldest = s->unacknowledged.first;
    return !command_wants_ack(o->command) || (window_takes(s, o) && (!oldest || s->firsts - oldest->order < MAX_SPAN));
}

static void note_sent(sender *s, outgoing *o, uint64_t now) {
    o->lost = false;
    o->serial = s->firsts + s->resends;
    o->sent_at = s->sent_at = now;
    s->in_flight += o->size;
}

/* These two return whether it was the window that stopped them. */
static bool fill_lost(sender *s, datagram *d, uint64_t now, bool *all_sent) {
    for (outgoing *o = s->unacknowledged.first; o; o = o->next) {
        if (!o->lost) {
            continue;
        }
        if (!window_takes(s, o) || !datagram_add(d, o->command, o->size)) {
            return !window_takes(s, o);
        }
        s->resends++;
        note_sent(s, o, now);
    }
    *all_sent = true;
    return false;
}

static bool fill_waiting(sender *s, datagram *d, uint64_t now) {
    while (s->waiting.first && may_start(s, s->waiting.first) && datagram_add(d, s->waiting.first->command, s->waiting.first->size)) {
        outgoing *o = unlink_after(&s->waiting, NULL);
        if (command_wants_ack(o->command)) {
            o->order = s->firsts++;
            note_sent(s, o, now);
            append(&s->unacknowledged, o);
        } else {
            s->unsequenced -= command_kind_of(o->command) == COMMAND_UNSEQUENCED;
            free(o);
        }
    }
    return s->waiting.first && !may_start(s, s->waiting.first);
}

static void fill_unsequenced(sender *s, datagram *d) {
    for (outgoing *before = NULL, *o = s->waiting.first, *next; o && s->unsequenced > 0; o = next) {
        next = o->next;
        if (command_kind_of(o->command) != COMMAND_UNSEQUENCED) {
            before = o;
        } else if (datagram_add(d, o->command, o->size)) {
            s->unsequenced--;
            free(unlink_after(&s->waiting, before));
        } else {
            return;
        }
    }
}

/* Commands leave in the order of their queueing, but for unsequenced ones when the window is full. */
void sender_fill(sender *s, datagram *d, uint64_t now) {
    bool all_resent = false;
    detect_loss(s, now);
    if (fill_lost(s, d, now, &all_resent) || (all_resent && fill_waiting(s, d, now))) {
        fill_unsequenced(s, d);
    }
}

uint64_t sender_deadline(const sender *s) {
    uint64_t at = NEVER;
    const outgoing *lost = NULL;
    for (const outgoing *o = s->unacknowledged.first; o; o = o->next) {
        if (!o->lost) {
            at = time_min(at, lost_at(s, o));
        } else if (!lost) {
            lost = o;
        }
    }
    bool ready = lost ? window_takes(s, lost) : s->waiting.first && may_start(s, s->waiting.first);
    return ready || s->unsequenced > 0 ? 0 : at;
}

command_kind sender_take_ack(sender *s, const uint8_t *ack, uint64_t now) {
    outgoing *before = NULL, *o = s->unacknowledged.first;
    for (; o && (o->command[1] != ack[1] || command_sequence(o->command) != load16(ack + 4)); o = o->next) {
        before = o;
    }
    if (!o) {
        return COMMAND_PADDING;
    }
    /* The echoed time tells which transmission arrived. */
    uint16_t echo = load16(ack + 6);
    if (echo != header_time(o->sent_at)) {
        sender_measure(s, time_min((uint16_t)(header_time(now) - echo) * MILLISECOND, 3 * SECOND));
    } else {
        sender_measure(s, now - o->sent_at);
        s->newest_arrived = overtaken(s, o) ? s->newest_arrived : o->serial;
    }
    s->in_flight -= o->lost ? 0 : o->size;
    s->withheld -= s->withheld < o->size ? s->withheld : o->size;
    s->acknowledged_at = now;
    command_kind kind = command_kind_of(o->command);
    free(unlink_after(&s->unacknowledged, before));
    return kind;
}
