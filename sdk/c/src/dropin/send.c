#include "dropin/server.h"

#define MAX_UNWRITTEN (16 << 20) /* bytes of parcels; a server that never flushes meets the link's limit */

/* As in libenet, a packet lives while it is queued and, if it is reliable, until a later service call.
 * Servers count on that when they flush between two sends of one packet. */
typedef struct hold {
    ENetPacket *packet; /* NULL once released */
    uint32_t references;
    uint32_t previous; /* the same peer's, or TABLE_NONE */
    bool reliable;
} hold;

static void release(hold *h, enet_uint32 flags) {
    ENetPacket *packet = h->packet;
    h->packet = NULL;
    if (packet) {
        packet->referenceCount -= h->references;
        if (packet->referenceCount == 0) {
            packet->flags |= flags;
            enet_packet_destroy(packet);
        }
    }
}

/* A free callback may send, so the list is taken out of its reach first. */
static void release_all(list *holds, enet_uint32 flags) {
    list taken = *holds;
    *holds = (list){0};
    for (size_t i = 0; i < LIST_COUNT(hold, taken); i++) {
        release(&LIST_ITEMS(hold, taken)[i], flags);
    }
    if (holds->data) {
        wire_writer_free(&taken);
    } else {
        *holds = taken;
        holds->size = 0;
    }
}

/* libenet sends the fragments of a long packet reliably, unless its flags ask otherwise. */
static uint8_t flags_of(const ENetHost *host, const ENetPacket *packet) {
    if (packet->flags & ENET_PACKET_FLAG_RELIABLE) {
        return 0;
    }
    if (needs_fragments(host, packet->dataLength)) {
        return packet->flags & ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT ? THRONG_UNRELIABLE : 0;
    }
    return packet->flags & ENET_PACKET_FLAG_UNSEQUENCED ? THRONG_UNSEQUENCED : THRONG_UNRELIABLE;
}

static bool prepare(server *s, enet_uint8 channel, const ENetPacket *packet, content *c) {
    if (packet->dataLength > THRONG_MAX_PAYLOAD && !s->said_too_large) {
        s->said_too_large = true;
        say("a packet of %zu bytes was not sent: the relay takes %d at most", packet->dataLength, THRONG_MAX_PAYLOAD);
    }
    if (s->out.bytes.size > MAX_UNWRITTEN) {
        send_parcels(s);
    }
    *c = (content){channel, flags_of(s->host, packet), {packet->data, packet->dataLength}};
    return packet->dataLength <= THRONG_MAX_PAYLOAD && packet->dataLength <= s->host->maximumPacketSize &&
           LIST_RESERVE(hold, s->holds);
}

static void keep(server *s, hold h) {
    h.packet->referenceCount += h.references;
    s->host->totalSentPackets += h.references;
    s->host->totalSentData += (enet_uint32)(h.references * h.packet->dataLength);
    LIST_PUSH(hold, s->holds, h);
}

int send_to_peer(server *s, ENetPeer *peer, enet_uint8 channel, ENetPacket *packet) {
    seat *place = seat_of(s, peer);
    content c;
    if (peer->state != ENET_PEER_STATE_CONNECTED || channel >= peer->channelCount || !prepare(s, channel, packet, &c) ||
        !parcels_add(&s->out, &c, place->player, &place->mark)) {
        return -1;
    }
    uint32_t previous = place->hold_tick == s->tick ? place->last_hold : TABLE_NONE;
    place->last_hold = (uint32_t)LIST_COUNT(hold, s->holds);
    place->hold_tick = s->tick;
    keep(s, (hold){packet, 1, previous, c.flags == 0});
    return 0;
}

void send_to_all(server *s, enet_uint8 channel, ENetPacket *packet) {
    content c;
    if (s->with_channel[channel] < s->connected) {
        for (size_t i = 0; i < s->host->peerCount; i++) {
            (void)send_to_peer(s, &s->host->peers[i], channel, packet);
        }
    } else if (s->connected > 0 && prepare(s, channel, packet, &c) && parcels_add_for_all(&s->out, &c)) {
        s->broadcast_tick = s->tick;
        keep(s, (hold){packet, (uint32_t)s->connected, TABLE_NONE, c.flags == 0});
    }
    if (packet->referenceCount == 0) {
        enet_packet_destroy(packet);
    }
}

void send_parcels(server *s) {
    parcels_write(&s->out, &s->cell->out.open, s->departed ? 0 : s->connected);
    s->departed = false;
}

void send_tick(server *s) {
    send_parcels(s);
    if (s->cell->out.open.size > 0) {
        (void)throng_cell_end_tick(s->cell);
    }
    for (size_t i = 0; i < LIST_COUNT(hold, s->holds); i++) {
        hold *h = &LIST_ITEMS(hold, s->holds)[i];
        if (h->reliable && LIST_RESERVE(hold, s->unconfirmed)) {
            LIST_PUSH(hold, s->unconfirmed, *h);
            h->packet = NULL;
        }
    }
    s->tick++;
    release_all(&s->holds, ENET_PACKET_FLAG_SENT);
}

void send_release_confirmed(server *s) { release_all(&s->unconfirmed, ENET_PACKET_FLAG_SENT); }

/* Its parcels stay, and the relay ignores them for a player who is gone. */
void send_discard(server *s, ENetPeer *peer) {
    seat *place = seat_of(s, peer);
    while (place->hold_tick == s->tick && place->last_hold != TABLE_NONE) {
        hold *h = &LIST_ITEMS(hold, s->holds)[place->last_hold];
        place->last_hold = h->previous;
        release(h, 0);
    }
}

void send_free(server *s) {
    release_all(&s->unconfirmed, 0);
    release_all(&s->holds, 0);
    wire_writer_free(&s->unconfirmed);
    wire_writer_free(&s->holds);
    parcels_free(&s->out);
}
