/* A cell on stock libenet, written from docs/protocol.md alone. It accepts each player, and calls "Stock" on it.
 * Usage: udpcell PORT */
#include "../../dropin/testdata/common.h"

enum { ATTACHED = 2, JOIN = 4, INPUT = 8 };

static ENetPeer *relay;

#define SEND(...) send_bytes((const unsigned char[]){__VA_ARGS__}, sizeof((const unsigned char[]){__VA_ARGS__}))

/* In two packets, since their boundaries must mean nothing. */
static void send_bytes(const unsigned char *bytes, size_t size) {
    enet_peer_send(relay, 0, enet_packet_create(bytes, size / 2, ENET_PACKET_FLAG_RELIABLE));
    enet_peer_send(relay, 0, enet_packet_create(bytes + size / 2, size - size / 2, ENET_PACKET_FLAG_RELIABLE));
}

/* In this test every number and length fits one byte. */
static void handle(const unsigned char *message, size_t size) {
    static unsigned char tick;
    if (message[0] == ATTACHED) {
        puts("attached");
        SEND(7, 12, 0, 'S', 't', 'o', 'c', 'k');
    } else if (message[0] == JOIN) {
        SEND(2, 4, message[1]);
        SEND(6, 13, 0, 0, 0, 3, message[1]);
        SEND(2, 3, ++tick);
    } else if (message[0] == INPUT) {
        printf("input ending in %.5s\n", (const char *)message + size - 5);
    }
}

int main(int argc, char **argv) {
    static unsigned char stream[65536];
    size_t size = 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    REQUIRE(argc == 2 && enet_initialize() == 0);
    ENetAddress address = loopback(atoi(argv[1]));
    ENetHost *host = enet_host_create(NULL, 1, 1, 0, 0);
    REQUIRE(host && (relay = enet_host_connect(host, &address, 1, 0)));
    for (ENetEvent e; enet_host_service(host, &e, 20) >= 0 && e.type != ENET_EVENT_TYPE_DISCONNECT;) {
        if (e.type == ENET_EVENT_TYPE_CONNECT) {
            SEND(23, 1, 'T', 'H', 'R', 'G', 1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
            SEND(2, 2, 0);
        } else if (e.type == ENET_EVENT_TYPE_RECEIVE) {
            REQUIRE(size + e.packet->dataLength <= sizeof stream);
            memcpy(stream + size, e.packet->data, e.packet->dataLength);
            size += e.packet->dataLength;
            enet_packet_destroy(e.packet);
        }
        while (size > 0 && size > stream[0]) {
            size_t whole = 1u + stream[0];
            REQUIRE(stream[0] < 128);
            handle(stream + 1, stream[0]);
            memmove(stream, stream + whole, size -= whole);
        }
    }
    return 1;
}
