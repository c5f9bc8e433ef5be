/* Waits for its players, broadcasts at 20 ticks a second, and prints its CPU time for that in nanoseconds.
 * Usage: server PORT PLAYERS TICKS PACKETS_PER_TICK SIZE */
#include <time.h>

#include "../../testdata/common.h"

enum { TICK_MS = 50 };

static ENetHost *host;

static long long cpu_ns(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * 1000000000LL + used.tv_nsec;
}

static void service(enet_uint32 timeout) {
    ENetEvent event;
    REQUIRE(enet_host_service(host, &event, timeout) >= 0);
    if (event.type == ENET_EVENT_TYPE_CONNECT) {
        never_throttle(event.peer);
        enet_peer_timeout(event.peer, 0, 60000, 60000);
    }
    enet_packet_destroy(event.packet);
}

/* It sleeps between ticks, which is cheaper for libenet than waking for each datagram. */
static void end_tick(enet_uint32 due) {
    ENetEvent event;
    while (enet_host_service(host, &event, 0) > 0) {
        enet_packet_destroy(event.packet);
    }
    int left = (int)(due - enet_time_get());
    nanosleep(&(struct timespec){.tv_nsec = left > 0 ? left * 1000000L : 0}, NULL);
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    REQUIRE(argc == 6 && enet_initialize() == 0);
    ENetAddress address = loopback(atoi(argv[1]));
    size_t players = (size_t)atoi(argv[2]), size = (size_t)atoi(argv[5]);
    int ticks = atoi(argv[3]), packets = atoi(argv[4]);
    REQUIRE(size >= sizeof(int) && (host = enet_host_create(&address, players, 1, 0, 0)));
    puts("listening");
    while (host->connectedPeers < players) {
        service(10);
    }
    for (enet_uint32 start = enet_time_get(); enet_time_get() - start < 1000;) {
        service(10); /* until the handshakes' last acknowledgements are in */
    }

    long long before = cpu_ns();
    enet_uint32 due = enet_time_get();
    for (int number = 0; number < ticks * packets;) {
        ENetPacket *packet = enet_packet_create(NULL, size, 0);
        memset(packet->data, number, size);
        memcpy(packet->data, &number, sizeof number);
        enet_host_broadcast(host, 0, packet);
        if (++number % packets == 0) {
            end_tick(due += TICK_MS);
        }
    }
    printf("cpu %lld\n", cpu_ns() - before);

    for (size_t i = 0; i < players; i++) {
        enet_peer_disconnect_later(&host->peers[i], 0);
    }
    for (;;) {
        service(100);
    }
}
