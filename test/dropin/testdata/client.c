/* Plays through server.c's commands with several libenet clients, and prints what each saw.
 * Usage: client PORT tour|stay|quit|overstep */
#include "common.h"

#define CLIENTS 6

typedef struct client {
    ENetHost *host;
    ENetPeer *peer;
    FILE *log;
    char *text;
    size_t size, awaited;
} client;

static client clients[CLIENTS];
static ENetAddress address;

static void service(client *c) {
    for (ENetEvent e; c->host && enet_host_service(c->host, &e, 0) > 0;) {
        if (e.type == ENET_EVENT_TYPE_RECEIVE) {
            print_packet(c->log, &e);
            enet_packet_destroy(e.packet);
        } else if (e.type == ENET_EVENT_TYPE_CONNECT) {
            never_throttle(e.peer);
            fputs("connect\n", c->log);
        } else {
            fprintf(c->log, "disconnect data=%u\n", e.data);
        }
        fflush(c->log);
    }
}

static void print_logs(void) {
    for (int i = 0; i < CLIENTS; i++) {
        if (clients[i].log) {
            fclose(clients[i].log);
            printf("-- client %d\n%s", i, clients[i].text);
            free(clients[i].text);
        }
    }
}

/* Waits for text in the client's log, after what was last awaited there. */
static void await(int who, const char *text) {
    client *c = &clients[who];
    const char *found = NULL;
    for (enet_uint32 start = enet_time_get(); !(found = strstr(c->text + c->awaited, text));) {
        REQUIRE(enet_time_get() - start < 40000);
        enet_uint32 condition = ENET_SOCKET_WAIT_RECEIVE;
        enet_socket_wait(c->host->socket, &condition, 1);
        for (int i = 0; i < CLIENTS; i++) {
            service(&clients[i]);
        }
    }
    c->awaited = (size_t)(found - c->text) + strlen(text);
}

static void dial(int who, size_t channels) {
    client *c = &clients[who];
    ENetAddress any_port = loopback(0);
    c->host = enet_host_create(&any_port, 1, 0, 0, 0);
    c->peer = enet_host_connect(c->host, &address, channels, 0xfffffff0u + (enet_uint32)who);
    c->log = open_memstream(&c->text, &c->size);
    fflush(c->log);
}

static void join(int who, size_t channels) {
    dial(who, channels);
    await(who, "welcome");
}

static void say(int who, const char *text) { REQUIRE(enet_peer_send(clients[who].peer, 0, text_packet(text)) == 0); }

static void ask(int who, const char *text, const char *answer) {
    say(who, text);
    await(who, answer);
}

static void echo(enet_uint8 channel, enet_uint32 flags, size_t size) {
    ENetPacket *packet = enet_packet_create(NULL, size, flags);
    for (size_t i = 0; i < size; i++) {
        packet->data[i] = (enet_uint8)('e' + i * i % 19);
    }
    REQUIRE(enet_peer_send(clients[0].peer, channel, packet) == 0);
    await(0, "receive");
}

static void await_all(const char *text) {
    for (int i = 0; i < 3; i++) {
        await(i, text);
    }
}

static void tour_packets(void) {
    char port[32];
    echo(0, ENET_PACKET_FLAG_RELIABLE, 0);
    echo(2, ENET_PACKET_FLAG_RELIABLE, 200000);
    echo(1, 0, 100);
    echo(1, ENET_PACKET_FLAG_UNSEQUENCED, 100);
    echo(2, ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT, 5000);
    ask(0, "unreliable", "long");
    snprintf(port, sizeof port, "port %05u of mine", clients[1].host->address.port);
    ask(1, port, "checked");
    say(0, "interleave");
    await_all("the end");
    ask(0, "count", "'reliable");
    await(0, "'reliable");
    ask(0, "time out", "waited");
    ask(1, "gather", "go on");
    say(1, "first");
    ask(1, "second", "second");
    ask(2, "others", "others work");
}

static void tour_partings(void) {
    ask(1, "disconnect", "disconnect");
    await(0, "seen to go");
    ask(2, "later", "disconnect");
    await(0, "seen to go");
    join(3, 1);
    ask(3, "now", "disconnect");
    await(0, "one has gone");
    join(4, 1);
    say(4, "farewell");
    ask(4, "echo", "echo");
    enet_peer_disconnect(clients[4].peer, 99);
    await(4, "disconnect");
    await(0, "seen to go");
    join(5, 1);
    say(5, "reset");
    enet_host_flush(clients[5].host);
    enet_host_destroy(clients[5].host); /* libenet would leave it to time out */
    clients[5].host = NULL;
    await(0, "one is reset");
}

int main(int argc, char **argv) {
    REQUIRE(argc == 3 && enet_initialize() == 0 && atexit(print_logs) == 0);
    address = loopback(atoi(argv[1]));
    if (strcmp(argv[2], "stay") == 0) {
        dial(0, 1);
        await(0, "disconnect");
        return 0;
    }
    if (strcmp(argv[2], "overstep") == 0) {
        dial(0, 2);
        await(0, "receive");
        REQUIRE(enet_peer_send(clients[0].peer, 1, text_packet("two")) == 0);
        say(0, "one");
        ask(0, "four", "disconnect");
        return 0;
    }
    join(0, 8);
    if (strcmp(argv[2], "tour") == 0) {
        join(1, 1);
        join(2, 1);
        tour_packets();
        tour_partings();
    }
    ask(0, "quit", "disconnect");
    return 0;
}
