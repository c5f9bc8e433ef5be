/* A round of polling services the sessions once, and then reads the inbox a record at a time. */
#include <stdlib.h>

#include "client/state.h"

/* Ends the session, and skips the rest of what it brought. */
static void stop_reading(throng_client *c, throng_reason reason) {
    session_end(c->session, reason);
    c->session->reason = reason;
    packets_clear(&c->session->inbox);
    c->stay.reading = false;
}

static void hear_tick(throng_client *c) {
    timekeeper_hear(&c->stay.time, c->stay.cursor.kind == PACKET_STREAM, c->stay.cursor.tick, c->now);
}

static void take_pong(throng_client *c) {
    pong p;
    if (records_read_pong(&c->stay.cursor, &p) && p.epoch == c->stay.view.epoch) {
        timekeeper_take_pong(&c->stay.time, &p, c->now);
    }
}

static void decode_deltas(throng_client *c) {
    client_view *view = &c->stay.view;
    record_cursor *cursor = &c->stay.cursor;
    deltas_header header;
    if (!records_read_deltas_header(cursor, &header) || header.epoch != view->epoch) {
        return;
    }
    deltas_outcome outcome = deltas_decode(&view->deltas, &header, cursor->reader);
    if (outcome == DELTAS_MALFORMED) {
        wire_fail(&cursor->reader);
        return;
    }
    hear_tick(c);
    if (outcome == DELTAS_COMPLETE) {
        receipts_add(&view->receipts, header.sequence, header.tick, c->now);
    }
    if (receipts_full(&view->receipts)) {
        client_confirm_deltas(c);
    }
}

static void open_packet(throng_client *c, const packet *p) {
    client_stay *stay = &c->stay;
    stay->cursor = records_open(p->data, p->size);
    stay->reading = true;
    if (stay->cursor.kind == PACKET_DELTAS) {
        decode_deltas(c);
    } else if (stay->cursor.kind == PACKET_PONG) {
        take_pong(c);
    } else if (stay->cursor.kind <= PACKET_LOOSE || stay->cursor.kind - PACKET_STATES == stay->view.epoch) {
        hear_tick(c);
    }
}

/* The states of a Deltas packet come out as those of a States packet do. */
static bool next_in_packet(client_stay *stay, record *r) {
    if (stay->cursor.kind != PACKET_DELTAS) {
        return records_next(&stay->cursor, r);
    }
    *r = (record){.kind = RECORD_STATE, .tick = stay->cursor.tick, .epoch = stay->view.epoch};
    return deltas_next(&stay->view.deltas, &r->slot, &r->bytes);
}

static bool next_record(throng_client *c, record *r) {
    client_stay *stay = &c->stay;
    packet_queue *inbox = &c->session->inbox;
    while (inbox->first) {
        if (!stay->reading) {
            open_packet(c, inbox->first);
        }
        if (next_in_packet(stay, r)) {
            return true;
        }
        if (stay->cursor.reader.failed) {
            stop_reading(c, THRONG_REASON_PROTOCOL_ERROR);
            break;
        }
        free(packets_pop(inbox));
        stay->reading = false;
    }
    return false;
}

static bool is_unspecified(throng_bytes host) {
    return host.size == 0 || wire_equal(host, wire_string("0.0.0.0")) || wire_equal(host, wire_string("::"));
}

/* Where a Redirect or a Portal leads. With no host, or the one that was dialled, it is the address in use. */
static destination destination_of(const client_session *s, const record *r) {
    destination to = s->welcome;
    bool same = is_unspecified(r->bytes) || wire_equal(r->bytes, wire_string(to.at.host));
    if (!same || (r->kind == RECORD_REDIRECT && is_unspecified(r->bytes))) {
        memset(to.at.host, 0, sizeof to.at.host);
    }
    if (!same) {
        memcpy(to.at.host, r->bytes.data, r->bytes.size);
    }
    endpoint_note_working(&to.at, same ? &s->in_use : &(ip_address){{0}, 0});
    to.at.port = (uint16_t)r->port;
    if (r->kind == RECORD_SEALED_PORTAL) {
        memcpy(to.key, r->key.data, RELAY_KEY_SIZE);
    }
    return to;
}

static void drop_portal(throng_client *c) {
    session_free(c->portal);
    c->portal = NULL;
}

/* If it cannot be tried, the relay gives the portal up by itself. */
static void try_portal(throng_client *c, const record *r) {
    hello_packet hello = {.purpose = PURPOSE_PORTAL, .ticket = r->ticket, .capabilities = c->session->capabilities};
    drop_portal(c);
    if (c->session->welcome.sealed != (r->kind == RECORD_SEALED_PORTAL)) {
        stop_reading(c, THRONG_REASON_PROTOCOL_ERROR);
        return;
    }
    destination to = destination_of(c->session, r);
    if (!c->session->leave_by && r->port != 0 && session_new(c->transport, &hello, c->timeout, &c->portal) == THRONG_OK) {
        c->portal->held = true;
        session_start(c->portal, &to, c->now);
    }
}

static void follow_redirect(throng_client *c, const record *r) {
    if (!c->no_redirect && !c->session->ended && !c->session->leave_by && r->port != 0) {
        destination to = destination_of(c->session, r);
        session_redirect(c->session, &to, r->ticket, c->now);
    }
}

static void take_welcome(throng_client *c, const record *r) {
    client_stay *stay = &c->stay;
    stay->player = r->player;
    stay->max_input = r->max_input < THRONG_MAX_PAYLOAD ? r->max_input : THRONG_MAX_PAYLOAD;
    stay->welcomed_at = c->now;
    stay->owes_ready = true;
    stay->may_ready = !c->hold_ready;
    client_start_clock(c, r->tick);
    c->redial.had_joined = true;
    c->redial.attempts = 0;
    if (r->timeout_ms > 0) {
        c->session->timeout = r->timeout_ms * MILLISECOND;
    }
}

static void drop_control(client_stay *stay) {
    control_free(stay->control);
    stay->control = NULL;
}

static void take_reset(throng_client *c, const record *r) {
    const uint8_t answer[] = {REQUEST_EPOCH, r->epoch};
    client_request(c, answer, sizeof answer);
    if (r->cause == RESET_CELL_LOST) {
        c->after_reset = THRONG_CLIENT_CELL_LOST;
        c->stay.player = 0;
        c->stay.owes_ready = false;
        c->stay.time.settled = false;
        drop_control(&c->stay);
    }
}

static void take_close(throng_client *c, const record *r) {
    memcpy(c->stay.close_text, r->bytes.data, r->bytes.size);
    c->stay.close_size = (uint32_t)r->bytes.size;
    stop_reading(c, (throng_reason)r->reason);
}

static bool take_settings(client_stay *stay, const record *r, uint64_t now) {
    bool changed = stay->radius != r->radius || stay->sendrate != r->sendrate || stay->tick_us != r->tick_us;
    stay->radius = r->radius;
    stay->sendrate = r->sendrate;
    stay->tick_us = r->tick_us;
    clock_set_interval(&stay->time.clock, r->tick_us, now);
    stay->time.clock.sendrate = r->sendrate;
    return changed;
}

/* Returns the kind of the event that the record makes, or 0. */
static uint32_t take_about_session(throng_client *c, const record *r) {
    switch (r->kind) {
    case RECORD_QUEUED:
        return THRONG_CLIENT_QUEUED;
    case RECORD_WELCOME:
        take_welcome(c, r);
        return THRONG_CLIENT_JOINED;
    case RECORD_SETTINGS:
        return take_settings(&c->stay, r, c->now) ? THRONG_CLIENT_SETTINGS : 0;
    case RECORD_SPAWN:
        c->stay.time.settled = true;
        return 0;
    case RECORD_RESET:
        take_reset(c, r);
        return THRONG_CLIENT_RESET;
    case RECORD_REDIRECT:
        follow_redirect(c, r);
        return 0;
    case RECORD_AWAY:
        c->session->away_allowed = r->away_ms * MILLISECOND;
        return 0;
    case RECORD_CLOSE:
        take_close(c, r);
        return 0;
    case RECORD_CONFIRM:
        outbox_confirm(c->session, r->received);
        return 0;
    case RECORD_PORTAL:
    case RECORD_SEALED_PORTAL:
        try_portal(c, r);
        return 0;
    case RECORD_PORTAL_CANCEL:
        drop_portal(c);
        return 0;
    default:
        return 0;
    }
}

static bool take_record(throng_client *c, const record *r, throng_client_event *event) {
    view_outcome outcome = view_apply(&c->stay.view, r, event);
    if (r->kind == RECORD_CONTROL || r->kind == RECORD_APPLIED) {
        outcome = control_take(c, r, event);
    }
    if (outcome == VIEW_BROKEN || outcome == VIEW_NO_MEMORY || !playback_take(c, r, event)) {
        stop_reading(c, outcome == VIEW_NO_MEMORY ? THRONG_REASON_INTERNAL_ERROR : THRONG_REASON_PROTOCOL_ERROR);
        return false;
    }
    uint32_t kind = take_about_session(c, r);
    if (kind != 0) {
        event->kind = kind;
        event->place = r->place;
        event->player = r->player;
        event->radius = r->radius;
        event->sendrate = r->sendrate;
        event->tick_interval_us = r->tick_us;
    }
    return event->kind != 0;
}

/* A portal's session that failed takes over too, if the old one is transferred, to give its reason. */
static bool portal_takes_over(const throng_client *c) {
    const client_session *old = c->session, *portal = c->portal;
    if (!portal) {
        return false;
    }
    if (portal->welcomed_at) {
        return old->ended || c->now - portal->welcomed_at >= PORTAL_PATIENCE;
    }
    return portal->ended && old->ended && old->reason == THRONG_REASON_TRANSFERRED;
}

static void enter_portal(throng_client *c) {
    session_free(c->session);
    client_clear_stay(&c->stay);
    c->session = c->portal;
    c->session->held = false;
    c->portal = NULL;
}

static throng_client_event ending(const throng_client *c, throng_client_event_kind kind) {
    const client_session *s = c->session;
    throng_bytes text = s->reason == THRONG_REASON_UNREACHABLE && s->fault ? wire_string(s->fault) : wire_bytes(c->stay.close_text, c->stay.close_size);
    return (throng_client_event){.kind = kind, .reason = s->reason, .data = text.data, .size = (uint32_t)text.size};
}

/* Follows the last packet of the last session with a redial, or else with CLOSED. */
static throng_client_event finish(throng_client *c) {
    drop_portal(c);
    if (!redial_plan(c)) {
        c->closed = true;
        return ending(c, THRONG_CLIENT_CLOSED);
    }
    playback_clear(&c->stay.playback);
    drop_control(&c->stay);
    if (c->redial.attempts > 1) {
        return ending(c, THRONG_CLIENT_REDIAL);
    }
    c->after_reset = THRONG_CLIENT_REDIAL;
    return (throng_client_event){.kind = THRONG_CLIENT_RESET};
}

static bool next_event(throng_client *c, throng_client_event *event) {
    if (c->after_reset) {
        *event = c->after_reset == THRONG_CLIENT_REDIAL ? ending(c, THRONG_CLIENT_REDIAL) : (throng_client_event){.kind = c->after_reset};
        c->after_reset = 0;
        return true;
    }
    for (;;) {
        for (record r; next_record(c, &r);) {
            if (take_record(c, &r, event)) {
                return true;
            }
        }
        if (!portal_takes_over(c)) {
            break;
        }
        bool had_joined = c->stay.welcomed_at != 0; /* not so a newcomer whom a full relay passes on */
        enter_portal(c);
        if (had_joined && c->session->welcomed_at) {
            *event = (throng_client_event){.kind = THRONG_CLIENT_RESET};
            c->after_reset = THRONG_CLIENT_TRANSFERRED;
            return true;
        }
    }
    if (!c->session->ended || c->redial.waiting || (c->portal && !c->portal->ended)) {
        return false;
    }
    *event = finish(c);
    return true;
}

bool throng_client_poll(throng_client *c, throng_client_event *event) {
    if (!c || !event || c->closed) {
        return false;
    }
    if (!c->in_round) {
        c->now = client_now(c);
        c->transport->receive(c->transport);
        redial_if_due(c);
        client_send_due(c);
        session_service(c->session, c->now);
        if (c->portal) {
            session_service(c->portal, c->now);
        }
        c->transport->flush(c->transport);
    }
    c->in_round = next_event(c, event);
    if (!c->in_round) {
        client_ready_if_due(c, c->now);
        client_keep_time(c);
        throng_client_flush(c);
    }
    return c->in_round;
}
