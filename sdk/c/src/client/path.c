#include "client/path.h"

#ifndef _WIN32
#include <fcntl.h>
#endif

enum {
    PATH_MTU = 1200, /* passes VPNs and tunnels */
    RECEIVE_BUFFER = 1 << 20,
    NEVER_MS = 3600 * 1000 /* the session keeps the time-outs, not ENet */
};

bool path_resolve(throng_bytes host, uint32_t port, ENetAddress *out) {
    char name[THRONG_MAX_TEXT + 1] = {0};
    if (host.size == 0 || host.size > THRONG_MAX_TEXT || port == 0 || port > UINT16_MAX) {
        return false;
    }
    memcpy(name, host.data, host.size);
    out->port = (enet_uint16)port;
    return enet_address_set_host_ip(out, name) == 0 || (!strchr(name, ':') && enet_address_set_host(out, name) == 0);
}

/* Keeps strangers' datagrams out of the count that path_heard reads. */
static int ENET_CALLBACK ignore_strangers(ENetHost *host, ENetEvent *event) {
    const ENetAddress *relay = &host->peers[0].address;
    (void)event;
    if (host->receivedAddress.host == relay->host && host->receivedAddress.port == relay->port) {
        return 0;
    }
    host->totalReceivedPackets--;
    return 1;
}

bool path_open(client_path *path, const ENetAddress *to, uint64_t now) {
    path_forget(path);
    path->opened_at = now;
    path->host = enet_host_create(NULL, 1, 1, 0, 0);
    if (!path->host) {
        return false;
    }
#ifndef _WIN32
    (void)fcntl(path->host->socket, F_SETFD, FD_CLOEXEC);
#endif
    (void)enet_socket_set_option(path->host->socket, ENET_SOCKOPT_RCVBUF, RECEIVE_BUFFER);
    path->host->intercept = ignore_strangers;
    path->host->mtu = path->host->peers[0].mtu = PATH_MTU;
    /* Otherwise libenet drops unreliable inputs whenever the round trip grows. */
    path->host->peers[0].packetThrottleDeceleration = 0;
    path->peer = enet_host_connect(path->host, to, 1, 0);
    if (!path->peer) {
        path_forget(path);
        return false;
    }
    enet_peer_timeout(path->peer, 0, NEVER_MS, NEVER_MS);
    enet_host_flush(path->host);
    return true;
}

void path_forget(client_path *path) {
    if (path->host) {
        enet_host_destroy(path->host);
    }
    *path = (client_path){.opened_at = path->opened_at};
}

void path_hang_up(client_path *path) {
    if (path->host) {
        enet_host_flush(path->host);
        enet_peer_disconnect_now(path->peer, 0);
    }
    path_forget(path);
}

bool path_heard(client_path *path) {
    if (!path->host || path->host->totalReceivedPackets == 0) {
        return false;
    }
    path->host->totalReceivedPackets = 0;
    return true;
}

bool path_send(client_path *path, const wire_writer *bytes, bool reliable) {
    enet_uint32 flags = reliable ? ENET_PACKET_FLAG_RELIABLE : ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT;
    ENetPacket *packet = bytes->failed ? NULL : enet_packet_create(bytes->data, bytes->size, flags);
    if (!packet) {
        return false;
    }
    if (enet_peer_send(path->peer, 0, packet) != 0) {
        enet_packet_destroy(packet);
        return false;
    }
    return true;
}

void packets_push(packet_queue *queue, ENetPacket *packet) {
    packet->referenceCount++;
    packet->userData = NULL;
    if (queue->first) {
        queue->last->userData = packet;
    } else {
        queue->first = packet;
    }
    queue->last = packet;
    queue->bytes += packet->dataLength;
    queue->count++;
}

void packets_drop_first(packet_queue *queue) {
    ENetPacket *packet = queue->first;
    queue->first = packet->userData;
    queue->bytes -= packet->dataLength;
    queue->count--;
    if (--packet->referenceCount == 0) {
        enet_packet_destroy(packet);
    }
}

void packets_clear(packet_queue *queue) {
    while (queue->first) {
        packets_drop_first(queue);
    }
}
