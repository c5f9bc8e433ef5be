#include "peer/receiver.h"

#include <stdlib.h>

/* Unreliable commands may fill only half, so that they never keep out reliable ones. */
enum { MAX_EARLY_COMMANDS = 4096, MAX_EARLY_BYTES = 4 << 20, MAX_AHEAD = 0x7fff };

typedef struct fragment {
    uint32_t count, index, total, offset;
    throng_bytes payload;
} fragment;

static bool read_fragment(const uint8_t *command, fragment *f) {
    *f = (fragment){load32(command + 8), load32(command + 12), load32(command + 16), load32(command + 20), command_payload(command)};
    return f->total <= PEER_MAX_PACKET && f->index < f->count && f->count <= f->total && f->payload.size > 0 && f->offset < f->total &&
           f->payload.size <= f->total - f->offset;
}

/* Returns whether it was set before. */
static bool set_bit(uint8_t *bits, size_t index) {
    bool was = (bits[index / 8] >> index % 8 & 1) != 0;
    bits[index / 8] |= (uint8_t)(1 << index % 8);
    return was;
}

static bool is_new_group(receiver *r, uint16_t group) {
    uint16_t ahead = (uint16_t)(group - r->newest_group);
    if (ahead > MAX_AHEAD) {
        return (uint16_t)-ahead < RECEIVER_GROUPS && !set_bit(r->groups_seen, group % RECEIVER_GROUPS);
    }
    for (unsigned i = 1; i <= ahead && i <= RECEIVER_GROUPS; i++) {
        unsigned index = (r->newest_group + i) % RECEIVER_GROUPS;
        r->groups_seen[index / 8] &= (uint8_t)~(1u << index % 8);
    }
    r->newest_group = group;
    return !set_bit(r->groups_seen, group % RECEIVER_GROUPS);
}

static void drop_partial(partial_packet *p) {
    free(p->bytes);
    p->bytes = NULL;
}

static void drop_partials(receiver *r) {
    for (size_t i = 0; i < RECEIVER_PARTIALS; i++) {
        drop_partial(&r->partials[i]);
    }
}

/* Returns the packet once it is whole. */
static partial_packet *collect(receiver *r, const uint8_t *command, uint16_t number) {
    partial_packet *p = &r->partials[number % RECEIVER_PARTIALS];
    fragment f;
    if (!read_fragment(command, &f) || (p->bytes && p->unreliable_sequence > number)) {
        return NULL;
    }
    if (!p->bytes || p->unreliable_sequence < number) {
        drop_partial(p);
        *p = (partial_packet){calloc(1, f.total + f.count / 8 + 1), f.total, f.count, f.count, number};
    }
    if (!p->bytes || p->total != f.total || p->count != f.count || set_bit(p->bytes + p->total, f.index)) {
        return NULL;
    }
    memcpy(p->bytes + f.offset, f.payload.data, f.payload.size);
    return --p->missing == 0 ? p : NULL;
}

static void take_unreliable(receiver *r, const uint8_t *command, packet_queue *out) {
    uint16_t number = load16(command + 4);
    if (number <= r->unreliable_sequence) {
        return;
    }
    if (command_kind_of(command) == COMMAND_UNRELIABLE) {
        r->unreliable_sequence = number;
        (void)packets_push_copy(out, command_payload(command));
        return;
    }
    partial_packet *whole = collect(r, command, number);
    if (whole) {
        r->unreliable_sequence = number;
        (void)packets_push_copy(out, wire_bytes(whole->bytes, whole->total));
        drop_partial(whole);
    }
}

/* Reliable fragments are taken in order, so memory is spent only on bytes that have come. */
static bool assemble(receiver *r, const uint8_t *command, packet_queue *out) {
    fragment f;
    if (!read_fragment(command, &f) || f.offset != r->assembly.size || (f.offset > 0 && f.total != r->assembly_total)) {
        return false;
    }
    r->assembly_total = f.total;
    wire_write_rest(&r->assembly, f.payload);
    if (r->assembly.size < f.total) {
        return !r->assembly.failed;
    }
    bool kept = packets_push_copy(out, wire_bytes(r->assembly.data, r->assembly.size));
    wire_writer_free(&r->assembly);
    return kept;
}

static bool is_reliable(const uint8_t *command) {
    return command_kind_of(command) == COMMAND_RELIABLE || command_kind_of(command) == COMMAND_FRAGMENT;
}

/* Takes a command whose turn has come. */
static bool take_in_turn(receiver *r, const uint8_t *command, packet_queue *out) {
    if (!is_reliable(command)) {
        take_unreliable(r, command, out);
        return true;
    }
    r->sequence++;
    r->unreliable_sequence = 0;
    drop_partials(r);
    if (command_kind_of(command) == COMMAND_FRAGMENT) {
        return assemble(r, command, out);
    }
    return r->assembly.size == 0 && packets_push_copy(out, command_payload(command));
}

static uint16_t ahead_of(const receiver *r, const uint8_t *command) { return (uint16_t)(command_sequence(command) - r->sequence); }

static bool is_due(const receiver *r, const uint8_t *command) { return ahead_of(r, command) == (is_reliable(command) ? 1 : 0); }

/* A reliable command comes before the unreliable ones that bear its number. */
static uint64_t turn_of(const receiver *r, const uint8_t *command) {
    return (uint64_t)ahead_of(r, command) << 17 | (is_reliable(command) ? 0 : 0x10000u | load16(command + 4));
}

static receipt hold(receiver *r, throng_bytes command) {
    packet_queue *early = &r->early;
    uint64_t turn = turn_of(r, command.data);
    packet **link = early->first && turn > turn_of(r, early->last->data) ? &early->last->next : &early->first;
    for (; *link && turn_of(r, (*link)->data) <= turn; link = &(*link)->next) {
        if (turn_of(r, (*link)->data) == turn && command_kind_of(command.data) != COMMAND_UNRELIABLE_FRAGMENT) {
            return RECEIPT_TAKEN;
        }
    }
    unsigned share = is_reliable(command.data) ? 1 : 2;
    packet *p = early->count < MAX_EARLY_COMMANDS / share && early->bytes < MAX_EARLY_BYTES / share ? packet_new(command) : NULL;
    if (!p) {
        return RECEIPT_REFUSED;
    }
    p->next = *link;
    *link = p;
    early->last = p->next ? early->last : p;
    early->bytes += p->size;
    early->count++;
    return RECEIPT_TAKEN;
}

receipt receiver_take(receiver *r, throng_bytes command, packet_queue *out) {
    if (packets_full(out)) {
        return RECEIPT_REFUSED;
    }
    if (command_kind_of(command.data) == COMMAND_UNSEQUENCED) {
        if (is_new_group(r, load16(command.data + 4))) {
            (void)packets_push_copy(out, command_payload(command.data));
        }
        return RECEIPT_TAKEN;
    }
    if (!is_due(r, command.data)) {
        uint16_t ahead = ahead_of(r, command.data);
        return ahead == 0 || ahead > MAX_AHEAD ? RECEIPT_TAKEN : hold(r, command);
    }
    bool sound = take_in_turn(r, command.data, out);
    while (sound && r->early.first && is_due(r, r->early.first->data)) {
        packet *next = packets_pop(&r->early);
        sound = take_in_turn(r, next->data, out);
        free(next);
    }
    return sound ? RECEIPT_TAKEN : RECEIPT_BROKEN;
}

void receiver_free(receiver *r) {
    packets_clear(&r->early);
    wire_writer_free(&r->assembly);
    drop_partials(r);
}
