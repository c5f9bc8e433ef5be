/* A libenet server that does what its packets say, and prints all that it can observe. Usage: server PORT [PEERS] */
#include <poll.h>

#include "common.h"

static ENetHost *host;
static int freed, freed_as_sent, running = 1;
static char names[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

static void count_freed(ENetPacket *packet) {
    freed++;
    freed_as_sent += (packet->flags & ENET_PACKET_FLAG_SENT) != 0;
}

static ENetPacket *watched_packet(const char *text, enet_uint32 flags) {
    ENetPacket *packet = enet_packet_create(text, strlen(text), flags | ENET_PACKET_FLAG_NO_ALLOCATE);
    packet->freeCallback = count_freed;
    return packet;
}

static void report(const char *when, const ENetPeer *peer) {
    printf("%s: state=%d connected=%zu freed=%d sent=%d\n", when, peer->state, host->connectedPeers, freed, freed_as_sent);
}

static void echo(ENetEvent *e) {
    REQUIRE(enet_peer_send(e->peer, e->channelID, e->packet) == 0);
    e->packet = NULL;
}

static void send_long_unreliable(ENetEvent *e) {
    static const char text[3000] = "long";
    enet_peer_send(e->peer, 0, enet_packet_create(text, sizeof text, 0));
}

static void check_address(ENetEvent *e) {
    char expected[32];
    snprintf(expected, sizeof expected, "port %05u of mine", e->peer->address.port);
    printf("port matches=%d\n", memcmp(expected, e->packet->data, strlen(expected)) == 0);
    printf("round trip is set=%d\n", e->peer->roundTripTime > 0 && e->peer->roundTripTime < 30000);
    printf("heard lately=%d\n", host->serviceTime - e->peer->lastReceiveTime < 5000);
    enet_peer_ping(e->peer);
    enet_peer_send(e->peer, 0, text_packet("checked"));
}

/* Shared and private packets, interleaved in every way, with broadcasts among them. */
static void interleave(ENetEvent *e) {
    (void)e;
    ENetPacket *shared = text_packet("same packet");
    unsigned seed = 7;
    for (int i = 0; i < 600; i++) {
        char text[16];
        seed = seed * 1103515245 + 12345;
        snprintf(text, sizeof text, "bytes %u", seed >> 8 & 3);
        if (i % 100 == 50) {
            enet_host_broadcast(host, 0, text_packet(text));
        } else {
            enet_peer_send(&host->peers[i % 7 % 3], 0, seed >> 20 & 3 ? text_packet(text) : shared);
        }
    }
    enet_host_broadcast(host, 1, text_packet("second channel"));
    enet_host_broadcast(host, 0, text_packet("the end"));
}

static void count_references(ENetEvent *e) {
    ENetPacket *packet = watched_packet("unreliable", 0);
    printf("bad channel=%d\n", enet_peer_send(e->peer, 9, packet));
    printf("free peer=%d\n", enet_peer_send(&host->peers[3], 0, packet));
    enet_peer_send(e->peer, 0, packet);
    enet_host_broadcast(host, 0, packet);
    printf("references=%zu\n", packet->referenceCount);
    report("queued", e->peer);
    enet_host_flush(host);
    report("flushed", e->peer);

    packet = watched_packet("reliable", ENET_PACKET_FLAG_RELIABLE);
    enet_peer_send(e->peer, 0, packet);
    enet_host_flush(host);
    enet_peer_send(e->peer, 0, packet);
    printf("references=%zu\n", packet->referenceCount);
    enet_host_broadcast(host, 200, watched_packet("to nobody", 0));
    report("broadcast to nobody", e->peer);
}

static void time_out(ENetEvent *e) {
    ENetEvent none;
    enet_uint32 start = enet_time_get();
    printf("service=%d", enet_host_service(host, &none, 120));
    printf(" type=%d peer=%d waited=%d\n", none.type, none.peer != NULL, enet_time_get() - start >= 119);
    printf("check=%d without event=%d\n", enet_host_check_events(host, &none), enet_host_check_events(host, NULL));
    report("after waiting", e->peer);
    enet_peer_send(e->peer, 0, text_packet("waited"));
}

/* Waits on the socket, services with no event, and then takes the packets in both other ways. */
static void gather(ENetEvent *e) {
    ENetEvent next = {.channelID = 0};
    enet_peer_send(e->peer, 0, text_packet("go on"));
    enet_host_flush(host);
    while (!(next.packet = enet_peer_receive(e->peer, &next.channelID))) {
        REQUIRE(poll(&(struct pollfd){.fd = host->socket, .events = POLLIN}, 1, 60000) == 1);
        REQUIRE(enet_host_service(host, NULL, 0) == 0);
    }
    print_packet(stdout, &next);
    enet_packet_destroy(next.packet);
    while (enet_host_check_events(host, &next) == 0) {
        REQUIRE(enet_host_service(host, NULL, 5) == 0);
    }
    print_packet(stdout, &next);
    echo(&next);
}

/* Other hosts and a raw socket in the same process. */
static void use_other_hosts(ENetEvent *e) {
    ENetAddress any_port = loopback(0), from;
    ENetHost *listener = enet_host_create(&any_port, 1, 1, 0, 0), *client = enet_host_create(NULL, 1, 1, 0, 0);
    REQUIRE(listener && client && enet_host_connect(client, &listener->address, 1, 77));
    ENetEvent event = {.type = ENET_EVENT_TYPE_NONE};
    while (event.type != ENET_EVENT_TYPE_CONNECT) {
        enet_host_service(client, &event, 1);
        enet_host_service(listener, &event, 1);
    }
    printf("side host got data=%u\n", event.data);
    enet_host_destroy(client);
    enet_host_destroy(listener);

    ENetSocket raw = enet_socket_create(ENET_SOCKET_TYPE_DATAGRAM);
    REQUIRE(enet_socket_bind(raw, &any_port) == 0 && enet_socket_get_address(raw, &any_port) == 0);
    ENetBuffer buffer = {.data = (char[8]){"raw"}, .dataLength = 8};
    printf("raw sent=%d", enet_socket_send(raw, &any_port, &buffer, 1));
    printf(" received=%d\n", enet_socket_receive(raw, &from, &buffer, 1));
    enet_socket_destroy(raw);
    enet_peer_send(e->peer, 0, text_packet("others work"));
}

static void part(ENetEvent *e, void (*how)(ENetPeer *, enet_uint32), enet_uint32 code) {
    enet_peer_send(e->peer, 0, watched_packet("last words", ENET_PACKET_FLAG_RELIABLE));
    how(e->peer, code);
    report("parted", e->peer);
    ENetPacket *late = text_packet("too late");
    printf("late send=%d\n", enet_peer_send(e->peer, 0, late));
    enet_packet_destroy(late);
    enet_host_broadcast(host, 0, text_packet("one has gone"));
}

static void reset(ENetEvent *e) {
    enet_peer_reset(e->peer);
    report("reset", e->peer);
    enet_host_broadcast(host, 0, text_packet("one is reset"));
}

static void obey(ENetEvent *e) {
    switch (e->packet->dataLength > 0 ? e->packet->data[0] : 'e') {
    case 'e': echo(e); break;
    case 'u': send_long_unreliable(e); break;
    case 'p': check_address(e); break;
    case 'i': interleave(e); break;
    case 'c': count_references(e); break;
    case 't': time_out(e); break;
    case 'g': gather(e); break;
    case 'o': use_other_hosts(e); break;
    case 'd': part(e, enet_peer_disconnect, 41); break;
    case 'l': part(e, enet_peer_disconnect_later, 42); break;
    case 'n': part(e, enet_peer_disconnect_now, 43); break;
    case 'r': reset(e); break;
    case 'q': running = 0; enet_peer_disconnect_now(e->peer, 44); break;
    default: break;
    }
}

static void handle(ENetEvent *e) {
    static int joined;
    ENetPeer *peer = e->peer;
    if (e->type == ENET_EVENT_TYPE_CONNECT) {
        peer->data = &names[joined++ % 26];
        never_throttle(peer);
        enet_peer_send(peer, 0, text_packet("welcome"));
    }
    printf("%c at %d: ", *(char *)peer->data, (int)(peer - host->peers));
    if (e->type != ENET_EVENT_TYPE_RECEIVE) {
        printf("%s data=%u host=%x channels=%zu has id=%d ", e->type == ENET_EVENT_TYPE_CONNECT ? "connect" : "disconnect",
               e->data, ENET_NET_TO_HOST_32(peer->address.host), peer->channelCount, peer->connectID != 0);
        report("event", peer);
        if (e->type == ENET_EVENT_TYPE_DISCONNECT) {
            enet_host_broadcast(host, 0, text_packet("seen to go"));
        }
        return;
    }
    if (e->packet->dataLength > 0 && e->packet->data[0] == 'p') {
        puts("receive its port");
    } else {
        print_packet(stdout, e);
    }
    obey(e);
    enet_packet_destroy(e->packet);
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    REQUIRE(argc >= 2 && enet_initialize() == 0);
    ENetAddress address = loopback(atoi(argv[1])), bound;
    host = enet_host_create(&address, argc > 2 ? (size_t)atoi(argv[2]) : 4, 3, 0, 0);
    REQUIRE(host && enet_socket_get_address(host->socket, &bound) == 0);
    printf("listening=%d\n", host->address.port == address.port && bound.port == address.port);
    while (running) {
        ENetEvent event;
        int result = enet_host_service(host, &event, 60000);
        REQUIRE(result == 1);
        handle(&event);
    }
    enet_host_destroy(host);
    printf("freed=%d\n", freed);
    return 0;
}
