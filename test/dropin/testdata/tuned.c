/* A libenet server that sets what its arguments name on its host and peers. Usage: tuned PORT [SETTING]... */
#include <poll.h>

#include "common.h"

static char **settings;

static int wants(const char *name) {
    for (char **setting = settings; *setting; setting++) {
        if (strcmp(*setting, name) == 0) {
            return 1;
        }
    }
    return 0;
}

static int intercept(ENetHost *host, ENetEvent *event) { return host == NULL && event == NULL; }

static enet_uint32 own_checksum(const ENetBuffer *buffers, size_t count) { return enet_crc32(buffers, count) + 1; }

static void tune_host(ENetHost *host) {
    if (wants("duplicates")) {
        host->duplicatePeers = 1;
    }
    if (wants("small_packets")) {
        host->maximumPacketSize = 3;
    }
    if (wants("one_channel")) {
        enet_host_channel_limit(host, 1);
    }
}

/* Each peer brings these about again, long after the first service call. */
static void set_the_impossible(ENetHost *host, ENetPeer *peer) {
    host->intercept = intercept;
    host->checksum = host->checksum ? own_checksum : enet_crc32;
    host->mtu = 1000;
    REQUIRE(enet_host_compress_with_range_coder(host) == 0);
    enet_host_bandwidth_limit(host, 0, 50000);
    enet_peer_ping_interval(peer, 100);
    enet_peer_throttle_configure(peer, 1000, 1, 8);
    REQUIRE(enet_socket_set_option(host->socket, ENET_SOCKOPT_RCVBUF, 1 << 20) == 0);
    REQUIRE(enet_socket_send(host->socket, &peer->address, &(ENetBuffer){.data = (char[1]){0}, .dataLength = 1}, 1) < 0);
}

static void greet(ENetHost *host, ENetPeer *peer) {
    never_throttle(peer);
    if (wants("impossible")) {
        set_the_impossible(host, peer);
    }
    if (wants("short_timeout")) {
        enet_peer_timeout(peer, 0, 1000, 2000);
    }
    if (wants("long_timeout") && peer->incomingPeerID == 0) {
        enet_peer_timeout(peer, 0, 600000, 600000);
    }
    enet_peer_send(peer, 0, enet_packet_create("hi", 2, ENET_PACKET_FLAG_RELIABLE));
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    REQUIRE(argc >= 2 && enet_initialize() == 0);
    settings = argv + 2;
    ENetAddress address = loopback(atoi(argv[1]));
    ENetHost *host = enet_host_create(&address, 4, 0, 0, 0);
    REQUIRE(host);
    tune_host(host);
    for (ENetEvent e;;) {
        int result = enet_host_service(host, &e, wants("own_loop") ? 0 : 600000);
        REQUIRE(result >= 0);
        if (result == 0) {
            REQUIRE(poll(&(struct pollfd){.fd = host->socket, .events = POLLIN}, 1, 600000) == 1);
        } else if (e.type == ENET_EVENT_TYPE_CONNECT) {
            greet(host, e.peer);
            printf("peer %u came with %zu channels\n", e.peer->incomingPeerID, e.peer->channelCount);
        } else if (e.type == ENET_EVENT_TYPE_RECEIVE) {
            print_packet(stdout, &e);
            enet_packet_destroy(e.packet);
        } else {
            printf("peer %u went with %u\n", e.peer->incomingPeerID, e.data);
        }
    }
}
