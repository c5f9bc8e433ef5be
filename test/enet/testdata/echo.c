/* One end of a connection on stock libenet, which sends every packet back.
 *
 *   echo server 0 [checksum]               prints the port that it got
 *   echo client PORT [checksum|compress]
 *
 * The channel decides how a packet goes back: 1 unreliably, 2 unsequenced, and any other
 * reliably. A packet on channel 3 asks for a disconnect. Events are printed, one a line. */
#include <enet/enet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHANNELS = 4, CONNECT_DATA = 1234, DISCONNECT_CODE = 77, LIFETIME_MS = 120000 };

static enet_uint32 flags_for(enet_uint8 channel) {
    switch (channel) {
    case 1: return ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT;
    case 2: return ENET_PACKET_FLAG_UNSEQUENCED;
    default: return ENET_PACKET_FLAG_RELIABLE;
    }
}

static void answer(const ENetEvent *event) {
    if (event->channelID == 3) {
        enet_peer_disconnect_later(event->peer, DISCONNECT_CODE);
        return;
    }
    ENetPacket *copy =
        enet_packet_create(event->packet->data, event->packet->dataLength, flags_for(event->channelID));
    if (enet_peer_send(event->peer, event->channelID, copy) != 0) enet_packet_destroy(copy);
}

static int serve(ENetHost *host) {
    enet_uint32 deceleration = ENET_PEER_PACKET_THROTTLE_DECELERATION;
    for (enet_uint32 start = enet_time_get(); enet_time_get() - start < LIFETIME_MS;) {
        ENetEvent event;
        if (enet_host_service(host, &event, 2) <= 0) continue;
        switch (event.type) {
        case ENET_EVENT_TYPE_CONNECT:
            enet_peer_timeout(event.peer, 0, 30000, 30000);
            printf("connect %u\n", event.data);
            break;
        case ENET_EVENT_TYPE_RECEIVE:
            deceleration = event.peer->packetThrottleDeceleration;
            answer(&event);
            enet_packet_destroy(event.packet);
            break;
        default:
            printf("disconnect %u deceleration %u\n", event.data, deceleration);
            return 0;
        }
    }
    return 1;
}

int main(int argc, char **argv) {
    if (argc < 3 || enet_initialize() != 0) return 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    int is_server = strcmp(argv[1], "server") == 0;
    const char *option = argc > 3 ? argv[3] : "";

    ENetAddress local = {ENET_HOST_TO_NET_32(0x7F000001), 0};
    ENetAddress remote = {local.host, (enet_uint16)atoi(argv[2])};
    ENetHost *host = enet_host_create(&local, 1, CHANNELS, 0, 0);
    if (host == NULL) return 2;
    if (strcmp(option, "checksum") == 0) host->checksum = enet_crc32;
    if (strcmp(option, "compress") == 0 && enet_host_compress_with_range_coder(host) != 0) return 2;

    if (is_server) {
        printf("%u\n", host->address.port);
    } else if (enet_host_connect(host, &remote, CHANNELS, CONNECT_DATA) == NULL) {
        return 2;
    }
    int status = serve(host);
    enet_host_destroy(host);
    return status;
}
