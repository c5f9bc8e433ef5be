#include "client/state.h"

/* The wait is drawn from the upper three quarters of a span that doubles, so that a relay's players do not all come back at once. */
#define FIRST_BACKOFF SECOND

enum { MAX_DOUBLINGS = 3 };

throng_result throng_client_set_redial(throng_client *c, uint32_t window_ms) {
    if (!c || c->session->started) {
        return THRONG_ERR_INVALID;
    }
    redial *r = &c->redial;
    wire_truncate(&r->data, 0);
    wire_write_fixed(&r->data, c->session->data.data, c->session->data.size);
    r->needs_token = c->session->token.size > 0;
    r->window = r->data.failed ? 0 : window_ms * MILLISECOND;
    return r->data.failed ? THRONG_ERR_MEMORY : THRONG_OK;
}

throng_result throng_client_redial(throng_client *c, const char *token) {
    if (!c || !c->redial.waiting) {
        return THRONG_ERR_INVALID;
    }
    if (wire_string(token).size > THRONG_MAX_TOKEN) {
        return THRONG_ERR_TOO_LARGE;
    }
    redial *r = &c->redial;
    wire_truncate(&r->token, 0);
    wire_write_rest(&r->token, wire_string(token));
    r->has_token = !r->token.failed;
    return r->has_token ? THRONG_OK : THRONG_ERR_MEMORY;
}

/* Whether its cause passes. A relay that has just started may also be full. */
static bool is_loss(throng_reason reason, bool redialling) {
    switch (reason) {
    case THRONG_REASON_SESSION_UNKNOWN:
    case THRONG_REASON_DRAINING:
    case THRONG_REASON_TIMEOUT:
    case THRONG_REASON_UNREACHABLE:
    case THRONG_REASON_NO_CELL:
    case THRONG_REASON_STREAM_GAP:
    case THRONG_REASON_RELAY_LOST:
    case THRONG_REASON_INTERNAL_ERROR:
    case THRONG_REASON_AWAY:
        return true;
    case THRONG_REASON_FULL:
    case THRONG_REASON_JOIN_TIMEOUT:
    case THRONG_REASON_TOKEN_EXPIRED:
        return redialling;
    default:
        return false;
    }
}

bool redial_plan(throng_client *c) {
    redial *r = &c->redial;
    if (r->attempts == 0) {
        r->give_up_at = c->now + r->window;
    }
    if (!r->had_joined || c->session->leave_by || !is_loss(c->session->reason, r->attempts > 0) || c->now >= r->give_up_at) {
        return false;
    }
    uint32_t drawn = 0;
    (void)c->transport->random(c->transport, &drawn, sizeof drawn);
    uint64_t span = FIRST_BACKOFF << (r->attempts < MAX_DOUBLINGS ? r->attempts : MAX_DOUBLINGS);
    r->at = c->now + span / 4 + drawn % (span * 3 / 4);
    r->waiting = true;
    r->has_token = !r->needs_token;
    wire_truncate(&r->token, 0);
    r->attempts++;
    return true;
}

uint64_t redial_deadline(const redial *r) { return r->has_token ? time_min(r->at, r->give_up_at) : r->give_up_at; }

/* If no session starts, the lost one is finished once more. */
void redial_if_due(throng_client *c) {
    redial *r = &c->redial;
    if (!r->waiting || c->now < redial_deadline(r)) {
        return;
    }
    r->waiting = false;
    hello_packet hello = {.purpose = PURPOSE_JOIN,
                          .token = wire_bytes(r->token.data, r->token.size),
                          .data = wire_bytes(r->data.data, r->data.size),
                          .capabilities = c->session->capabilities};
    client_session *next;
    if (r->has_token && c->now >= r->at && session_new(c->transport, &hello, c->timeout, &next) == THRONG_OK) {
        session_free(c->session);
        client_clear_stay(&c->stay);
        c->session = next;
        session_start(next, &c->relay, c->now);
    }
}

void redial_free(redial *r) {
    wire_writer_free(&r->data);
    wire_writer_free(&r->token);
}
