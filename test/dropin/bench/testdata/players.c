/* Many libenet clients, which print the count and a digest of all packets once the server has dismissed them.
 * Usage: players PORT PLAYERS */
#include <stdint.h>
#include <sys/resource.h>
#include <time.h>

#include "../../testdata/common.h"

enum { JOINS_PER_ROUND = 25 };

typedef struct player {
    ENetHost *host;
    uint64_t digest; /* depends on the order */
} player;

static long long packets;

/* Returns 1 if the player is gone. */
static int service(player *p) {
    for (ENetEvent e; enet_host_service(p->host, &e, 0) > 0;) {
        if (e.type == ENET_EVENT_TYPE_DISCONNECT) {
            return 1;
        }
        if (e.type == ENET_EVENT_TYPE_RECEIVE) {
            ENetBuffer bytes = {.data = e.packet->data, .dataLength = e.packet->dataLength};
            p->digest = p->digest * 1000003 + enet_crc32(&bytes, 1);
            packets++;
            enet_packet_destroy(e.packet);
        }
    }
    return 0;
}

int main(int argc, char **argv) {
    struct rlimit files;
    REQUIRE(argc == 3 && enet_initialize() == 0 && getrlimit(RLIMIT_NOFILE, &files) == 0);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    ENetAddress address = loopback(atoi(argv[1]));
    int count = atoi(argv[2]), started = 0, gone = 0;
    player *players = calloc((size_t)count, sizeof *players);
    REQUIRE(players);
    while (gone < count) {
        for (int i = 0; i < JOINS_PER_ROUND && started < count; i++) {
            ENetHost *host = players[started++].host = enet_host_create(NULL, 1, 1, 0, 0);
            REQUIRE(host && enet_host_connect(host, &address, 1, 0));
        }
        for (int i = 0; i < started; i++) {
            gone += service(&players[i]);
        }
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
    uint64_t digest = 0;
    for (int i = 0; i < count; i++) {
        digest += players[i].digest;
    }
    printf("%lld %llx\n", packets, (unsigned long long)digest);
    free(players);
    return 0;
}
