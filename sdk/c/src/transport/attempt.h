/* An ENet connection to one address, through a tunnel if it is sealed. No I/O. */
#ifndef THRONG_TRANSPORT_ATTEMPT_H
#define THRONG_TRANSPORT_ATTEMPT_H

#include "client/transport.h"
#include "net/socket.h"
#include "peer/peer.h"
#include "seal/tunnel.h"

typedef struct attempt {
    struct attempt *next;
    ip_address remote;
    socket_handle socket; /* its own, so that a new connection has a new source port; none with the game's socket */
    peer peer;
    bool sealed;
    tunnel tunnel;
} attempt;

/* The id tells it from the others on the game's socket. Returns NULL without memory or random bytes. */
attempt *attempt_new(const destination *to, uint16_t id, size_t mtu);
void attempt_free(attempt *a);

/* Takes a datagram from the attempt's address. */
void attempt_receive(attempt *a, throng_bytes bytes, uint64_t now, connection *into);

/* Returns the size, or 0 if there is none. */
size_t attempt_next_datagram(attempt *a, uint64_t now, uint8_t out[PEER_MAX_MTU]);
uint64_t attempt_deadline(const attempt *a);

#endif
