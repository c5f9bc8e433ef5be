#include "dropin/server.h"

/* An event of the cell's that the server has not been given. Peers change only as it is given. */
typedef struct arrival {
    throng_cell_event_kind kind; /* 0 once taken out of turn */
    throng_player_id player;
    ENetPacket *packet;
    uint32_t code, channels, rtt_ms;
    float loss;
    throng_address address;
    uint8_t channel;
    bool kept;
} arrival;

static size_t waiting(const server *s) { return LIST_COUNT(arrival, s->arrivals) - s->dispatched; }

bool receive_has_room(const server *s) {
    return waiting(s) == 0 || (!s->link_lost && s->waiting_bytes + s->arrivals.size < s->host->maximumWaitingData);
}

static ENetPeer *peer_of(const server *s, throng_player_id player) {
    uint32_t index = table_get(&s->seat_of_player, player);
    return index == TABLE_NONE ? NULL : &s->host->peers[index];
}

static ENetPacket *packet_of(const ENetHost *host, const throng_cell_event *e) {
    enet_uint32 flags = e->flags == 0 ? ENET_PACKET_FLAG_RELIABLE : 0;
    if (e->flags & THRONG_UNSEQUENCED) {
        flags = ENET_PACKET_FLAG_UNSEQUENCED;
    } else if (e->flags != 0 && needs_fragments(host, e->data.size)) {
        flags = ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT;
    }
    return enet_packet_create(e->data.data, e->data.size, flags);
}

static bool enqueue(server *s, const throng_cell_event *e) {
    arrival a = {e->kind, e->player, NULL, e->code, e->channels, e->rtt_ms, e->loss, e->address, e->channel, e->kept};
    if (!LIST_RESERVE(arrival, s->arrivals)) {
        return false;
    }
    if (e->kind == THRONG_CELL_LEAVE && e->reason != THRONG_REASON_LEFT) {
        a.code = 0; /* what libenet gives for a time-out */
    }
    if (e->kind == THRONG_CELL_PACKET) {
        a.packet = packet_of(s->host, e);
        if (!a.packet) {
            return false;
        }
        s->waiting_bytes += e->data.size;
        s->host->totalReceivedPackets++;
        s->host->totalReceivedData += (enet_uint32)e->data.size;
    }
    LIST_PUSH(arrival, s->arrivals, a);
    return true;
}

static bool take_in(server *s, const throng_cell_event *e) {
    switch (e->kind) {
    case THRONG_CELL_JOIN:
    case THRONG_CELL_PACKET:
    case THRONG_CELL_STATS:
    case THRONG_CELL_LEAVE:
        return enqueue(s, e);
    case THRONG_CELL_ATTACHED:
        s->plain = e->plain;
        say(e->plain ? "attached to the relay"
                     : "every player will be refused: the relay needs players.protocol = \"plain\"");
        break;
    case THRONG_CELL_DETACHED:
        s->link_lost = true;
        say("no link to the relay (%s: %s); trying again", throng_reason_name(e->reason), e->text);
        break;
    case THRONG_CELL_WARNING:
        say("the relay warns: %s", e->text);
        break;
    default:
        break;
    }
    return true;
}

int receive_from_cell(server *s) {
    if (!receive_has_room(s)) {
        return 0;
    }
    list_cut(&s->arrivals, 0, s->dispatched * sizeof(arrival));
    s->dispatched = 0;
    s->link_lost = false;
    for (throng_cell_event e; throng_cell_poll(s->cell, &e);) {
        if (!take_in(s, &e)) {
            s->cell->out.open.failed = true; /* ends the link, rather than lose an event silently */
            return -1;
        }
    }
    return 0;
}

/* libenet never acknowledges a reliable packet that is too long, so its sender is lost. Here it has been acknowledged,
 * and the sender must not play on as if it had arrived. */
static bool is_within_limits(server *s, ENetPeer *peer, uint8_t channel, const ENetPacket *packet) {
    bool too_long = packet->dataLength > s->host->maximumPacketSize;
    if (too_long && packet->flags & ENET_PACKET_FLAG_RELIABLE) {
        peers_disconnect(s, peer, 0);
    }
    settings_notice(s, NOTICE_CHANNEL, channel >= peer->channelCount);
    return !too_long && channel < peer->channelCount;
}

/* Returns the arrival's packet, or destroys it if libenet would not have let it in. */
static ENetPacket *take_packet(server *s, arrival *a, ENetPeer *peer) {
    ENetPacket *packet = a->packet;
    *a = (arrival){.channel = a->channel};
    s->waiting_bytes -= packet->dataLength;
    if (!peer || peer->state != ENET_PEER_STATE_CONNECTED || !is_within_limits(s, peer, a->channel, packet)) {
        enet_packet_destroy(packet);
        return NULL;
    }
    peer->lastReceiveTime = s->host->serviceTime;
    return packet;
}

static bool apply(server *s, arrival *a, ENetEvent *event) {
    ENetPeer *peer = peer_of(s, a->player);
    ENetEvent made = {.type = ENET_EVENT_TYPE_NONE, .peer = peer};
    if (a->kind == THRONG_CELL_PACKET) {
        made.channelID = a->channel;
        made.packet = take_packet(s, a, peer);
        made.type = made.packet ? ENET_EVENT_TYPE_RECEIVE : ENET_EVENT_TYPE_NONE;
    } else if (a->kind == THRONG_CELL_JOIN) {
        made.data = a->code;
        made.peer = peers_admit(s, &(throng_cell_event){.player = a->player, .kept = a->kept, .address = a->address,
                                                        .code = a->code, .channels = a->channels, .rtt_ms = a->rtt_ms});
        made.type = made.peer ? ENET_EVENT_TYPE_CONNECT : ENET_EVENT_TYPE_NONE;
    } else if (peer && a->kind == THRONG_CELL_STATS) {
        peers_note_path(peer, &a->address, a->rtt_ms, a->loss);
    } else if (peer && a->kind == THRONG_CELL_LEAVE) {
        made.data = peer->state == ENET_PEER_STATE_CONNECTED ? a->code : 0;
        made.type = ENET_EVENT_TYPE_DISCONNECT;
        peers_forget(s, peer);
        send_release_confirmed(s); /* libenet holds none of a peer's packets past this event */
    }
    if (made.type != ENET_EVENT_TYPE_NONE) {
        *event = made;
    }
    return made.type != ENET_EVENT_TYPE_NONE;
}

int receive_dispatch(server *s, ENetEvent *event) {
    *event = (ENetEvent){.type = ENET_EVENT_TYPE_NONE};
    while (waiting(s) > 0) {
        if (apply(s, &LIST_ITEMS(arrival, s->arrivals)[s->dispatched++], event)) {
            return 1;
        }
    }
    return 0;
}

ENetPacket *receive_for_peer(server *s, ENetPeer *peer, enet_uint8 *channel) {
    throng_player_id player = seat_of(s, peer)->player;
    for (size_t i = s->dispatched; i < LIST_COUNT(arrival, s->arrivals); i++) {
        arrival *a = &LIST_ITEMS(arrival, s->arrivals)[i];
        ENetPacket *packet = a->packet && a->player == player ? take_packet(s, a, peer) : NULL;
        if (packet) {
            if (channel) {
                *channel = a->channel;
            }
            return packet;
        }
    }
    return NULL;
}

void receive_free(server *s) {
    for (size_t i = s->dispatched; i < LIST_COUNT(arrival, s->arrivals); i++) {
        enet_packet_destroy(LIST_ITEMS(arrival, s->arrivals)[i].packet);
    }
    wire_writer_free(&s->arrivals);
}
