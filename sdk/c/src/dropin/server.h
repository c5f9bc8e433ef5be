/* A libenet server host whose peers are the relay's plain players.
 *
 *     in:   the cell's events -> arrivals (receive.c) -> ENet events
 *     out:  enet_peer_send -> parcels (send.c) -> the cell's tick, at a service or a flush
 *
 * libenet itself allocates the host and its peers, so every field that a server reads is there. */
#ifndef THRONG_DROPIN_SERVER_H
#define THRONG_DROPIN_SERVER_H

#include "cell/cell.h"
#include "dropin/parcels.h"
#include "dropin/real.h"

/* What the relay cannot honour. Each is said once. */
typedef enum notice {
    NOTICE_INTERCEPT,
    NOTICE_COMPRESSION,
    NOTICE_CRC32,
    NOTICE_CHECKSUM,
    NOTICE_BANDWIDTH,
    NOTICE_MTU,
    NOTICE_TIMEOUT,
    NOTICE_PING,
    NOTICE_THROTTLE,
    NOTICE_CHANNEL,
    NOTICE_SOCKET_OPTION,
    NOTICE_SOCKET_SEND,
    NOTICE_COUNT
} notice;

/* What we know of a peer, by its index in host->peers. */
typedef struct seat {
    throng_player_id player; /* 0 while it is free */
    uint32_t last_hold;      /* its latest entry in `holds`, if `hold_tick` is now */
    uint64_t hold_tick;
    parcel_mark mark;
} seat;

typedef struct server {
    ENetHost *host;
    throng_cell *cell;
    seat *seats;
    table seat_of_player;
    bool plain; /* the relay is set up for plain players */

    /* Of the peers in ENET_PEER_STATE_CONNECTED, who are the relay's accepted players. */
    size_t connected;
    size_t with_channel[ENET_PROTOCOL_MAXIMUM_CHANNEL_COUNT + 1];
    bool departed; /* one has gone since the parcels were last written */

    list arrivals; /* of arrival */
    size_t dispatched, waiting_bytes;
    bool link_lost; /* arrivals hold the end of a link, and the next may reuse its player ids */

    uint64_t beat_us;   /* when the next beat is due */
    uint32_t beat_tick; /* the cell's tick after the last one */

    parcels out;
    list holds, unconfirmed; /* of hold: references to packets of this tick, and to reliable ones since sent */
    uint64_t tick, broadcast_tick; /* flushes so far, from 1; the one with the latest broadcast */

    int timer;
    uint32_t watched_attempt;
    short watched_events;
    uint64_t watched_deadline;

    bool said_too_large, noticed[NOTICE_COUNT];
} server;

static inline seat *seat_of(const server *s, const ENetPeer *peer) { return &s->seats[peer - s->host->peers]; }

static inline bool needs_fragments(const ENetHost *host, size_t size) {
    return size + sizeof(ENetProtocolHeader) + sizeof(ENetProtocolSendFragment) + (host->checksum ? 4 : 0) > host->mtu;
}

/* server.c */
server *server_open(const char *url, const ENetAddress *address, ENetHost *host);
void server_close(server *s);
int server_service(server *s, ENetEvent *event, enet_uint32 timeout);
void server_flush(server *s);

/* settings.c */
void settings_notice(server *s, notice which, bool applies);
void settings_check_host(server *s);
void settings_check_peer(server *s, ENetPeer *peer);

/* peers.c */
ENetPeer *peers_admit(server *s, const throng_cell_event *join); /* or refuses, and returns NULL */
void peers_note_path(ENetPeer *peer, const throng_address *address, uint32_t rtt_ms, float loss);
void peers_forget(server *s, ENetPeer *peer);
void peers_disconnect(server *s, ENetPeer *peer, enet_uint32 code);
void peers_disconnect_later(server *s, ENetPeer *peer, enet_uint32 code);
void peers_disconnect_now(server *s, ENetPeer *peer, enet_uint32 code);

/* send.c */
int send_to_peer(server *s, ENetPeer *peer, enet_uint8 channel, ENetPacket *packet);
void send_to_all(server *s, enet_uint8 channel, ENetPacket *packet);
void send_parcels(server *s);
void send_tick(server *s);
void send_release_confirmed(server *s);
void send_discard(server *s, ENetPeer *peer);
void send_free(server *s);

/* receive.c */
bool receive_has_room(const server *s);
int receive_from_cell(server *s); /* -1 when memory runs out */
int receive_dispatch(server *s, ENetEvent *event);
ENetPacket *receive_for_peer(server *s, ENetPeer *peer, enet_uint8 *channel);
void receive_free(server *s);

#endif
