/* Shared by the test's server and client, which know nothing of Throng. */
#include <enet/enet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static inline ENetAddress loopback(int port) { return (ENetAddress){ENET_HOST_TO_NET_32(0x7f000001), (enet_uint16)port}; }

static inline ENetPacket *text_packet(const char *text) {
    return enet_packet_create(text, strlen(text), ENET_PACKET_FLAG_RELIABLE);
}

static inline void print_packet(FILE *out, const ENetEvent *event) {
    const ENetPacket *p = event->packet;
    ENetBuffer bytes = {.data = p->data, .dataLength = p->dataLength};
    fprintf(out, "receive '%.*s' channel=%d flags=%u size=%zu crc=%x references=%zu\n",
            (int)(p->dataLength < 12 ? p->dataLength : 12), p->dataLength ? (const char *)p->data : "", event->channelID,
            p->flags, p->dataLength, enet_crc32(&bytes, 1), p->referenceCount);
}

/* Otherwise libenet drops unreliable packets when the machine is busy. */
static inline void never_throttle(ENetPeer *peer) { enet_peer_throttle_configure(peer, 5000, 32, 0); }
