/* A server on stock libenet for one client. It prints its port, and sends each packet back on channel 0 as the
 * packet's first byte says: 0 reliably, 1 unreliably, and 2 unsequenced. It ends when the client has left. */
#include <enet/enet.h>
#include <stdio.h>

enum { LIFETIME_MS = 60000 };

static void answer(const ENetEvent *event) {
    static const enet_uint32 flags[] = {ENET_PACKET_FLAG_RELIABLE, ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT,
                                        ENET_PACKET_FLAG_UNSEQUENCED | ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT};
    ENetPacket *copy = enet_packet_create(event->packet->data, event->packet->dataLength, flags[event->packet->data[0] % 3]);
    if (enet_peer_send(event->peer, 0, copy) != 0) enet_packet_destroy(copy);
    enet_packet_destroy(event->packet);
}

int main(void) {
    ENetAddress local = {ENET_HOST_TO_NET_32(0x7F000001), 0};
    ENetHost *host = enet_initialize() == 0 ? enet_host_create(&local, 1, 1, 0, 0) : NULL;
    if (host == NULL) return 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("port %u\n", host->address.port);
    for (enet_uint32 start = enet_time_get(); enet_time_get() - start < LIFETIME_MS;) {
        ENetEvent event;
        if (enet_host_service(host, &event, 2) <= 0) continue;
        if (event.type == ENET_EVENT_TYPE_CONNECT) enet_peer_timeout(event.peer, 0, LIFETIME_MS, LIFETIME_MS);
        if (event.type == ENET_EVENT_TYPE_RECEIVE) answer(&event);
        if (event.type == ENET_EVENT_TYPE_DISCONNECT) {
            puts("left");
            return 0;
        }
    }
    return 1;
}
