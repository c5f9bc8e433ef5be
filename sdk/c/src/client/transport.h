/* All that the player's state machine knows of the outside: connections that carry whole packets, the time, and
 * random bytes. transport/udp.c is the real one, and a test supplies its own. */
#ifndef THRONG_CLIENT_TRANSPORT_H
#define THRONG_CLIENT_TRANSPORT_H

#include "client/records.h"
#include "net/address.h"
#include "wire/packets.h"
#include "wire/times.h"

/* A relay: where it is, and the key under which to seal. */
typedef struct destination {
    endpoint at;
    bool sealed;
    uint8_t key[RELAY_KEY_SIZE];
} destination;

typedef enum connection_state {
    CONNECTION_OPENING,
    CONNECTION_OPEN,
    CONNECTION_LEAVING,   /* it is delivering what is queued */
    CONNECTION_DELIVERED, /* that has arrived */
    CONNECTION_CLOSED
} connection_state;

/* The transport writes it, and the session reads it. */
typedef struct connection {
    connection_state state;
    uint32_t code;        /* once closed: an ENet disconnect code, or 0 */
    packet_queue packets; /* for the session to take */
    bool heard;           /* for the session to clear */
    bool drained;         /* all that was sent has been acknowledged */
    uint64_t rtt;

    uint64_t tried_at; /* when it last started on one of its host's addresses */
    ip_address remote; /* once open */
    bool has_siblings; /* the name still has its known address, and this is another */

    /* What may explain one that does not open: static text or NULL, and a refusal, which anyone could forge, or 0. */
    const char *fault;
    throng_reason refusal;
} connection;

typedef struct transport transport;

struct transport {
    uint64_t (*now)(transport *t); /* never 0, and never going back */
    bool (*random)(transport *t, void *out, size_t size);

    /* Returns NULL without memory. */
    connection *(*open)(transport *t, const destination *to);

    /* Queues a copy. If it cannot, the connection closes. */
    void (*send)(transport *t, connection *c, throng_bytes bytes, send_mode mode);

    /* Delivers what is queued, and then disconnects. */
    void (*leave)(transport *t, connection *c);

    /* Frees it. To hang up is to send what is queued and one DISCONNECT; otherwise the relay hears nothing. */
    void (*close)(transport *t, connection *c, bool hang_up);

    /* These act on all connections. Only the last blocks, until something may have come or is due. */
    void (*receive)(transport *t);
    void (*flush)(transport *t);
    void (*wait)(transport *t, uint64_t until);

    void (*free)(transport *t);
};

#endif
