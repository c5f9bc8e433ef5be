#include <stdlib.h>

#include "client/state.h"

void control_free(control *m) {
    if (m) {
        wire_writer_free(&m->state);
        wire_writer_free(&m->scratch);
        wire_writer_free(&m->predicted);
        free(m);
    }
}

static view_outcome take_control(client_stay *stay, const record *r, throng_client_event *event) {
    if (!stay->control || stay->control->sender.stream != r->stream) {
        control_free(stay->control);
        stay->control = calloc(1, sizeof *stay->control);
        if (!stay->control) {
            return VIEW_NO_MEMORY;
        }
        stay->control->sender.stream = r->stream;
        stay->control->pacer = pacer_new();
    }
    *event = (throng_client_event){.kind = THRONG_CLIENT_CONTROL, .object = r->object};
    return VIEW_EVENT;
}

static view_outcome take_applied(throng_client *c, const record *r, throng_client_event *event) {
    control *m = c->stay.control;
    const client_view *view = &c->stay.view;
    if (!m || r->stream != m->sender.stream || (m->heard && !wire_tick_newer(r->tick, m->tick))) {
        return VIEW_NOTHING;
    }
    if (!commands_confirm(&m->sender, r->received, r->number)) {
        return VIEW_BROKEN;
    }
    if (r->number != 0) {
        pacer_observe(&m->pacer, r->depth);
    }
    timekeeper_hear(&c->stay.time, false, r->tick, c->now);
    m->heard = true;
    m->tick = r->tick;
    wire_truncate(&m->state, 0);
    wire_write_rest(&m->state, r->bytes);
    const view_slot *slot = r->slot < view->slot_count ? &view->slots[r->slot] : NULL;
    m->has_state = !m->state.failed && slot && slot->in_view && slot->object == r->object;
    return m->has_state ? view_describe(slot, THRONG_CLIENT_APPLIED, event) : VIEW_NOTHING;
}

view_outcome control_take(throng_client *c, const record *r, throng_client_event *event) {
    return r->kind == RECORD_CONTROL ? take_control(&c->stay, r, event) : take_applied(c, r, event);
}

/* Repeats ride with new commands, and go alone only if the game has paused. */
uint64_t control_deadline(const throng_client *c) {
    const control *m = c->stay.control;
    if (!m || m->sender.received == m->sender.made || !path_is(&c->session->current, CONNECTION_OPEN)) {
        return NEVER;
    }
    return m->unsent ? 0 : m->sent_at + time_max((uint64_t)(2e6 * c->stay.time.clock.interval), MILLISECOND);
}

bool control_send(throng_client *c) {
    control *m = c->stay.control;
    if (!m || client_now(c) < control_deadline(c)) {
        return false;
    }
    m->unsent = false;
    m->sent_at = client_now(c);
    for (uint32_t last = m->sender.received, count = 0; last != m->sender.made && count < COMMANDS_MAX_PACKETS; count++) {
        last = commands_write_packet(&m->sender, last, &m->scratch);
        outbox_send_unsequenced(c->session, &m->scratch);
    }
    return true;
}

uint32_t throng_client_commands_due(throng_client *c) {
    control *m = c ? c->stay.control : NULL;
    if (!m || c->stay.time.clock.interval == 0 || !client_playing(c) || c->session->away_at) {
        return 0;
    }
    uint64_t now = client_now(c);
    uint32_t due = pacer_due(&m->pacer, m->paced_at ? (double)(now - m->paced_at) / 1e6 / c->stay.time.clock.interval : 0);
    m->paced_at = now;
    return due < commands_room(&m->sender) ? due : commands_room(&m->sender);
}

throng_result throng_client_command(throng_client *c, const void *payload, size_t size) {
    if (!c || (!payload && size > 0)) {
        return THRONG_ERR_INVALID;
    }
    control *m = c->stay.control;
    if (client_playing(c) && !(c->session->shared & PLAYER_INPUTS)) {
        return THRONG_ERR_UNSUPPORTED;
    }
    if (!client_playing(c) || !m) {
        return THRONG_ERR_NOT_CONNECTED;
    }
    if (size > THRONG_MAX_COMMAND) {
        return THRONG_ERR_TOO_LARGE;
    }
    if (commands_room(&m->sender) == 0) {
        return THRONG_ERR_BACKLOG;
    }
    commands_make(&m->sender, throng_client_seen(c), wire_bytes(payload, size));
    m->unsent = true;
    return THRONG_OK;
}

uint32_t throng_client_applied(const throng_client *c) { return c && c->stay.control ? c->stay.control->sender.applied : 0; }

bool throng_client_unapplied(const throng_client *c, uint32_t nth, throng_bytes *command) {
    const kept_command *kept = c && command && c->stay.control ? commands_unapplied(&c->stay.control->sender, nth) : NULL;
    if (kept) {
        *command = kept_payload(kept);
    }
    return kept != NULL;
}

bool throng_client_predict(throng_client *c, throng_move move, void *context, throng_bytes *state) {
    control *m = c && move && state ? c->stay.control : NULL;
    if (!m || !m->has_state) {
        return false;
    }
    wire_writer *predicted = &m->predicted;
    wire_truncate(predicted, 0);
    wire_write_fixed(predicted, m->state.data, m->state.size);
    throng_bytes command;
    for (uint32_t nth = 0; !predicted->failed && throng_client_unapplied(c, nth, &command); nth++) {
        move(context, predicted->data, predicted->size, command);
    }
    *state = wire_bytes(predicted->data, predicted->size);
    return !predicted->failed;
}
