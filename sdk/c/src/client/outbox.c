/* The sending half of a session: records are batched into packets, and Stream packets kept until confirmed. */
#include "client/session.h"

#include <stdlib.h>

enum { BATCH_SIZE = 1100 }; /* a batch fits one datagram, and a larger record goes alone */

wire_writer *outbox_reserve(client_session *s, bool reliable, size_t size) {
    uint8_t kind = reliable ? PACKET_STREAM : PACKET_LOOSE;
    if (s->open.size > 0 && (s->open.data[0] != kind || s->open.size + size > BATCH_SIZE)) {
        outbox_seal(s);
    }
    if (!wire_reserve(&s->open, 1 + size)) {
        wire_truncate(&s->open, s->open.size);
        return NULL;
    }
    if (s->open.size == 0) {
        wire_write_u8(&s->open, kind);
    }
    return &s->open;
}

static void send_on_current(client_session *s, throng_bytes bytes, send_mode mode) {
    if (path_is(&s->current, CONNECTION_OPEN) && (mode == SEND_RELIABLE || !s->interrupted)) {
        s->transport->send(s->transport, s->current.connection, bytes, mode);
    }
}

void outbox_send_unsequenced(client_session *s, const wire_writer *packet) {
    if (!packet->failed) {
        send_on_current(s, wire_bytes(packet->data, packet->size), SEND_UNSEQUENCED);
    }
}

/* As an Inputs packet, it does not wait for a Stream packet that was lost. */
static void send_loose(client_session *s, throng_bytes loose) {
    if (!(s->shared & PLAYER_INPUTS)) {
        send_on_current(s, loose, SEND_SEQUENCED);
        return;
    }
    wire_truncate(&s->inputs, 0);
    wire_write_u8(&s->inputs, PACKET_INPUTS);
    wire_write_var(&s->inputs, ++s->inputs_sent);
    wire_write_var(&s->inputs, s->confirmed + s->unconfirmed.count);
    wire_write_fixed(&s->inputs, loose.data + 1, loose.size - 1);
    outbox_send_unsequenced(s, &s->inputs);
}

void outbox_seal(client_session *s) {
    if (s->open.size == 0) {
        return;
    }
    throng_bytes bytes = wire_bytes(s->open.data, s->open.size);
    if (bytes.data[0] == PACKET_LOOSE) {
        send_loose(s, bytes);
    } else if (packets_push_copy(&s->unconfirmed, bytes)) {
        send_on_current(s, bytes, SEND_RELIABLE);
    } else {
        session_end(s, THRONG_REASON_INTERNAL_ERROR);
    }
    wire_truncate(&s->open, 0);
}

size_t outbox_backlog(const client_session *s) {
    return s->unconfirmed.bytes + (s->open.size > 0 && s->open.data[0] == PACKET_STREAM ? s->open.size : 0);
}

void outbox_confirm(client_session *s, uint32_t received) {
    if (!wire_tick_newer(received, s->confirmed)) {
        return; /* a Confirm that an Attached has overtaken */
    }
    if (received - s->confirmed > s->unconfirmed.count) {
        session_end(s, THRONG_REASON_PROTOCOL_ERROR);
        return;
    }
    for (; s->confirmed != received; s->confirmed++) {
        free(packets_pop(&s->unconfirmed));
    }
}

void outbox_resend(client_session *s) {
    for (const packet *p = s->unconfirmed.first; p; p = p->next) {
        send_on_current(s, packet_bytes(p), SEND_RELIABLE);
    }
}
