/* The sending half of a connection: it numbers commands, cuts packets into fragments, and repeats what is lost. */
#ifndef THRONG_PEER_SENDER_H
#define THRONG_PEER_SENDER_H

#include "peer/command.h"

typedef struct outgoing outgoing;

typedef struct outgoing_list {
    outgoing *first, *last;
    size_t bytes;
} outgoing_list;

/* Zeroed, it is ready. */
typedef struct sender {
    outgoing_list waiting;        /* never sent */
    outgoing_list unacknowledged; /* in the order of their first sending */
    size_t in_flight;             /* the bytes of those that are not taken for lost */
    size_t withheld;              /* how much of the window time-outs have closed */
    uint16_t sequence, unreliable_sequence, control_sequence, group;
    size_t unsequenced; /* how many wait; a full window does not hold them up */

    uint32_t firsts, resends; /* reliable transmissions; their sum gives each a serial */
    uint32_t newest_arrived;  /* a serial */
    uint64_t sent_at, acknowledged_at, shrunk_at;

    uint64_t rtt, deviation;
    bool measured;
} sender;

void sender_free(sender *s);

/* Fails without memory. An unreliable packet is dropped if much is waiting. */
bool sender_queue(sender *s, throng_bytes bytes, send_mode mode, size_t mtu);

/* Queues a PING, or a DISCONNECT with code 0. */
bool sender_queue_control(sender *s, command_kind kind);

/* Adds what is due and fits. */
void sender_fill(sender *s, datagram *d, uint64_t now);

/* Returns the kind of the command that was waiting for this acknowledgement, or COMMAND_PADDING. */
command_kind sender_take_ack(sender *s, const uint8_t *ack, uint64_t now);

void sender_measure(sender *s, uint64_t rtt);

/* How long an answer may take. */
uint64_t sender_timeout(const sender *s);

/* When sender_fill will have something. */
uint64_t sender_deadline(const sender *s);

static inline bool sender_idle(const sender *s) { return !s->waiting.first && !s->unacknowledged.first; }

#endif
