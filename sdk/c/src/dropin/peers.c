#include "dropin/server.h"

static enet_uint32 ipv4_of(const throng_address *address) {
    static const uint8_t mapped[12] = {[10] = 0xff, [11] = 0xff};
    enet_uint32 host = 0;
    if (memcmp(address->ip, mapped, sizeof mapped) == 0) {
        memcpy(&host, address->ip + sizeof mapped, sizeof host);
        return host;
    }
    /* libenet has no IPv6. A stand-in from the reserved 240.0.0.0/4 keeps bans and limits by address working. */
    return ENET_HOST_TO_NET_32(0xf0000000u | table_hash(wire_bytes(address->ip, sizeof address->ip)));
}

void peers_note_path(ENetPeer *peer, const throng_address *address, uint32_t rtt_ms, float loss) {
    peer->address = (ENetAddress){ipv4_of(address), address->port};
    peer->roundTripTime = peer->lastRoundTripTime = rtt_ms > 0 ? rtt_ms : 1;
    if (peer->roundTripTime < peer->lowestRoundTripTime) {
        peer->lowestRoundTripTime = peer->roundTripTime;
    }
    peer->packetLoss = loss > 0 && loss <= 1 ? (enet_uint32)(loss * (float)ENET_PEER_PACKET_LOSS_SCALE) : 0;
}

static ENetPeer *free_peer(const server *s, enet_uint32 from) {
    const ENetHost *host = s->host;
    size_t duplicates = 0;
    for (size_t i = 0; host->duplicatePeers < host->peerCount && i < host->peerCount; i++) {
        duplicates += s->seats[i].player != 0 && host->peers[i].address.host == from;
    }
    for (size_t i = 0; duplicates < host->duplicatePeers && i < host->peerCount; i++) {
        if (s->seats[i].player == 0) {
            return &host->peers[i];
        }
    }
    return NULL;
}

/* libenet's reset frees these. */
static bool give_channels(ENetPeer *peer, size_t count) {
    count = count < peer->host->channelLimit ? count : peer->host->channelLimit;
    count = count > 0 ? count : 1;
    peer->channels = enet_malloc(count * sizeof *peer->channels);
    if (!peer->channels) {
        return false;
    }
    memset(peer->channels, 0, count * sizeof *peer->channels);
    for (size_t i = 0; i < count; i++) {
        enet_list_clear(&peer->channels[i].incomingReliableCommands);
        enet_list_clear(&peer->channels[i].incomingUnreliableCommands);
    }
    peer->channelCount = count;
    return true;
}

/* A kept player's client believes in a server that is gone, so it is refused too. */
ENetPeer *peers_admit(server *s, const throng_cell_event *join) {
    ENetPeer *peer = s->plain && !join->kept ? free_peer(s, ipv4_of(&join->address)) : NULL;
    if (!peer || !table_set(&s->seat_of_player, join->player, peer->incomingPeerID) ||
        !give_channels(peer, join->channels)) {
        table_remove(&s->seat_of_player, join->player);
        (void)throng_cell_refuse(s->cell, join->player, 0, "the server has no place for this player");
        return NULL;
    }
    send_parcels(s); /* earlier broadcasts are not for the newcomer */
    (void)throng_cell_accept(s->cell, join->player, NULL, 0);
    *seat_of(s, peer) = (seat){.player = join->player};
    peers_note_path(peer, &join->address, join->rtt_ms, 0);
    peer->state = ENET_PEER_STATE_CONNECTED;
    peer->connectID = ++s->host->randomSeed;
    peer->eventData = join->code;
    peer->outgoingPeerID = 0;
    peer->lastSendTime = peer->lastReceiveTime = s->host->serviceTime;
    s->host->connectedPeers++;
    s->connected++;
    for (size_t i = 0; i < peer->channelCount; i++) {
        s->with_channel[i]++;
    }
    return peer;
}

/* Moves a peer on from CONNECTED or DISCONNECT_LATER, and keeps the counts. */
static void step_down(server *s, ENetPeer *peer, ENetPeerState to) {
    if (peer->state == ENET_PEER_STATE_CONNECTED) {
        s->connected--;
        s->departed = true;
        for (size_t i = 0; i < peer->channelCount; i++) {
            s->with_channel[i]--;
        }
    } else if (peer->state != ENET_PEER_STATE_DISCONNECT_LATER) {
        return;
    }
    if (to != ENET_PEER_STATE_DISCONNECT_LATER) {
        s->host->connectedPeers--;
    }
    peer->state = to;
}

void peers_forget(server *s, ENetPeer *peer) {
    seat *place = seat_of(s, peer);
    step_down(s, peer, ENET_PEER_STATE_DISCONNECTING);
    send_discard(s, peer);
    table_remove(&s->seat_of_player, place->player);
    *place = (seat){.player = 0};
    real()->peer_reset(peer);
}

/* The kick goes ahead of the parcels, so the peer's queued packets are dropped, as in libenet. */
void peers_disconnect(server *s, ENetPeer *peer, enet_uint32 code) {
    if (peer->state == ENET_PEER_STATE_CONNECTED) {
        (void)throng_cell_kick(s->cell, seat_of(s, peer)->player, code, NULL);
    }
    step_down(s, peer, ENET_PEER_STATE_DISCONNECTING);
    send_discard(s, peer);
}

void peers_disconnect_later(server *s, ENetPeer *peer, enet_uint32 code) {
    if (peer->state != ENET_PEER_STATE_CONNECTED) {
        return;
    }
    bool queued = s->broadcast_tick == s->tick || seat_of(s, peer)->hold_tick == s->tick;
    send_parcels(s);
    (void)throng_cell_kick(s->cell, seat_of(s, peer)->player, code, NULL);
    peer->eventData = code;
    step_down(s, peer, queued ? ENET_PEER_STATE_DISCONNECT_LATER : ENET_PEER_STATE_DISCONNECTING);
}

void peers_disconnect_now(server *s, ENetPeer *peer, enet_uint32 code) {
    if (peer->state != ENET_PEER_STATE_DISCONNECTED) {
        peers_disconnect(s, peer, code);
        peers_forget(s, peer);
        server_flush(s);
    }
}
