/* The sending half of a session: records are batched into packets, and Stream packets kept until confirmed. */
#include "client/session.h"

enum { BATCH_SIZE = 1100 }; /* a batch fits one datagram, and a larger record goes alone */

static bool can_send(const client_session *s) {
    return s->current.host && s->current.peer->state == ENET_PEER_STATE_CONNECTED;
}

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

static void send_stream(client_session *s, ENetPacket *packet) {
    if (can_send(s) && enet_peer_send(s->current.peer, 0, packet) != 0) {
        session_end(s, THRONG_REASON_INTERNAL_ERROR);
    }
}

void outbox_seal(client_session *s) {
    if (s->open.size == 0) {
        return;
    }
    if (s->open.data[0] == PACKET_STREAM) {
        ENetPacket *packet = enet_packet_create(s->open.data, s->open.size, ENET_PACKET_FLAG_RELIABLE);
        if (packet) {
            packets_push(&s->unconfirmed, packet);
            send_stream(s, packet);
        } else {
            session_end(s, THRONG_REASON_INTERNAL_ERROR);
        }
    } else if (can_send(s) && !s->interrupted) {
        (void)path_send(&s->current, &s->open, false);
    }
    wire_truncate(&s->open, 0);
}

void outbox_flush(client_session *s) {
    outbox_seal(s);
    if (s->current.host) {
        enet_host_flush(s->current.host);
    }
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
        packets_drop_first(&s->unconfirmed);
    }
}

void outbox_resend(client_session *s) {
    for (ENetPacket *packet = s->unconfirmed.first; packet; packet = packet->userData) {
        send_stream(s, packet);
    }
}
