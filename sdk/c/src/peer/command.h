/* ENet 1.3 on the wire. Numbers are big-endian.
 *
 *     datagram   timed:1b compressed:1b session:2b peer:12b | [sent time:2] | commands | [zeros]
 *     command    acknowledge:1b unsequenced:1b -:2b kind:4b | channel:1 | reliable sequence:2 | body
 *
 *     ACK                   sequence:2 | sent time:2
 *     CONNECT               a VERIFY's body | data:4
 *     VERIFY                peer:2 | session down:1 | session up:1 | mtu:4 | window:4 | channels:4 | bandwidths:8 |
 *                           throttle:12 | connect id:4
 *     DISCONNECT            code:4
 *     RELIABLE              length:2 | payload
 *     UNRELIABLE            unreliable sequence:2 | length:2 | payload
 *     UNSEQUENCED           group:2 | length:2 | payload
 *     both FRAGMENTs        first sequence:2 | length:2 | count:4 | index:4 | total:4 | offset:4 | payload */
#ifndef THRONG_PEER_COMMAND_H
#define THRONG_PEER_COMMAND_H

#include "wire/packets.h"
#include "wire/times.h"

enum {
    PEER_MIN_MTU = 576,
    PEER_MAX_MTU = 4096,
    PEER_MAX_PACKET = 4 << 20,
    PEER_WINDOW = 64 << 10,
    PEER_NO_ID = 0xfff,

    HEADER_SIZE = 4, /* with the sent time */
    HEADER_TIMED = 0x8000,
    HEADER_COMPRESSED = 0x4000,
    HEADER_SESSION_SHIFT = 12,

    COMMAND_ACKNOWLEDGE = 0x80,
    COMMAND_UNORDERED = 0x40,
    CONTROL_CHANNEL = 0xff
};

typedef enum command_kind {
    COMMAND_PADDING,
    COMMAND_ACK,
    COMMAND_CONNECT,
    COMMAND_VERIFY,
    COMMAND_DISCONNECT,
    COMMAND_PING,
    COMMAND_RELIABLE,
    COMMAND_UNRELIABLE,
    COMMAND_FRAGMENT,
    COMMAND_UNSEQUENCED,
    COMMAND_BANDWIDTH,
    COMMAND_THROTTLE,
    COMMAND_UNRELIABLE_FRAGMENT
} command_kind;

static inline uint16_t load16(const uint8_t *at) { return (uint16_t)(at[0] << 8 | at[1]); }
static inline uint32_t load32(const uint8_t *at) { return (uint32_t)load16(at) << 16 | load16(at + 2); }

static inline uint8_t *store16(uint8_t *at, size_t value) {
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
    return at + 2;
}

static inline uint8_t *store32(uint8_t *at, size_t value) { return store16(store16(at, value >> 16), value); }

static inline uint8_t *store_command(uint8_t *at, unsigned kind_and_flags, uint8_t channel, uint16_t sequence) {
    at[0] = (uint8_t)kind_and_flags;
    at[1] = channel;
    return store16(at + 2, sequence);
}

/* The size without the payload, or 0 for a kind that there is not. */
static inline size_t command_fixed_size(command_kind kind) {
    static const uint8_t sizes[16] = {0, 8, 48, 44, 8, 4, 6, 8, 24, 8, 12, 16, 24};
    return sizes[kind];
}

static inline command_kind command_kind_of(const uint8_t *command) { return (command_kind)(command[0] & 0x0f); }
static inline bool command_wants_ack(const uint8_t *command) { return (command[0] & COMMAND_ACKNOWLEDGE) != 0; }
static inline uint16_t command_sequence(const uint8_t *command) { return load16(command + 2); }

static inline bool command_has_payload(command_kind kind) {
    return (kind >= COMMAND_RELIABLE && kind <= COMMAND_UNSEQUENCED) || kind == COMMAND_UNRELIABLE_FRAGMENT;
}

static inline throng_bytes command_payload(const uint8_t *command) {
    command_kind kind = command_kind_of(command);
    size_t size = command_has_payload(kind) ? load16(command + (kind == COMMAND_RELIABLE ? 4 : 6)) : 0;
    return wire_bytes(command + command_fixed_size(kind), size);
}

/* A time as a header carries it. */
static inline uint16_t header_time(uint64_t now) { return (uint16_t)(now / MILLISECOND); }

/* The commands of a datagram that is being filled. */
typedef struct datagram {
    uint8_t *commands;
    size_t size, room;
    size_t overhead; /* that sealing will add */
    bool timed; /* one of them wants an acknowledgement */
} datagram;

/* Returns false if it does not fit. */
static inline bool datagram_add(datagram *d, const uint8_t *command, size_t size) {
    if (d->size + size > d->room) {
        return false;
    }
    memcpy(d->commands + d->size, command, size);
    d->size += size;
    d->timed = d->timed || command_wants_ack(command);
    return true;
}

#endif
