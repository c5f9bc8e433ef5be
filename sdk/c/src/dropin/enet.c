/* The functions that stand in for libenet's. Each passes its call on, unless it is about the one host that
 * is behind the relay. libenet calls them too, from inside, for its own hosts. */
#pragma GCC visibility push(default)
#include "throng/enet.h"
#pragma GCC visibility pop

#include <stdlib.h>

#include "dropin/server.h"

/* A relay takes one cell, so a process has one such host. Other threads may be using other hosts. */
static bool claimed;
static ENetHost *relayed_host;
static int relayed_socket = -1;
static server *relayed;

static server *server_of(const ENetHost *host) {
    return host && host == __atomic_load_n(&relayed_host, __ATOMIC_ACQUIRE) ? relayed : NULL;
}

static void publish(ENetHost *host) {
    __atomic_store_n(&relayed_socket, host ? host->socket : -1, __ATOMIC_RELEASE);
    __atomic_store_n(&relayed_host, host, __ATOMIC_RELEASE);
}

static ENetHost *put_behind_relay(ENetHost *host, const char *url, const ENetAddress *address) {
    ENetVersion loaded = enet_linked_version();
    if (loaded != ENET_VERSION) {
        say("the drop-in was built for libenet %d.%d.%d, not %u.%u.%u, whose structures may differ; rebuild it",
            ENET_VERSION_MAJOR, ENET_VERSION_MINOR, ENET_VERSION_PATCH, ENET_VERSION_GET_MAJOR(loaded),
            ENET_VERSION_GET_MINOR(loaded), ENET_VERSION_GET_PATCH(loaded));
    }
    relayed = host && loaded == ENET_VERSION ? server_open(url, address, host) : NULL;
    if (!relayed) {
        real()->host_destroy(host);
        __atomic_clear(&claimed, __ATOMIC_RELEASE);
        return NULL;
    }
    publish(host);
    return host;
}

/* A server host is the first with a port of its own, or with the one in THRONG_HOST_PORT. */
ENetHost *enet_host_create(const ENetAddress *address, size_t peers, size_t channels, enet_uint32 in, enet_uint32 out) {
    const char *url = getenv("THRONG_RELAY"), *port = getenv("THRONG_HOST_PORT");
    bool serves = url && url[0] != '\0' && address && address->port != ENET_PORT_ANY;
    if (serves && port && port[0] != '\0') {
        char *end = NULL;
        long wanted = strtol(port, &end, 10);
        if (*end != '\0' || wanted < 1 || wanted > UINT16_MAX) {
            say("THRONG_HOST_PORT=%s is not a port from 1 to 65535", port);
            return NULL;
        }
        serves = wanted == address->port;
    }
    if (serves && __atomic_test_and_set(&claimed, __ATOMIC_ACQUIRE)) {
        say("another host is behind the relay, so the one on port %u serves its peers itself", address->port);
        serves = false;
    }
    ENetHost *host = real()->host_create(serves ? NULL : address, peers, channels, in, out);
    return serves ? put_behind_relay(host, url, address) : host;
}

void enet_host_destroy(ENetHost *host) {
    server *s = server_of(host);
    if (s) {
        server_close(s);
        publish(NULL);
        __atomic_clear(&claimed, __ATOMIC_RELEASE);
    }
    real()->host_destroy(host);
}

ENetPeer *enet_host_connect(ENetHost *host, const ENetAddress *address, size_t channels, enet_uint32 data) {
    if (server_of(host)) {
        say("the host behind the relay cannot connect out: use a client host, or set THRONG_HOST_PORT to the "
            "server's port if this host is not the server");
        return NULL;
    }
    return real()->host_connect(host, address, channels, data);
}

int enet_host_service(ENetHost *host, ENetEvent *event, enet_uint32 timeout) {
    server *s = server_of(host);
    return s ? server_service(s, event, timeout) : real()->host_service(host, event, timeout);
}

int enet_host_check_events(ENetHost *host, ENetEvent *event) {
    server *s = server_of(host);
    return s && event ? receive_dispatch(s, event) : real()->host_check_events(host, event);
}

void enet_host_flush(ENetHost *host) {
    server *s = server_of(host);
    s ? server_flush(s) : real()->host_flush(host);
}

void enet_host_broadcast(ENetHost *host, enet_uint8 channel, ENetPacket *packet) {
    server *s = server_of(host);
    s ? send_to_all(s, channel, packet) : real()->host_broadcast(host, channel, packet);
}

int enet_peer_send(ENetPeer *peer, enet_uint8 channel, ENetPacket *packet) {
    server *s = server_of(peer->host);
    return s ? send_to_peer(s, peer, channel, packet) : real()->peer_send(peer, channel, packet);
}

ENetPacket *enet_peer_receive(ENetPeer *peer, enet_uint8 *channel) {
    server *s = server_of(peer->host);
    return s ? receive_for_peer(s, peer, channel) : real()->peer_receive(peer, channel);
}

/* The relay does the pinging and the throttling. */
void enet_peer_ping(ENetPeer *peer) {
    if (!server_of(peer->host)) {
        real()->peer_ping(peer);
    }
}

void enet_peer_throttle_configure(ENetPeer *peer, enet_uint32 interval, enet_uint32 up, enet_uint32 down) {
    if (!server_of(peer->host)) {
        real()->peer_throttle_configure(peer, interval, up, down);
        return;
    }
    peer->packetThrottleInterval = interval;
    peer->packetThrottleAcceleration = up;
    peer->packetThrottleDeceleration = down;
}

/* libenet leaves the client to time out. The relay would keep it alive, so it is told at once. */
void enet_peer_reset(ENetPeer *peer) {
    server *s = server_of(peer->host);
    if (!s) {
        real()->peer_reset(peer);
        return;
    }
    peers_disconnect(s, peer, 0);
    peers_forget(s, peer);
}

void enet_peer_disconnect(ENetPeer *peer, enet_uint32 code) {
    server *s = server_of(peer->host);
    s ? peers_disconnect(s, peer, code) : real()->peer_disconnect(peer, code);
}

void enet_peer_disconnect_now(ENetPeer *peer, enet_uint32 code) {
    server *s = server_of(peer->host);
    s ? peers_disconnect_now(s, peer, code) : real()->peer_disconnect_now(peer, code);
}

void enet_peer_disconnect_later(ENetPeer *peer, enet_uint32 code) {
    server *s = server_of(peer->host);
    s ? peers_disconnect_later(s, peer, code) : real()->peer_disconnect_later(peer, code);
}

static bool is_relayed(ENetSocket socket) {
    return socket >= 0 && socket == __atomic_load_n(&relayed_socket, __ATOMIC_ACQUIRE);
}

int enet_socket_get_address(ENetSocket socket, ENetAddress *address) {
    if (!is_relayed(socket)) {
        return real()->socket_get_address(socket, address);
    }
    *address = relayed->host->address;
    return 0;
}

/* It succeeds, because servers stop when it fails. */
int enet_socket_set_option(ENetSocket socket, ENetSocketOption option, int value) {
    if (!is_relayed(socket)) {
        return real()->socket_set_option(socket, option, value);
    }
    settings_notice(relayed, NOTICE_SOCKET_OPTION, true);
    return 0;
}

int enet_socket_send(ENetSocket socket, const ENetAddress *address, const ENetBuffer *buffers, size_t count) {
    if (!is_relayed(socket)) {
        return real()->socket_send(socket, address, buffers, count);
    }
    settings_notice(relayed, NOTICE_SOCKET_SEND, true);
    return -1;
}

throng_cell *throng_enet_cell(ENetHost *host) {
    server *s = server_of(host);
    return s ? s->cell : NULL;
}

throng_player_id throng_enet_player(const ENetPeer *peer) {
    server *s = peer ? server_of(peer->host) : NULL;
    return s ? seat_of(s, peer)->player : 0;
}
