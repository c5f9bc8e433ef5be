/* A libenet client for both example servers. It walks east, and prints what it is told.
 *
 *     enet_player [PORT [STEPS]] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <enet/enet.h>

#include "enet_game.h"

enum { STEP_MS = 100, STRIDE = 20 };

static void show(ENetPacket *packet) {
    message m;
    if (packet->dataLength == sizeof m) {
        memcpy(&m, packet->data, sizeof m);
        m.kind == GONE ? printf("%u is gone\n", m.id) : printf("%u is at %g, %g\n", m.id, m.x, m.y);
        (void)fflush(stdout);
    }
    enet_packet_destroy(packet);
}

int main(int argc, char **argv) {
    ENetAddress address = {0, (enet_uint16)strtol(argc > 1 ? argv[1] : "4001", NULL, 10)};
    long steps = strtol(argc > 2 ? argv[2] : "10", NULL, 10);
    ENetHost *host = enet_initialize() == 0 ? enet_host_create(NULL, 1, 1, 0, 0) : NULL;
    ENetPeer *server = host && enet_address_set_host(&address, "127.0.0.1") == 0 ? enet_host_connect(host, &address, 1, 0) : NULL;
    ENetEvent event;
    if (!server || enet_host_service(host, &event, 10000) <= 0 || event.type != ENET_EVENT_TYPE_CONNECT) {
        (void)fputs("no server answers\n", stderr);
        return 1;
    }
    puts("connected; press Ctrl-C to end");
    (void)fflush(stdout);
    while (enet_host_service(host, &event, STEP_MS) >= 0 && event.type != ENET_EVENT_TYPE_DISCONNECT) {
        if (event.type == ENET_EVENT_TYPE_RECEIVE) {
            show(event.packet);
        } else if (steps > 0) {
            steps--;
            enet_peer_send(server, 0, enet_packet_create(&(message){STEP, 0, STRIDE, 0}, sizeof(message), ENET_PACKET_FLAG_RELIABLE));
        }
    }
    enet_host_destroy(host);
    return 0;
}
