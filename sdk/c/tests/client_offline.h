/* A client on a transport that the test plays by hand: no socket, and a clock that moves only when told. */
#ifndef CLIENT_OFFLINE_H
#define CLIENT_OFFLINE_H

#include <stdio.h>
#include <stdlib.h>

#include "client/state.h"

#define REQUIRE(condition) require((condition), __FILE__, __LINE__, #condition)
#define BYTES(...) wire_bytes((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static inline void require(bool holds, const char *file, int line, const char *text) {
    if (!holds) {
        (void)fprintf(stderr, "%s:%d: %s does not hold\n", file, line, text);
        abort();
    }
}

static inline uint32_t draw(uint64_t *seed, uint32_t limit) {
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(*seed >> 33) % limit;
}

/* It lasts as long as the client, so that a test can look at one that is closed. */
typedef struct scripted_connection {
    connection shown;
    struct scripted_connection *earlier;
    destination to;
    packet_queue sent;
    bool closed, hung_up;
} scripted_connection;

typedef struct script {
    transport calls;
    uint64_t now, waited_until;
    uint8_t draws;
    scripted_connection *latest;
} script;

static inline script *script_of(const throng_client *c) { return (script *)c->transport; }

static inline uint64_t script_now(transport *t) { return ((script *)t)->now; }
static inline bool script_random(transport *t, void *out, size_t size) { return memset(out, ++((script *)t)->draws, size) != NULL; }
static inline void script_idle(transport *t) { (void)t; }
static inline void script_wait(transport *t, uint64_t until) { ((script *)t)->waited_until = until; }

static inline connection *script_open(transport *t, const destination *to) {
    scripted_connection *c = calloc(1, sizeof *c);
    REQUIRE(c != NULL);
    *c = (scripted_connection){.earlier = ((script *)t)->latest, .to = *to};
    ((script *)t)->latest = c;
    return &c->shown;
}

static inline void script_send(transport *t, connection *c, throng_bytes bytes, send_mode mode) {
    (void)t;
    REQUIRE(c->state == CONNECTION_OPEN && (mode == SEND_RELIABLE) == (bytes.data[0] < PACKET_LOOSE));
    REQUIRE(packets_push_copy(&((scripted_connection *)c)->sent, bytes));
}

static inline void script_leave(transport *t, connection *c) {
    (void)t;
    c->state = CONNECTION_LEAVING;
}

static inline void script_close(transport *t, connection *shown, bool hang_up) {
    scripted_connection *c = (scripted_connection *)shown;
    (void)t;
    REQUIRE(!c->closed);
    c->closed = true;
    c->hung_up = hang_up;
}

static inline void script_free(transport *t) {
    for (scripted_connection *c = ((script *)t)->latest, *earlier; c; c = earlier) {
        earlier = c->earlier;
        REQUIRE(c->closed);
        packets_clear(&c->shown.packets);
        packets_clear(&c->sent);
        free(c);
    }
    free(t);
}

static inline throng_client *scripted_client(const throng_client_options *options) {
    script *s = calloc(1, sizeof *s);
    throng_client *c = NULL;
    REQUIRE(s != NULL);
    s->calls = (transport){script_now,   script_random, script_open, script_send, script_leave,
                           script_close, script_idle,   script_idle, script_wait, script_free};
    s->now = 10 * SECOND;
    REQUIRE(client_new(&s->calls, options, &c) == THRONG_OK);
    return c;
}

/* One that has not connected, and takes packets straight into its inbox. */
static inline throng_client *offline_client(void) {
    throng_client *c = scripted_client(NULL);
    c->backlog = 1 << 16;
    return c;
}

static inline void offline_give(throng_client *c, const void *packet, size_t size) {
    REQUIRE(packets_push_copy(&c->session->inbox, wire_bytes(packet, size)));
}

#endif
