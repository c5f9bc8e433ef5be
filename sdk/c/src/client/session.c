/* A session's paths: open one, greet, take Attached and move to it; and open another after silence. */
#include "client/session.h"

#include <stdlib.h>

#include "wire/system.h"

#define SILENCE SECOND
#define DIAL_PATIENCE (3 * SECOND)
#define DIAL_PAUSE (250 * MILLISECOND) /* between attempts that fail at once */
#define REDIRECT_PATIENCE (5 * SECOND)
#define LEAVE_PATIENCE (3 * SECOND)

/* With this much unread, the socket is left alone, and the relay's own bounds apply. */
enum { INBOX_BYTES = 8 << 20, INBOX_PACKETS = 16384, EVENTS_A_ROUND = 16384 };

throng_result session_new(const ENetAddress *welcome, const hello_packet *hello, uint64_t timeout, uint64_t now,
                          client_session **out) {
    client_session *s = calloc(1, sizeof *s);
    if (!s) {
        return THRONG_ERR_MEMORY;
    }
    *s = (client_session){.welcome = *welcome, .opening = hello->purpose, .timeout = timeout, .heard_at = now};
    wire_write_rest(&s->ticket, hello->ticket);
    wire_write_rest(&s->token, hello->token);
    wire_write_rest(&s->data, hello->data);
    bool copied = !s->ticket.failed && !s->token.failed && !s->data.failed;
    if (!copied || !system_random(s->secret, SECRET_SIZE) || !path_open(&s->dial, welcome, now)) {
        session_free(s);
        return copied ? THRONG_ERR_SYSTEM : THRONG_ERR_MEMORY;
    }
    *out = s;
    return THRONG_OK;
}

void session_end(client_session *s, throng_reason reason) {
    if (!s->ended) {
        s->ended = true;
        s->reason = reason;
    }
    path_hang_up(&s->current);
    path_hang_up(&s->dial);
    path_hang_up(&s->redirect);
}

void session_free(client_session *s) {
    if (!s) {
        return;
    }
    outbox_seal(s);
    session_end(s, THRONG_REASON_LEFT);
    packets_clear(&s->inbox);
    packets_clear(&s->unconfirmed);
    wire_writer_free(&s->open);
    wire_writer_free(&s->ticket);
    wire_writer_free(&s->token);
    wire_writer_free(&s->data);
    free(s);
}

static void greet(client_session *s, client_path *path) {
    hello_packet hello = {.purpose = PURPOSE_RESUME, .attempt = ++s->attempts, .secret = s->secret, .capabilities = PLAYER_DELTAS};
    if (path == &s->redirect) {
        hello.purpose = PURPOSE_REDIRECT;
        hello.ticket = wire_bytes(s->redirect_ticket, TICKET_SIZE);
    } else if (!s->attached) {
        hello.purpose = s->opening;
        hello.ticket = wire_bytes(s->ticket.data, s->ticket.size);
        hello.token = wire_bytes(s->token.data, s->token.size);
        hello.data = wire_bytes(s->data.data, s->data.size);
    }
    /* Only the latest Hello can win, so the other attempt's Attached would be a stale one. */
    path_forget(path == &s->redirect ? &s->dial : &s->redirect);

    wire_writer bytes = {0};
    records_write_hello(&bytes, &hello);
    path->greeted = path_send(path, &bytes, true);
    wire_writer_free(&bytes);
}

static void look_for_welcome(client_session *s, const ENetPacket *packet, uint64_t now) {
    record_cursor cursor = records_open(packet->data, packet->dataLength);
    for (record r; !s->welcomed_at && records_next(&cursor, &r);) {
        if (r.kind == RECORD_WELCOME) {
            s->welcomed_at = now;
        }
    }
}

static void take_on_current(client_session *s, ENetPacket *packet, uint64_t now) {
    if (packet->dataLength > 0 && packet->data[0] == PACKET_STREAM) {
        if (s->current.next_in++ != s->received) {
            enet_packet_destroy(packet); /* an earlier path brought it */
            return;
        }
        s->received++;
        if (s->held) {
            look_for_welcome(s, packet, now);
        }
    }
    packets_push(&s->inbox, packet);
}

/* The relay will not send again what ENet has acknowledged on the old path, so none of it may be left there. */
static void drain_current(client_session *s, uint64_t now) {
    for (ENetEvent event; s->current.host && enet_host_check_events(s->current.host, &event) > 0;) {
        if (event.type == ENET_EVENT_TYPE_RECEIVE) {
            take_on_current(s, event.packet, now);
        }
    }
}

static void move_to(client_session *s, client_path *path, const attached_packet *attached, uint64_t now) {
    drain_current(s, now);
    if (wire_tick_newer(attached->from, s->received) || wire_tick_newer(s->confirmed, attached->received)) {
        session_end(s, THRONG_REASON_PROTOCOL_ERROR);
        return;
    }
    path_forget(&s->current);
    s->current = *path;
    s->current.next_in = attached->from;
    *path = (client_path){0};
    s->in_use = s->current.peer->address;
    s->redirected = path == &s->redirect;
    if (s->attached && path == &s->dial) {
        s->resumes++;
    }
    s->attached = true;
    s->interrupted = false;
    s->heard_at = now;
    outbox_confirm(s, attached->received);
    outbox_resend(s);
}

static void take_on_attempt(client_session *s, client_path *path, ENetPacket *packet, uint64_t now) {
    attached_packet attached;
    bool overtook = packet->dataLength > 0 && (packet->data[0] == PACKET_DELTAS || packet->data[0] >= PACKET_STATES);
    bool valid = records_read_attached(packet->data, packet->dataLength, &attached);
    enet_packet_destroy(packet);
    if (valid && attached.version == WIRE_VERSION) {
        move_to(s, path, &attached, now);
    } else if (!overtook && path == &s->redirect) {
        path_forget(path);
    } else if (!overtook) {
        session_end(s, valid ? THRONG_REASON_VERSION : THRONG_REASON_PROTOCOL_ERROR);
    }
}

static void take_disconnect(client_session *s, client_path *path, uint32_t code) {
    bool has_reason = (code & 0xffff0000u) == WIRE_REASON_CODE;
    bool left = path == &s->current && s->leave_by != 0;
    bool decides = path != &s->redirect;
    enet_host_flush(path->host);
    path_forget(path);
    if (decides && has_reason) {
        session_end(s, (throng_reason)(code & 0xffffu));
    } else if (left) {
        session_end(s, THRONG_REASON_LEFT);
    }
}

static bool inbox_full(const client_session *s) { return s->inbox.bytes >= INBOX_BYTES || s->inbox.count >= INBOX_PACKETS; }

/* A socket error, such as a network that is down, is treated as silence. */
static void service_path(client_session *s, client_path *path, uint64_t now) {
    ENetEvent event;
    for (int i = 0; i < EVENTS_A_ROUND && path->host && !inbox_full(s) && enet_host_service(path->host, &event, 0) > 0; i++) {
        if (event.type == ENET_EVENT_TYPE_CONNECT) {
            greet(s, path);
        } else if (event.type == ENET_EVENT_TYPE_DISCONNECT) {
            take_disconnect(s, path, event.data);
        } else if (path == &s->current) {
            take_on_current(s, event.packet, now);
        } else {
            take_on_attempt(s, path, event.packet, now);
        }
    }
}

static void service_current(client_session *s, uint64_t now) {
    if (s->leave_by && s->current.host && s->current.peer->state == ENET_PEER_STATE_CONNECTED && !s->redirect.greeted) {
        enet_peer_disconnect_later(s->current.peer, 0);
    }
    service_path(s, &s->current, now);
    if (path_heard(&s->current)) {
        s->heard_at = now;
        if (!s->dial.greeted) {
            path_forget(&s->dial);
        }
    }
}

static void run_timers(client_session *s, uint64_t now) {
    uint64_t silence = now - s->heard_at;
    if (s->leave_by && now >= s->leave_by) {
        bool delivered = s->current.host && s->current.peer->state == ENET_PEER_STATE_DISCONNECTING;
        session_end(s, delivered || s->unconfirmed.count == 0 ? THRONG_REASON_LEFT : THRONG_REASON_TIMEOUT);
        return;
    }
    if (silence >= s->timeout) {
        session_end(s, s->attached ? THRONG_REASON_TIMEOUT : THRONG_REASON_UNREACHABLE);
        return;
    }
    if (s->redirect.host && now - s->redirect.opened_at >= REDIRECT_PATIENCE) {
        path_forget(&s->redirect);
    }
    bool wanted = !s->current.host || silence >= SILENCE + s->current.peer->roundTripTime * MILLISECOND;
    s->interrupted = wanted && s->attached;
    if (now - s->dial.opened_at < (s->dial.host ? DIAL_PATIENCE : DIAL_PAUSE)) {
        return;
    }
    path_forget(&s->dial);
    if (wanted) {
        (void)path_open(&s->dial, &s->welcome, now);
    }
}

void session_service(client_session *s, uint64_t now) {
    if (s->ended) {
        return;
    }
    outbox_seal(s);
    service_current(s, now);
    if (s->dial.host || s->redirect.host) {
        service_path(s, &s->dial, now);
        service_path(s, &s->redirect, now);
        service_current(s, now); /* it may be a new one */
    }
    if (!s->ended) {
        run_timers(s, now);
    }
}

void session_redirect(client_session *s, const ENetAddress *to, throng_bytes ticket, uint64_t now) {
    memcpy(s->redirect_ticket, ticket.data, TICKET_SIZE);
    (void)path_open(&s->redirect, to, now);
}

void session_leave(client_session *s, uint64_t now) {
    outbox_seal(s);
    if (!s->attached) {
        session_end(s, THRONG_REASON_LEFT);
    }
    if (!s->redirect.greeted) {
        path_forget(&s->redirect);
    }
    if (!s->leave_by) {
        s->leave_by = now + LEAVE_PATIENCE;
    }
}
