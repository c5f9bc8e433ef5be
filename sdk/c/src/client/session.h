/* A session with one relay: it outlives its connections, and counts the Stream packets both ways. */
#ifndef THRONG_CLIENT_SESSION_H
#define THRONG_CLIENT_SESSION_H

#include "client/records.h"
#include "client/transport.h"

/* A connection, and the session's progress on it. Zeroed, it is closed. */
typedef struct client_path {
    connection *connection;
    uint64_t opened_at;
    uint32_t attempt; /* of its Hello, or 0 before that */
    bool leaving;     /* it has been asked to */
    uint32_t next_in; /* the number of the next Stream packet that it will bring */
} client_path;

typedef struct client_session {
    /* Fixed at birth. */
    transport *transport;
    uint8_t secret[SECRET_SIZE];
    hello_purpose opening; /* join or portal */
    uint32_t capabilities;
    wire_writer ticket, token, data;

    destination welcome;
    client_path current;  /* where the session lives, since its Attached */
    client_path dial;     /* an attempt at the welcome port */
    client_path redirect; /* an attempt at the player's own port */
    uint8_t redirect_ticket[TICKET_SIZE];
    ip_address in_use;
    uint32_t shared; /* the capabilities that the relay has too */
    uint32_t attempts, resumes;
    uint64_t heard_at, timeout;
    uint64_t away_allowed;
    uint64_t away_at;       /* 0 unless the game has said that it is away */
    uint64_t leave_by;      /* 0 unless it is leaving */
    bool started, attached; /* ever */
    bool redirected, interrupted;

    packet_queue inbox;
    uint32_t received;
    /* A portal's session is read only once it takes over, but these must be known before. */
    bool held;
    uint64_t welcomed_at;

    wire_writer open; /* the packet that is being filled */
    packet_queue unconfirmed;
    uint32_t confirmed;
    wire_writer inputs; /* a Loose packet, as an Inputs one */
    uint32_t inputs_sent;

    bool ended; /* what is in the inbox still counts */
    throng_reason reason;
    const char *fault; /* of the latest dial, or NULL */
} client_session;

/* The hello's attempt and secret do not count. */
throng_result session_new(transport *t, const hello_packet *hello, uint64_t timeout, client_session **out);
void session_start(client_session *s, const destination *welcome, uint64_t now);
void session_free(client_session *s);

/* Takes what the transport has received, up to a bound, and runs the time-outs. */
void session_service(client_session *s, uint64_t now);

/* When session_service next has work, if nothing arrives. */
uint64_t session_deadline(const client_session *s);

void session_redirect(client_session *s, const destination *to, throng_bytes ticket, uint64_t now);
void session_come_back(client_session *s, uint64_t now);
void session_leave(client_session *s, uint64_t now);

/* The first reason stays. */
void session_end(client_session *s, throng_reason reason);

static inline bool path_is(const client_path *path, connection_state state) { return path->connection && path->connection->state == state; }

/* Returns the open packet, with room for a record of at most `size` bytes, or NULL without memory. */
wire_writer *outbox_reserve(client_session *s, bool reliable, size_t size);

/* Hands the open packet to the transport. */
void outbox_seal(client_session *s);

/* Sends a whole packet at once, if it can. */
void outbox_send_unsequenced(client_session *s, const wire_writer *packet);

size_t outbox_backlog(const client_session *s);

/* Frees what the relay has. A count above what was sent ends the session. */
void outbox_confirm(client_session *s, uint32_t received);

/* Sends all that is unconfirmed on a new current path. */
void outbox_resend(client_session *s);

#endif
