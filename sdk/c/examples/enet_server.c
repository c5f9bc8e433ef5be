/* A libenet server that knows nothing of Throng. It tells every player where every other is.
 *
 *     enet_server [PORT] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <enet/enet.h>

#include "enet_game.h"

enum { MAX_PLAYERS = 1000 };

static ENetHost *host;
static message avatars[MAX_PLAYERS];

static void on_connect(ENetPeer *peer) {
    message *avatar = peer->data = &avatars[peer->incomingPeerID];
    *avatar = (message){MOVED, peer->incomingPeerID + 1u, 0, 0};
}

static void on_step(message *avatar, const message *step) {
    avatar->x += step->x;
    avatar->y += step->y;
    enet_host_broadcast(host, 0, enet_packet_create(avatar, sizeof *avatar, 0));
}

static void on_disconnect(const message *avatar) {
    message gone = {GONE, avatar->id, 0, 0};
    enet_host_broadcast(host, 0, enet_packet_create(&gone, sizeof gone, ENET_PACKET_FLAG_RELIABLE));
}

static void handle(const ENetEvent *event) {
    message step;
    if (event->type == ENET_EVENT_TYPE_CONNECT) {
        on_connect(event->peer);
    } else if (event->type == ENET_EVENT_TYPE_DISCONNECT) {
        on_disconnect(event->peer->data);
    } else if (event->packet->dataLength == sizeof step) {
        memcpy(&step, event->packet->data, sizeof step);
        on_step(event->peer->data, &step);
    }
    enet_packet_destroy(event->packet);
}

int main(int argc, char **argv) {
    ENetAddress address = {ENET_HOST_ANY, (enet_uint16)strtol(argc > 1 ? argv[1] : "4001", NULL, 10)};
    if (enet_initialize() == 0 && enet_address_set_host(&address, "127.0.0.1") == 0) {
        host = enet_host_create(&address, MAX_PLAYERS, 1, 0, 0);
    }
    if (!host) {
        (void)fputs("cannot start the host\n", stderr);
        return 1;
    }
    for (ENetEvent event; enet_host_service(host, &event, 1000) >= 0;) {
        if (event.type != ENET_EVENT_TYPE_NONE) {
            handle(&event);
        }
    }
    return 1;
}
