#include "transport/udp.h"

#include <sodium.h>
#include <stdlib.h>

#include "net/race.h"
#include "transport/attempt.h"
#include "wire/system.h"

enum {
    MAX_HOSTS = 4,          /* a session and its portal's, each opening a dial and a redirect */
    DATAGRAMS_A_ROUND = 4096 /* lets the game's poll end however fast they come */
};

typedef struct udp_connection {
    connection shown; /* comes first, so that either pointer gives the other */
    struct udp_connection *next;
    destination to;
    host *host; /* only while it is opening */
    race race;
    attempt *attempts; /* a list, which is the winner alone once there is one */
} udp_connection;

typedef struct udp {
    transport calls; /* comes first, so that either pointer gives the other */
    udp_connection *connections;
    host hosts[MAX_HOSTS]; /* they outlive connections, as a slow look-up may */
    size_t mtu;
    uint16_t next_id;
    throng_socket game; /* zeroed, each attempt has a socket of its own */
} udp;

static udp *udp_of(transport *t) { return (udp *)t; }
static udp_connection *connection_of(connection *c) { return (udp_connection *)c; }

/* ---- Opening ---- */

static bool host_in_use(const udp *u, const host *h) {
    const udp_connection *c = u->connections;
    while (c && c->host != h) {
        c = c->next;
    }
    return c != NULL;
}

static host *find_host(udp *u, const char *name) {
    host *spare = NULL;
    for (host *h = u->hosts; h < u->hosts + MAX_HOSTS; h++) {
        if (!host_in_use(u, h) && (!spare || spare->is_name)) {
            spare = h;
        }
        if (strcmp(h->name, name) == 0) {
            return h;
        }
    }
    if (spare) {
        host_set(spare, name);
    }
    return spare;
}

static void drop_attempt(attempt **link) {
    attempt *a = *link;
    *link = a->next;
    attempt_free(a);
}

static void drop_attempts_but(udp_connection *c, const attempt *kept) {
    for (attempt **link = &c->attempts; *link;) {
        if (*link == kept) {
            link = &(*link)->next;
        } else {
            drop_attempt(link);
        }
    }
}

static void note_failure(udp_connection *c, const ip_address *ip, uint64_t now) {
    race_failed(&c->race);
    host_note_unroutable(c->host, ip, now);
    c->shown.fault = "no address of the relay could be sent to";
}

static void start_attempt(udp *u, udp_connection *c, const ip_address *ip, uint64_t now) {
    attempt *a = attempt_new(&c->to, u->next_id++ % PEER_NO_ID, u->mtu);
    if (!a) {
        race_failed(&c->race);
        return;
    }
    c->shown.tried_at = now;
    a->remote = *ip;
    a->next = c->attempts;
    c->attempts = a;
    a->socket = u->game.send ? NO_SOCKET : datagram_open(ip);
    if (!u->game.send && a->socket == NO_SOCKET) {
        drop_attempt(&c->attempts);
        note_failure(c, ip, now);
    }
}

static void declare_winner(udp_connection *c, const attempt *winner) {
    const ip_address *known = &c->to.at.known;
    drop_attempts_but(c, winner);
    c->shown.remote = winner->remote;
    c->shown.has_siblings = !ip_equal(known, &winner->remote) && host_lists(c->host, known);
    c->shown.fault = NULL;
    c->host = NULL;
}

static void give_up(udp_connection *c) {
    bool hopeless = host_unknown(c->host) && !ip_is_set(&c->to.at.known);
    c->shown.state = CONNECTION_CLOSED;
    c->shown.code = hopeless ? WIRE_REASON_CODE | THRONG_REASON_UNREACHABLE : 0;
    c->host = NULL;
}

/* Shows the session how the winner is. */
static void publish(udp *u, udp_connection *c) {
    static const connection_state states[] = {CONNECTION_OPENING, CONNECTION_OPEN, CONNECTION_LEAVING, CONNECTION_DELIVERED};
    if (c->host || !c->attempts) {
        return;
    }
    const peer *p = &c->attempts->peer;
    c->shown.state = peer_closed(p) ? CONNECTION_CLOSED : states[p->state];
    c->shown.code = p->state == PEER_BROKEN ? WIRE_REASON_CODE | THRONG_REASON_PROTOCOL_ERROR : p->code;
    c->shown.rtt = p->out.rtt;
    c->shown.drained = sender_idle(&p->out);
    if (p->state == PEER_TOO_WIDE && p->probe.passed < u->mtu) {
        u->mtu = p->probe.passed;
    }
}

/* ---- Sending ---- */

static bool send_datagram(const udp *u, const attempt *a, uint16_t port, throng_bytes bytes) {
    if (!u->game.send) {
        return datagram_send(a->socket, &a->remote, port, bytes);
    }
    throng_address to = {.port = port};
    memcpy(to.ip, a->remote.bytes, sizeof to.ip);
    return u->game.send(u->game.context, &to, bytes.data, bytes.size);
}

/* Returns whether all could be sent. */
static bool transmit(const udp *u, const udp_connection *c, attempt *a, uint64_t now) {
    uint8_t bytes[PEER_MAX_MTU];
    bool sent = true;
    for (size_t size; (size = attempt_next_datagram(a, now, bytes)) > 0;) {
        sent = send_datagram(u, a, c->to.at.port, wire_bytes(bytes, size)) && sent;
    }
    return sent;
}

static void run_race(udp *u, udp_connection *c, uint64_t now) {
    host_collect(c->host, now);
    for (;;) {
        for (attempt **link = &c->attempts; *link;) {
            if (transmit(u, c, *link, now)) {
                link = &(*link)->next;
            } else {
                note_failure(c, &(*link)->remote, now);
                drop_attempt(link);
            }
        }
        const ip_address *ip = race_next(&c->race, c->host, now);
        if (!ip) {
            break;
        }
        start_attempt(u, c, ip, now);
    }
    if (c->attempts || c->race.count == 0) {
        c->shown.fault = c->attempts ? NULL : host_fault(c->host);
    }
    if (!c->attempts && race_exhausted(&c->race, c->host)) {
        give_up(c);
    }
}

/* Once a connection is open, a network that is down counts as silence. */
static void flush(transport *t) {
    udp *u = udp_of(t);
    uint64_t now = system_now_us();
    for (udp_connection *c = u->connections; c; c = c->next) {
        if (c->host) {
            run_race(u, c, now);
        } else if (c->attempts) {
            (void)transmit(u, c, c->attempts, now);
            publish(u, c);
        }
    }
}

static connection *open_connection(transport *t, const destination *to) {
    udp *u = udp_of(t);
    host *h = find_host(u, to->at.host);
    udp_connection *c = h ? calloc(1, sizeof *c) : NULL;
    if (!c) {
        return NULL;
    }
    *c = (udp_connection){.next = u->connections, .to = *to, .host = h};
    c->race.hints = &c->to.at;
    u->connections = c;
    host_refresh(h, system_now_us());
    return &c->shown;
}

static void send_packet(transport *t, connection *shown, throng_bytes bytes, send_mode mode) {
    if (shown->state == CONNECTION_OPEN) {
        peer_send(&connection_of(shown)->attempts->peer, bytes, mode);
        publish(udp_of(t), connection_of(shown));
    }
}

static void leave(transport *t, connection *shown) {
    if (shown->state == CONNECTION_OPEN) {
        peer_leave(&connection_of(shown)->attempts->peer);
        publish(udp_of(t), connection_of(shown));
    }
}

static void close_connection(transport *t, connection *shown, bool hang_up) {
    udp *u = udp_of(t);
    udp_connection *c = connection_of(shown), **link = &u->connections;
    attempt *winner = c->host ? NULL : c->attempts;
    if (winner && (hang_up || peer_closed(&winner->peer))) {
        (void)transmit(u, c, winner, system_now_us()); /* what is queued, or the acknowledgement of a DISCONNECT */
    }
    if (winner && hang_up) {
        peer_hang_up(&winner->peer);
        (void)transmit(u, c, winner, system_now_us());
    }
    while (*link != c) {
        link = &(*link)->next;
    }
    *link = c->next;
    drop_attempts_but(c, NULL);
    packets_clear(&shown->packets);
    free(c);
}

/* ---- Receiving ---- */

static void offer(udp_connection *c, attempt *a, const ip_address *from, uint16_t port, throng_bytes bytes, uint64_t now) {
    if (port == c->to.at.port && ip_equal(from, &a->remote)) {
        attempt_receive(a, bytes, now, &c->shown);
    }
}

static bool has_answered(const attempt *a) { return a->peer.state != PEER_CONNECTING; }

/* The first attempt to get an answer wins there and then, so that no other adds to the connection's packets. */
static void read_own_sockets(udp_connection *c, uint64_t now) {
    uint8_t bytes[PEER_MAX_MTU];
    for (attempt *a = c->attempts; a; a = a->next) {
        for (int i = 0; i < DATAGRAMS_A_ROUND; i++) {
            ip_address from = {{0}, 0};
            uint16_t port = 0;
            ptrdiff_t size = datagram_receive(a->socket, &from, &port, bytes, sizeof bytes);
            if (size < 0) {
                break;
            }
            offer(c, a, &from, port, wire_bytes(bytes, (size_t)size), now);
        }
        if (c->host && has_answered(a)) {
            declare_winner(c, a);
            return;
        }
    }
}

static void offer_to_all(udp *u, const throng_address *sender, throng_bytes bytes, uint64_t now) {
    ip_address from = {{0}, 0};
    memcpy(from.bytes, sender->ip, sizeof from.bytes);
    for (udp_connection *c = u->connections; c; c = c->next) {
        for (attempt *a = c->attempts; a; a = a->next) {
            offer(c, a, &from, sender->port, bytes, now);
            if (c->host && has_answered(a)) {
                declare_winner(c, a);
                break;
            }
        }
    }
}

/* Returns whether there was anything. */
static bool read_game_socket(udp *u, uint64_t now) {
    uint8_t bytes[PEER_MAX_MTU];
    int count = 0;
    for (; count < DATAGRAMS_A_ROUND; count++) {
        throng_address from = {{0}, 0};
        size_t size = u->game.receive(u->game.context, &from, bytes, sizeof bytes);
        if (size == 0) {
            break;
        }
        if (size <= sizeof bytes) {
            offer_to_all(u, &from, wire_bytes(bytes, size), now);
        }
    }
    return count > 0;
}

static void receive(transport *t) {
    udp *u = udp_of(t);
    uint64_t now = system_now_us();
    if (u->game.receive) {
        (void)read_game_socket(u, now);
    }
    for (udp_connection *c = u->connections; c; c = c->next) {
        if (!u->game.receive) {
            read_own_sockets(c, now);
        }
        publish(u, c);
    }
}

static void wait_for_work(transport *t, uint64_t until) {
    udp *u = udp_of(t);
    uint64_t now = system_now_us();
    socket_handle sockets[SOCKET_MAX_WATCHED];
    size_t count = 0;
    for (const udp_connection *c = u->connections; c; c = c->next) {
        until = time_min(until, c->host ? race_deadline(&c->race, c->host, now) : NEVER);
        for (const attempt *a = c->attempts; a && count < SOCKET_MAX_WATCHED; a = a->next) {
            until = time_min(until, attempt_deadline(a));
            sockets[count++] = a->socket;
        }
    }
    if (!u->game.receive) {
        sockets_wait(sockets, count, false, time_ms_until(until, now));
        return;
    }
    for (; now < until && !read_game_socket(u, now); now = system_now_us()) {
        sockets_wait(NULL, 0, false, 1);
    }
}

/* ---- The transport itself ---- */

static uint64_t read_clock(transport *t) {
    (void)t;
    return system_now_us();
}

static bool draw_random(transport *t, void *out, size_t size) {
    (void)t;
    return system_random(out, size);
}

static void free_udp(transport *t) {
    for (size_t i = 0; i < MAX_HOSTS; i++) {
        host_free(&udp_of(t)->hosts[i]);
    }
    free(t);
}

throng_result udp_new(transport **out) {
    uint16_t first_id;
    if (!sockets_start() || sodium_init() < 0 || !system_random(&first_id, sizeof first_id)) {
        return THRONG_ERR_SYSTEM;
    }
    udp *u = calloc(1, sizeof *u);
    if (!u) {
        return THRONG_ERR_MEMORY;
    }
    u->calls = (transport){read_clock, draw_random, open_connection, send_packet, leave, close_connection, receive, flush, wait_for_work, free_udp};
    u->mtu = PEER_MAX_MTU;
    u->next_id = first_id;
    *out = &u->calls;
    return THRONG_OK;
}

void udp_set_mtu(transport *t, size_t mtu) { udp_of(t)->mtu = mtu; }
void udp_set_socket(transport *t, const throng_socket *socket) { udp_of(t)->game = *socket; }
