/* A client with no socket, for feeding packets to throng_client_poll. */
#ifndef CLIENT_OFFLINE_H
#define CLIENT_OFFLINE_H

#include <stdio.h>
#include <stdlib.h>

#include "client/state.h"

#define REQUIRE(condition) require((condition), __FILE__, __LINE__, #condition)

static inline void require(bool holds, const char *file, int line, const char *text) {
    if (!holds) {
        (void)fprintf(stderr, "%s:%d: %s does not hold\n", file, line, text);
        abort();
    }
}

/* It counts as being in a round of polling, so it is not serviced until a poll has returned false. */
static inline throng_client *offline_client(void) {
    throng_client *c = calloc(1, sizeof *c);
    REQUIRE(c != NULL && enet_initialize() == 0);
    c->session = calloc(1, sizeof *c->session);
    REQUIRE(c->session != NULL);
    c->backlog = 1 << 16;
    c->now = 1;
    c->in_round = true;
    return c;
}

static inline void offline_give(throng_client *c, const void *packet, size_t size) {
    packets_push(&c->session->inbox, enet_packet_create(packet, size, 0));
    c->in_round = true;
}

#endif
