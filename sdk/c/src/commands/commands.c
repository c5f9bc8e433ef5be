#include "commands/commands.h"

#include "timeline/moment.h"

enum {
    PACKET_SIZE = 350, /* at which a packet ends, so that with its last command it fits the smallest datagram */
    LEAST_DEPTH = 2,   /* covers one lost datagram */
    MAX_OWED = 8,      /* that a long frame may catch up */
    CATCH_UP_DEPTH = 8 /* past any that a pacer aims for */
};

static void keep(kept_command window[COMMANDS_WINDOW], uint32_t number, uint32_t tick, uint8_t fraction, throng_bytes payload) {
    kept_command *c = &window[number % COMMANDS_WINDOW];
    c->tick = tick;
    c->fraction = fraction;
    c->size = (uint8_t)payload.size;
    if (payload.size > 0) {
        memcpy(c->payload, payload.data, payload.size);
    }
}

void commands_make(command_sender *s, throng_time seen, throng_bytes payload) {
    throng_time nearest = throng_time_add(seen, 0.5 / 256);
    keep(s->window, ++s->made, nearest.tick, (uint8_t)(nearest.fraction * 256), payload);
}

uint32_t commands_write_packet(const command_sender *s, uint32_t last, wire_writer *w) {
    wire_truncate(w, 0);
    wire_write_u8(w, COMMANDS_PACKET_KIND);
    wire_write_u8(w, s->stream);
    wire_write_var(w, last + 1);
    while (last != s->made && w->size < PACKET_SIZE) {
        const kept_command *c = &s->window[++last % COMMANDS_WINDOW];
        wire_write_var(w, c->tick);
        wire_write_u8(w, c->fraction);
        wire_write_bytes(w, kept_payload(c));
    }
    return last;
}

bool commands_confirm(command_sender *s, uint32_t received, uint32_t applied) {
    if (received - s->applied > s->made - s->applied || applied - s->applied > received - s->applied) {
        return false;
    }
    s->received = received;
    s->applied = applied;
    return true;
}

const kept_command *commands_unapplied(const command_sender *s, uint32_t nth) {
    return nth < s->made - s->applied ? &s->window[(s->applied + 1 + nth) % COMMANDS_WINDOW] : NULL;
}

static double clamp(double value, double least, double most) { return lesser(greater(value, least), most); }
static double lack(const pacer *p) { return LEAST_DEPTH + 2 * p->spread - p->mean; }

void pacer_observe(pacer *p, uint32_t depth) {
    double change = depth - p->mean;
    p->mean += change / 8;
    p->spread += (lesser(magnitude(change), 2) - p->spread) / 32;
    p->trim = clamp(p->trim + clamp(lack(p), -1, 1) / 4096, -1.0 / 16, 1.0 / 16);
}

uint32_t pacer_due(pacer *p, double ticks) {
    p->owed = lesser(p->owed + ticks * clamp(1 + p->trim + lack(p) / 32, 0.5, 1.125), MAX_OWED);
    uint32_t due = (uint32_t)p->owed;
    p->owed -= due;
    return due;
}

bool buffer_add(command_buffer *b, uint32_t number, uint32_t tick, uint8_t fraction, throng_bytes payload) {
    if (number != b->received + 1 || number - b->taken > COMMANDS_WINDOW) {
        return false;
    }
    keep(b->window, ++b->received, tick, fraction, payload);
    return true;
}

uint32_t buffer_start_tick(command_buffer *b) {
    b->depth = b->received - b->taken;
    if (b->depth == 0) {
        b->credit += b->received != 0 && b->credit < COMMANDS_WINDOW;
        return 0;
    }
    if (b->depth > CATCH_UP_DEPTH && b->credit > 0) {
        b->credit--;
        return 2;
    }
    return 1;
}
