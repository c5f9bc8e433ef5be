#include <stdlib.h>

#include "client/state.h"

#define READY_PATIENCE SECOND

enum { DEFAULT_TIMEOUT_MS = 10000, MAX_BACKLOG = 8 << 20, RECORD_OVERHEAD = 1 + 3 * WIRE_MAX_VAR };

static throng_result set_up(throng_client *c, const throng_client_options *o) {
    hello_packet hello = {.purpose = PURPOSE_JOIN, .token = wire_string(o->token), .data = wire_bytes(o->data, o->data_size)};
    if (!o->data && o->data_size > 0) {
        return THRONG_ERR_INVALID;
    }
    if (hello.token.size > THRONG_MAX_TOKEN || hello.data.size > THRONG_MAX_DATA) {
        return THRONG_ERR_TOO_LARGE;
    }
    c->timeout = (o->timeout_ms ? o->timeout_ms : DEFAULT_TIMEOUT_MS) * MILLISECOND;
    c->backlog = MAX_BACKLOG;
    c->hold_ready = o->hold_ready != 0;
    c->no_redirect = o->no_redirect != 0;
    hello.capabilities = PLAYER_DELTAS | PLAYER_TIME | PLAYER_INPUTS | PLAYER_AWAY | (c->no_redirect ? PLAYER_NO_REDIRECT : 0);
    return session_new(c->transport, &hello, c->timeout, &c->session);
}

throng_result client_new(transport *t, const throng_client_options *options, throng_client **out) {
    throng_client *c = calloc(1, sizeof *c);
    if (!c) {
        t->free(t);
        return THRONG_ERR_MEMORY;
    }
    c->transport = t;
    throng_result result = set_up(c, options ? options : &(throng_client_options){0});
    if (result == THRONG_OK) {
        *out = c;
    } else {
        throng_client_close(c);
    }
    return result;
}

throng_result throng_client_connect(throng_client *c, const char *address) {
    if (!c || !address || c->session->started || c->session->ended) {
        return THRONG_ERR_INVALID;
    }
    if (c->lacks_key) {
        return THRONG_ERR_KEY;
    }
    if (!endpoint_parse(address, &c->relay.at) || c->relay.at.host[0] == '\0') {
        return THRONG_ERR_ADDRESS;
    }
    session_start(c->session, &c->relay, client_now(c));
    c->transport->flush(c->transport);
    return THRONG_OK;
}

void client_clear_stay(client_stay *stay) {
    view_clear(&stay->view);
    playback_clear(&stay->playback);
    control_free(stay->control);
    wire_writer_free(&stay->input_names);
    *stay = (client_stay){0};
}

void throng_client_close(throng_client *c) {
    if (c) {
        session_free(c->portal);
        session_free(c->session);
        client_clear_stay(&c->stay);
        playback_options_free(&c->shown);
        redial_free(&c->redial);
        c->transport->free(c->transport);
        free(c);
    }
}

static throng_result check_playing(const throng_client *c) {
    if (!c) {
        return THRONG_ERR_INVALID;
    }
    return client_playing(c) ? THRONG_OK : THRONG_ERR_NOT_CONNECTED;
}

/* A game has a few dozen names, so a scan is as quick as a table. */
static throng_result intern(throng_client *c, throng_bytes name, uint32_t *id) {
    wire_writer *names = &c->stay.input_names;
    *id = 0;
    for (size_t at = 0; at < names->size; at += 1u + names->data[at], ++*id) {
        if (wire_equal(name, wire_bytes(names->data + at + 1, names->data[at]))) {
            return THRONG_OK;
        }
    }
    if (!wire_is_utf8(name)) {
        return THRONG_ERR_INVALID;
    }
    if (*id == WIRE_MAX_INPUT_NAMES) {
        return THRONG_ERR_LIMIT;
    }
    wire_writer *w = wire_reserve(names, 1 + name.size) ? outbox_reserve(c->session, true, RECORD_OVERHEAD + name.size) : NULL;
    if (!w) {
        wire_truncate(names, names->size);
        return THRONG_ERR_MEMORY;
    }
    records_write_name(w, *id, name);
    wire_write_u8(names, (uint8_t)name.size);
    wire_write_rest(names, name);
    return THRONG_OK;
}

static throng_result queue_input(throng_client *c, const char *name, const void *payload, size_t size, bool reliable) {
    throng_bytes text = wire_string(name);
    throng_result result = text.size == 0 || (!payload && size > 0) ? THRONG_ERR_INVALID : check_playing(c);
    if (result != THRONG_OK) {
        return result;
    }
    if (text.size > THRONG_MAX_NAME || size > c->stay.max_input) {
        return THRONG_ERR_TOO_LARGE;
    }
    if (reliable && outbox_backlog(c->session) + size > c->backlog) {
        return THRONG_ERR_BACKLOG;
    }
    uint32_t id;
    result = intern(c, text, &id);
    if (result != THRONG_OK) {
        return result;
    }
    wire_writer *w = outbox_reserve(c->session, reliable, RECORD_OVERHEAD + size);
    if (!w) {
        return THRONG_ERR_MEMORY;
    }
    records_write_input(w, id, throng_client_tick(c), wire_bytes(payload, size));
    return THRONG_OK;
}

throng_result throng_client_input(throng_client *c, const char *name, const void *payload, size_t size) {
    return queue_input(c, name, payload, size, true);
}

throng_result throng_client_input_unreliable(throng_client *c, const char *name, const void *payload, size_t size) {
    return queue_input(c, name, payload, size, false);
}

void client_request(throng_client *c, const uint8_t *bytes, size_t size) {
    wire_writer *w = outbox_reserve(c->session, true, size);
    if (w) {
        wire_write_fixed(w, bytes, size);
    } else {
        session_end(c->session, THRONG_REASON_INTERNAL_ERROR);
    }
}

void client_ready_if_due(throng_client *c, uint64_t now) {
    const uint8_t ready = REQUEST_READY;
    client_stay *stay = &c->stay;
    if (stay->owes_ready && stay->may_ready && (!c->session->redirect.connection || now - stay->welcomed_at >= READY_PATIENCE)) {
        stay->owes_ready = false;
        client_request(c, &ready, 1);
    }
}

void client_confirm_deltas(throng_client *c) {
    receipts *r = &c->stay.view.receipts;
    wire_writer *w = outbox_reserve(c->session, false, RECORD_OVERHEAD);
    if (w) {
        records_write_received(w, r->newest, r->missing);
        r->waiting = 0;
    }
}

void client_send_due(throng_client *c) {
    const receipts *r = &c->stay.view.receipts;
    bool has_company = control_send(c) || c->session->open.size > 0;
    if (r->waiting > 0 && (has_company || receipts_overdue(r, c->now))) {
        client_confirm_deltas(c);
    }
}

throng_result throng_client_ready(throng_client *c) {
    throng_result result = check_playing(c);
    if (result == THRONG_OK) {
        c->stay.may_ready = true;
    }
    return result;
}

throng_result throng_client_resync(throng_client *c) {
    const uint8_t resync = REQUEST_RESYNC;
    throng_result result = check_playing(c);
    if (result != THRONG_OK) {
        return result;
    }
    if (outbox_backlog(c->session) > c->backlog) {
        return THRONG_ERR_BACKLOG;
    }
    client_request(c, &resync, 1);
    return THRONG_OK;
}

void throng_client_flush(throng_client *c) {
    if (c) {
        client_send_due(c);
        outbox_seal(c->session);
        c->transport->flush(c->transport);
    }
}

/* When a round of polling next has work, if nothing arrives. */
static uint64_t deadline(const throng_client *c) {
    const client_stay *stay = &c->stay;
    const client_session *portal = c->portal;
    if (c->redial.waiting && !c->in_round) {
        return redial_deadline(&c->redial);
    }
    if (c->in_round || (c->session->ended && (!portal || portal->ended))) {
        return 0;
    }
    uint64_t at = time_min(session_deadline(c->session), receipts_deadline(&stay->view.receipts));
    if (client_playing(c) && !c->session->away_at) {
        at = time_min(time_min(at, control_deadline(c)), clock_next_ping(&stay->time.clock, c->shown.wants_pings));
    }
    if (stay->owes_ready && stay->may_ready) {
        at = time_min(at, c->session->redirect.connection ? stay->welcomed_at + READY_PATIENCE : 0);
    }
    if (portal) {
        at = time_min(time_min(at, session_deadline(portal)), portal->welcomed_at ? portal->welcomed_at + PORTAL_PATIENCE : NEVER);
    }
    return at;
}

void throng_client_wait(throng_client *c, uint32_t timeout_ms) {
    if (c && !c->closed) {
        throng_client_flush(c);
        c->transport->wait(c->transport, time_min(deadline(c), client_now(c) + timeout_ms * MILLISECOND));
    }
}

throng_player_id throng_client_id(const throng_client *c) { return c && client_playing(c) ? c->stay.player : 0; }

float throng_client_radius(const throng_client *c) { return c ? c->stay.radius : 0; }

bool throng_client_on_own_port(const throng_client *c) { return c && c->session->redirected; }

void throng_client_get_stats(const throng_client *c, throng_client_stats *stats) {
    if (!stats) {
        return;
    }
    *stats = (throng_client_stats){0};
    if (!c) {
        return;
    }
    const client_session *s = c->session;
    stats->rtt_ms = s->current.connection ? time_ms_until(s->current.connection->rtt, 0) : 0;
    stats->resumes = s->resumes;
    stats->interrupted = s->interrupted && !s->ended;
}

void throng_client_leave(throng_client *c) {
    if (!c) {
        return;
    }
    session_free(c->portal);
    c->portal = NULL;
    c->redial.waiting = false;
    throng_client_back(c);
    session_leave(c->session, client_now(c));
}
