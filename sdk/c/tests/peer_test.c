/* The ENet client against stock libenet, which echoes on loopback. Between them is a seeded bad network, in virtual time. */
#include <enet/enet.h>

#include "client_offline.h"
#include "net/socket.h"
#include "peer/peer.h"

enum { STEP_MS = 5, SLOTS = 64, RELIABLE = 1, UNRELIABLE, UNSEQUENCED, PACKETS = 200 };

typedef struct rig {
    uint64_t seed;
    uint32_t loss, jitter; /* in percent, which is also that of duplicates; in steps */
    size_t widest;

    uint32_t step;
    packet_queue up[SLOTS], down[SLOTS]; /* by the step of arrival */
    socket_handle socket;
    ENetHost *server;
    bool server_saw_leave;
    peer client;
    packet_queue arrived;
    size_t largest_sent;
} rig;

static uint64_t now(const rig *r) { return SECOND + (uint64_t)r->step * STEP_MS * MILLISECOND; }

static void start(rig *r, size_t mtu) {
    ENetAddress loopback = {ENET_HOST_TO_NET_32(0x7f000001), 0};
    ip_address ip = ip_from_v4(&loopback.host);
    r->server = enet_host_create(&loopback, 2, 1, 0, 0);
    r->socket = datagram_open(&ip);
    REQUIRE(r->server && r->socket != NO_SOCKET);
    peer_dial(&r->client, 77, draw(&r->seed, UINT32_MAX), mtu, 0);
}

static void stop(rig *r) {
    for (size_t i = 0; i < SLOTS; i++) {
        packets_clear(&r->up[i]);
        packets_clear(&r->down[i]);
    }
    packets_clear(&r->arrived);
    peer_free(&r->client);
    socket_close(r->socket);
    enet_host_destroy(r->server);
}

static void carry(rig *r, packet_queue *way, throng_bytes bytes) {
    for (int copies = draw(&r->seed, 100) < r->loss ? 2 : 1; copies > 0; copies--) {
        if (draw(&r->seed, 100) >= r->loss && (r->widest == 0 || bytes.size <= r->widest)) {
            REQUIRE(packets_push_copy(&way[(r->step + 2 + draw(&r->seed, r->jitter + 1)) % SLOTS], bytes));
        }
    }
}

static void serve(rig *r) {
    static const enet_uint32 flags[] = {0, ENET_PACKET_FLAG_RELIABLE, ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT,
                                        ENET_PACKET_FLAG_UNSEQUENCED | ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT};
    enet_time_set((enet_uint32)(now(r) / MILLISECOND));
    for (ENetEvent e; enet_host_service(r->server, &e, 0) > 0;) {
        r->server_saw_leave = r->server_saw_leave || e.type == ENET_EVENT_TYPE_DISCONNECT;
        if (e.type == ENET_EVENT_TYPE_CONNECT) {
            enet_peer_timeout(e.peer, 0, 3600 * 1000, 3600 * 1000);
        } else if (e.type == ENET_EVENT_TYPE_RECEIVE) {
            ENetPacket *echo = enet_packet_create(e.packet->data, e.packet->dataLength, flags[e.packet->data[0]]);
            if (enet_peer_send(e.peer, 0, echo) != 0) {
                enet_packet_destroy(echo);
            }
            enet_packet_destroy(e.packet);
        }
    }
}

static void advance(rig *r) {
    uint8_t bytes[PEER_MAX_MTU];
    ip_address ip = ip_from_v4(&r->server->address.host);
    uint16_t port;
    r->step++;
    REQUIRE(r->step < 3600 * 1000 / STEP_MS);
    for (packet *p; (p = packets_pop(&r->down[r->step % SLOTS])) != NULL; free(p)) {
        (void)peer_receive(&r->client, packet_bytes(p), now(r), &r->arrived);
    }
    bool due = peer_deadline(&r->client) <= now(r);
    for (size_t size; due && (size = peer_next_datagram(&r->client, now(r), bytes)) > 0;) {
        r->largest_sent = size > r->largest_sent ? size : r->largest_sent;
        carry(r, r->up, wire_bytes(bytes, size));
    }
    REQUIRE(peer_deadline(&r->client) > now(r));
    for (packet *p; (p = packets_pop(&r->up[r->step % SLOTS])) != NULL; free(p)) {
        REQUIRE(datagram_send(r->socket, &ip, r->server->address.port, packet_bytes(p)));
    }
    serve(r);
    for (ptrdiff_t size; (size = datagram_receive(r->socket, &ip, &port, bytes, sizeof bytes)) > 0;) {
        carry(r, r->down, wire_bytes(bytes, (size_t)size));
    }
}

static void advance_while(rig *r, peer_state state) {
    while (r->client.state == state) {
        advance(r);
    }
}

/* A packet is its mode, its number, and bytes that follow from those. Every tenth needs fragments. */
static throng_bytes make(uint8_t mode, uint32_t number, bool large) {
    static uint8_t bytes[40000];
    uint64_t seed = number;
    size_t size = 5 + draw(&seed, !large ? 4 : number % 10 != 0 ? 1500 : mode == RELIABLE ? sizeof bytes - 5 : 4000);
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)draw(&seed, 256);
    }
    bytes[0] = mode;
    store32(bytes + 1, number);
    return wire_bytes(bytes, size);
}

typedef struct tally {
    uint32_t count[UNSEQUENCED + 1], next[UNSEQUENCED + 1];
    bool seen[PACKETS];
} tally;

static void check_arrivals(rig *r, tally *t, bool large) {
    for (packet *p; (p = packets_pop(&r->arrived)) != NULL; free(p)) {
        uint8_t mode = p->data[0];
        uint32_t number = load32(p->data + 1);
        REQUIRE(wire_equal(packet_bytes(p), make(mode, number, large)));
        REQUIRE(mode == RELIABLE ? number == t->next[mode] : mode == UNRELIABLE ? number >= t->next[mode] : !t->seen[number]);
        if (mode == UNSEQUENCED) {
            t->seen[number] = true;
        }
        t->next[mode] = number + 1;
        t->count[mode]++;
    }
}

static void echoes_survive_a_bad_network(uint64_t seed, uint32_t loss, uint32_t jitter) {
    rig r = {.seed = seed, .loss = loss, .jitter = jitter};
    tally t = {.seen = {false}};
    start(&r, 1200);
    advance_while(&r, PEER_CONNECTING);
    for (uint32_t number = 0; t.count[RELIABLE] < PACKETS; number++) {
        for (uint8_t mode = RELIABLE; number < PACKETS && mode <= UNSEQUENCED; mode++) {
            peer_send(&r.client, make(mode, number, true), (send_mode)(mode - RELIABLE));
        }
        for (int i = 0; i < 20; i++) {
            advance(&r);
        }
        check_arrivals(&r, &t, true);
        REQUIRE(r.client.state == PEER_CONNECTED);
    }
    REQUIRE(r.largest_sent == 1200 && r.client.mtu == 1200 && t.count[UNRELIABLE] > 0 && t.count[UNSEQUENCED] > 0);
    REQUIRE(loss > 0 || (t.count[UNRELIABLE] == PACKETS && t.count[UNSEQUENCED] == PACKETS && r.client.out.resends == 0));
    peer_leave(&r.client);
    advance_while(&r, PEER_LEAVING);
    while (!r.server_saw_leave) {
        advance(&r);
    }
    stop(&r);
}

static void sequence_numbers_wrap(void) {
    for (uint8_t mode = RELIABLE; mode <= UNRELIABLE; mode++) {
        rig r = {.seed = 1};
        tally t = {.seen = {false}};
        start(&r, 1200);
        advance_while(&r, PEER_CONNECTING);
        for (uint32_t number = 0; t.next[mode] < 70000; advance(&r)) {
            for (int i = 0; i < 50 && number < 70000; i++) {
                peer_send(&r.client, make(mode, number++, false), (send_mode)(mode - RELIABLE));
            }
            check_arrivals(&r, &t, false);
        }
        REQUIRE(t.count[mode] == 70000);
        stop(&r);
    }
}

static void a_narrow_path_is_found_at_the_start_and_later(void) {
    for (int later = 0; later <= 1; later++) {
        rig r = {.seed = 2, .loss = 10, .widest = later ? 0 : 1100};
        start(&r, PEER_MAX_MTU);
        advance_while(&r, PEER_CONNECTING);
        while (later && r.client.mtu == PEER_MIN_MTU) {
            advance(&r);
        }
        r.widest = 1100;
        peer_send(&r.client, make(RELIABLE, 10, true), SEND_RELIABLE);
        advance_while(&r, PEER_CONNECTED);
        REQUIRE(r.client.state == PEER_TOO_WIDE && r.client.probe.passed == 1000);
        stop(&r);
    }
}

static void unsequenced_packets_pass_a_full_window(void) {
    rig r = {.seed = 4};
    uint8_t bytes[PEER_MAX_MTU];
    start(&r, PEER_MIN_MTU);
    advance_while(&r, PEER_CONNECTING);
    while (r.client.out.waiting.bytes < 2 * PEER_WINDOW) {
        peer_send(&r.client, make(RELIABLE, 10, true), SEND_RELIABLE);
    }
    peer_send(&r.client, make(UNSEQUENCED, 0, false), SEND_UNSEQUENCED);
    while (peer_next_datagram(&r.client, now(&r), bytes) > 0) {
    }
    REQUIRE(r.client.out.unsequenced == 0 && r.client.out.waiting.bytes > PEER_WINDOW / 2);
    stop(&r);
}

static void either_end_may_disconnect(void) {
    for (int server = 0; server <= 1; server++) {
        rig r = {.seed = 3};
        start(&r, PEER_MIN_MTU);
        while (r.server->peers[0].state != ENET_PEER_STATE_CONNECTED) {
            advance(&r);
        }
        if (server) {
            enet_peer_disconnect(&r.server->peers[0], 1234);
        } else {
            peer_hang_up(&r.client);
        }
        for (int i = 0; i < 20; i++) {
            advance(&r);
        }
        REQUIRE(r.server_saw_leave && r.client.state == PEER_DISCONNECTED && r.client.code == (server ? 1234 : 0));
        stop(&r);
    }
}

int main(void) {
    echoes_survive_a_bad_network(1, 0, 0);
    for (uint64_t seed = 1; seed <= 3; seed++) {
        echoes_survive_a_bad_network(seed, 10, 4);
        echoes_survive_a_bad_network(seed, 25, 10);
    }
    sequence_numbers_wrap();
    a_narrow_path_is_found_at_the_start_and_later();
    unsequenced_packets_pass_a_full_window();
    either_end_may_disconnect();
    return 0;
}
