/* The client's end of an ENet connection with one channel. It has no socket and no clock: give it datagrams with
 * peer_receive, and by peer_deadline take datagrams from peer_next_datagram until there are none.
 *
 * It never gives up on silence, which is the session's to judge. */
#ifndef THRONG_PEER_PEER_H
#define THRONG_PEER_PEER_H

#include "peer/probe.h"
#include "peer/receiver.h"
#include "peer/sender.h"

typedef enum peer_state {
    PEER_CONNECTING,
    PEER_CONNECTED,
    PEER_LEAVING,       /* it delivers what is queued */
    PEER_DISCONNECTING, /* that has arrived, and DISCONNECT is under way */
    PEER_DISCONNECTED,  /* by either end, with `code` */
    PEER_BROKEN,        /* by a packet that is malformed or past PEER_MAX_PACKET, or for want of memory */
    PEER_TOO_WIDE       /* the path carries only `probe.passed`. Commands cannot be cut again, so connect anew */
} peer_state;

typedef struct peer {
    peer_state state;
    uint32_t code;
    uint64_t now;

    uint32_t connect_id, connects;
    uint64_t connect_at, proved_at;
    uint16_t in_address, out_address; /* as in a header: session and peer id */
    uint8_t verify_ack[8];            /* repeated until the server shows that it has it */
    bool unproven, owes_farewell;

    size_t agreed_mtu, mtu; /* the second is the least until a probe has passed */
    size_t overhead;        /* that sealing adds to each datagram, and the MTU includes */
    prober probe;
    uint64_t probed_at;
    uint32_t resends_when_probed;

    wire_writer acks;
    sender out;
    receiver in;
} peer;

/* `id` is below PEER_NO_ID, and tells this connection from others on its socket. `connect_id` is random. */
void peer_dial(peer *p, uint16_t id, uint32_t connect_id, size_t mtu, size_t overhead);
void peer_free(peer *p);

/* Adds the packets that a datagram completes to `out`. Returns whether it was one of this connection. */
bool peer_receive(peer *p, throng_bytes bytes, uint64_t now, packet_queue *out);

/* Does nothing unless it is PEER_CONNECTED. */
void peer_send(peer *p, throng_bytes bytes, send_mode mode);

/* Returns the size, or 0 if there is none. */
size_t peer_next_datagram(peer *p, uint64_t now, uint8_t out[PEER_MAX_MTU]);
uint64_t peer_deadline(const peer *p);

/* Delivers what is queued, and then disconnects. */
void peer_leave(peer *p);

/* Disconnects at once. The next datagram says so, and is not repeated. */
void peer_hang_up(peer *p);

static inline bool peer_closed(const peer *p) { return p->state >= PEER_DISCONNECTED; }

#endif
