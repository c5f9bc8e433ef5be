/* A session's paths: open one, greet, take Attached and move to it; and open another after silence. */
#include "client/session.h"

#include <stdlib.h>

#define SILENCE SECOND
#define DIAL_PATIENCE (3 * SECOND)
#define DIAL_PAUSE (250 * MILLISECOND) /* between attempts that fail at once */
#define REDIRECT_PATIENCE (5 * SECOND)
#define LEAVE_PATIENCE (3 * SECOND)
#define AWAY_PATIENCE (3 * SECOND) /* for the relay to hear of it */

static void close_path(client_session *s, client_path *path, bool hang_up) {
    if (path->connection) {
        s->transport->close(s->transport, path->connection, hang_up);
    }
    *path = (client_path){.opened_at = path->opened_at};
}

/* Says nothing to the relay. */
static void forget(client_session *s, client_path *path) { close_path(s, path, false); }

static void open_path(client_session *s, client_path *path, const destination *to, uint64_t now) {
    forget(s, path);
    *path = (client_path){.connection = s->transport->open(s->transport, to), .opened_at = now};
}

throng_result session_new(transport *t, const hello_packet *hello, uint64_t timeout, client_session **out) {
    client_session *s = calloc(1, sizeof *s);
    if (!s) {
        return THRONG_ERR_MEMORY;
    }
    *s = (client_session){.transport = t, .opening = hello->purpose, .capabilities = hello->capabilities, .timeout = timeout};
    wire_write_rest(&s->ticket, hello->ticket);
    wire_write_rest(&s->token, hello->token);
    wire_write_rest(&s->data, hello->data);
    bool copied = !s->ticket.failed && !s->token.failed && !s->data.failed;
    if (!copied || !t->random(t, s->secret, SECRET_SIZE)) {
        session_free(s);
        return copied ? THRONG_ERR_SYSTEM : THRONG_ERR_MEMORY;
    }
    *out = s;
    return THRONG_OK;
}

void session_start(client_session *s, const destination *welcome, uint64_t now) {
    s->started = true;
    s->welcome = *welcome;
    s->heard_at = now;
    open_path(s, &s->dial, welcome, now);
}

void session_end(client_session *s, throng_reason reason) {
    if (!s->ended) {
        s->ended = true;
        s->reason = reason;
    }
    close_path(s, &s->current, true);
    close_path(s, &s->dial, true);
    close_path(s, &s->redirect, true);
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
    wire_writer_free(&s->inputs);
    wire_writer_free(&s->ticket);
    wire_writer_free(&s->token);
    wire_writer_free(&s->data);
    free(s);
}

static void greet(client_session *s, client_path *path) {
    hello_packet hello = {.purpose = PURPOSE_RESUME, .attempt = ++s->attempts, .secret = s->secret, .capabilities = s->capabilities};
    if (path == &s->redirect) {
        hello.purpose = PURPOSE_REDIRECT;
        hello.ticket = wire_bytes(s->redirect_ticket, TICKET_SIZE);
    } else if (!s->attached) {
        hello.purpose = s->opening;
        hello.ticket = wire_bytes(s->ticket.data, s->ticket.size);
        hello.token = wire_bytes(s->token.data, s->token.size);
        hello.data = wire_bytes(s->data.data, s->data.size);
    }
    wire_writer bytes = {0};
    records_write_hello(&bytes, &hello);
    if (bytes.failed) {
        forget(s, path);
    } else {
        s->transport->send(s->transport, path->connection, wire_bytes(bytes.data, bytes.size), SEND_RELIABLE);
        path->attempt = hello.attempt;
    }
    wire_writer_free(&bytes);
}

static void look_for_welcome(client_session *s, const packet *p, uint64_t now) {
    record_cursor cursor = records_open(p->data, p->size);
    for (record r; !s->welcomed_at && records_next(&cursor, &r);) {
        if (r.kind == RECORD_WELCOME) {
            s->welcomed_at = now;
        }
    }
}

static void take_on_current(client_session *s, packet *p, uint64_t now) {
    if (p->size > 0 && p->data[0] == PACKET_STREAM) {
        if (s->current.next_in++ != s->received) {
            free(p); /* an earlier path brought it */
            return;
        }
        s->received++;
        if (s->held) {
            look_for_welcome(s, p, now);
        }
    }
    packets_push(&s->inbox, p);
}

static void drain_current(client_session *s, uint64_t now) {
    while (s->current.connection && s->current.connection->packets.first) {
        take_on_current(s, packets_pop(&s->current.connection->packets), now);
    }
}

static void move_to(client_session *s, client_path *path, const attached_packet *attached, uint64_t now) {
    drain_current(s, now); /* the relay will not send again what ENet has acknowledged there */
    if (wire_tick_newer(attached->from, s->received) || wire_tick_newer(s->confirmed, attached->received)) {
        session_end(s, THRONG_REASON_PROTOCOL_ERROR);
        return;
    }
    forget(s, &s->current);
    s->current = *path;
    s->current.next_in = attached->from;
    *path = (client_path){0};
    /* The relay has forgotten every connection with an earlier Hello. */
    if (s->dial.attempt < s->current.attempt) {
        forget(s, &s->dial);
    }
    if (s->redirect.attempt != 0 && s->redirect.attempt < s->current.attempt) {
        forget(s, &s->redirect);
    }
    s->in_use = s->current.connection->remote;
    s->redirected = path == &s->redirect;
    if (path == &s->dial) {
        s->resumes += s->attached;
        endpoint_note_working(&s->welcome.at, &s->in_use);
    }
    s->attached = true;
    s->shared = s->capabilities & attached->capabilities;
    s->interrupted = false;
    s->heard_at = now;
    outbox_confirm(s, attached->received);
    outbox_resend(s);
}

static void take_on_attempt(client_session *s, client_path *path, packet *p, uint64_t now) {
    attached_packet attached;
    bool overtook = p->size > 0 && p->data[0] != PACKET_ATTACHED;
    bool valid = records_read_attached(p->data, p->size, &attached);
    free(p);
    if (valid && attached.version == WIRE_VERSION) {
        move_to(s, path, &attached, now);
    } else if (!overtook && path == &s->redirect) {
        forget(s, path);
    } else if (!overtook) {
        session_end(s, valid ? THRONG_REASON_VERSION : THRONG_REASON_PROTOCOL_ERROR);
    }
}

static void take_disconnect(client_session *s, client_path *path) {
    const connection *c = path->connection;
    throng_reason reason = (throng_reason)(c->code & 0xffffu);
    bool overtaken = path == &s->dial && path->attempt != 0 && path->attempt != s->attempts; /* so only this Hello is refused */
    bool decides = path != &s->redirect && !overtaken && (c->code & 0xffff0000u) == WIRE_REASON_CODE, left = path->leaving;
    /* A name may stand for several relays, of which only one has the session. */
    if (decides && path == &s->dial && reason == THRONG_REASON_SESSION_UNKNOWN && c->has_siblings) {
        endpoint_avoid(&s->welcome.at, &c->remote);
        decides = false;
    }
    forget(s, path);
    if (decides || left) {
        session_end(s, decides ? reason : THRONG_REASON_LEFT);
    }
}

static void service_attempt(client_session *s, client_path *path, uint64_t now) {
    if (path_is(path, CONNECTION_OPEN) && path->attempt == 0) {
        greet(s, path);
    }
    while (path->connection && path->connection->packets.first) {
        take_on_attempt(s, path, packets_pop(&path->connection->packets), now);
    }
    if (path_is(path, CONNECTION_CLOSED)) {
        take_disconnect(s, path);
    }
}

static bool may_leave_now(const client_session *s) {
    return s->leave_by && path_is(&s->current, CONNECTION_OPEN) && s->redirect.attempt == 0;
}

/* While the inbox is full, packets stay with the connection, which soon stops acknowledging more. */
static void service_current(client_session *s, uint64_t now) {
    connection *c = s->current.connection;
    if (!c) {
        return;
    }
    if (may_leave_now(s)) {
        s->transport->leave(s->transport, c);
        s->current.leaving = true;
    }
    if (c->heard) {
        c->heard = false;
        s->heard_at = now;
        if (s->dial.attempt == 0) {
            forget(s, &s->dial);
        }
    }
    if (!packets_full(&s->inbox) || c->state == CONNECTION_CLOSED) {
        drain_current(s, now);
    }
    if (c->state == CONNECTION_CLOSED) {
        take_disconnect(s, &s->current);
    }
}

/* When the session wants a new connection. */
static uint64_t resume_at(const client_session *s) {
    if (path_is(&s->current, CONNECTION_DELIVERED)) {
        return NEVER; /* the relay may have ended the session, and would refuse */
    }
    return s->current.connection ? s->heard_at + SILENCE + s->current.connection->rtt : 0;
}

static uint64_t dial_ends_at(const client_session *s) {
    const connection *c = s->dial.connection;
    return c ? time_max(s->dial.opened_at, c->tried_at) + DIAL_PATIENCE : s->dial.opened_at + DIAL_PAUSE;
}

/* A tunnel's refusal could be forged, so it counts only when the attempt has run out. */
static throng_reason refusal(const client_session *s) { return !s->attached && s->dial.connection ? s->dial.connection->refusal : 0; }

static uint64_t time_away(const client_session *s) { return s->leave_by ? 0 : s->away_allowed; }
static uint64_t give_up_at(const client_session *s) { return s->heard_at + s->timeout + time_away(s); }

static throng_reason reason_for_silence(const client_session *s) {
    if (!s->attached) {
        return THRONG_REASON_UNREACHABLE;
    }
    return time_away(s) > 0 ? THRONG_REASON_AWAY : THRONG_REASON_TIMEOUT;
}

static void drop_current(client_session *s, uint64_t now) {
    drain_current(s, now);
    forget(s, &s->current);
}

/* Keeps the connection only until the relay has heard that the player is away. */
static void stay_away(client_session *s, uint64_t now) {
    forget(s, &s->dial);
    forget(s, &s->redirect);
    if (s->current.connection && (s->current.connection->drained || now >= s->away_at + AWAY_PATIENCE)) {
        drop_current(s, now);
    }
}

static void run_timers(client_session *s, uint64_t now) {
    bool timed_out = now >= give_up_at(s);
    if (s->leave_by && now >= s->leave_by) {
        bool delivered = path_is(&s->current, CONNECTION_DELIVERED) || s->unconfirmed.count == 0;
        session_end(s, delivered ? THRONG_REASON_LEFT : THRONG_REASON_TIMEOUT);
        return;
    }
    if (refusal(s) != 0 && (timed_out || now >= dial_ends_at(s))) {
        session_end(s, refusal(s));
        return;
    }
    if (timed_out) {
        session_end(s, reason_for_silence(s));
        return;
    }
    if (s->away_at) {
        stay_away(s, now);
        return;
    }
    if (s->redirect.connection && now >= s->redirect.opened_at + REDIRECT_PATIENCE) {
        forget(s, &s->redirect);
    }
    bool wanted = now >= resume_at(s);
    s->interrupted = wanted && s->attached;
    if (now < dial_ends_at(s)) {
        return;
    }
    forget(s, &s->dial);
    if (wanted) {
        open_path(s, &s->dial, &s->welcome, now);
    }
}

void session_service(client_session *s, uint64_t now) {
    if (s->ended || !s->started) {
        return;
    }
    outbox_seal(s);
    service_current(s, now);
    if (s->dial.connection) {
        s->fault = s->dial.connection->fault;
    }
    service_attempt(s, &s->redirect, now);
    service_attempt(s, &s->dial, now);
    service_current(s, now); /* it may be a new one */
    if (!s->ended) {
        run_timers(s, now);
    }
}

uint64_t session_deadline(const client_session *s) {
    if (s->ended || !s->started) {
        return NEVER;
    }
    const connection *c = s->current.connection;
    bool unread = c && c->packets.first && !packets_full(&s->inbox);
    bool closed = path_is(&s->current, CONNECTION_CLOSED) || path_is(&s->dial, CONNECTION_CLOSED) || path_is(&s->redirect, CONNECTION_CLOSED);
    if (unread || closed || may_leave_now(s)) {
        return 0;
    }
    if (s->away_at) {
        return time_min(give_up_at(s), c ? s->away_at + AWAY_PATIENCE : NEVER);
    }
    uint64_t at = time_min(give_up_at(s), s->dial.connection ? dial_ends_at(s) : time_max(resume_at(s), dial_ends_at(s)));
    at = time_min(at, s->redirect.connection ? s->redirect.opened_at + REDIRECT_PATIENCE : NEVER);
    return time_min(at, s->leave_by ? s->leave_by : NEVER);
}

void session_redirect(client_session *s, const destination *to, throng_bytes ticket, uint64_t now) {
    memcpy(s->redirect_ticket, ticket.data, TICKET_SIZE);
    open_path(s, &s->redirect, to, now);
}

void session_come_back(client_session *s, uint64_t now) {
    s->heard_at = now < give_up_at(s) ? now : s->heard_at;
    s->away_at = 0;
    drop_current(s, now);
}

void session_leave(client_session *s, uint64_t now) {
    outbox_seal(s);
    if (!s->attached) {
        session_end(s, THRONG_REASON_LEFT);
    }
    if (s->redirect.attempt == 0) {
        forget(s, &s->redirect);
    }
    if (!s->leave_by) {
        s->leave_by = now + LEAVE_PATIENCE;
    }
}
