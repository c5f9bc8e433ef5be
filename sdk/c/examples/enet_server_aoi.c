/* enet_server.c with its positions moved to AOI: each player hears only of those who are near.
 *
 *     THRONG_RELAY=tcp://127.0.0.1:4002 enet_server_aoi [PORT] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <throng/enet.h>

#include "enet_game.h"

enum { MAX_PLAYERS = 1000 };

static ENetHost *host;
static throng_cell *cell;
static message avatars[MAX_PLAYERS];

static void on_connect(ENetPeer *peer) {
    message *avatar = peer->data = &avatars[peer->incomingPeerID];
    *avatar = (message){MOVED, peer->incomingPeerID + 1u, 0, 0};
    message gone = {GONE, avatar->id, 0, 0};
    throng_cell_spawn(cell, &(throng_object){.id = avatar->id,
                                             .scope = THRONG_SCOPE_LOCAL,
                                             .leave_data = {(uint8_t *)&gone, sizeof gone},
                                             .state = {(uint8_t *)avatar, sizeof *avatar}});
    throng_cell_focus(cell, throng_enet_player(peer), avatar->id);
}

static void on_step(message *avatar, const message *step) {
    avatar->x += step->x;
    avatar->y += step->y;
    throng_cell_set_state(cell, avatar->id, (throng_position){avatar->x, avatar->y, 0}, avatar, sizeof *avatar);
}

static void on_disconnect(const message *avatar) {
    throng_cell_destroy(cell, avatar->id);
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
    cell = throng_enet_cell(host);
    if (!cell) {
        (void)fputs("cannot start the host behind THRONG_RELAY\n", stderr);
        return 1;
    }
    for (ENetEvent event; enet_host_service(host, &event, 1000) >= 0;) {
        if (event.type != ENET_EVENT_TYPE_NONE) {
            handle(&event);
        }
    }
    return 1;
}
