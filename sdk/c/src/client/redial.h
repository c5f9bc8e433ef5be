/* Joins again, at the address that was dialled, when a session is lost. */
#ifndef THRONG_CLIENT_REDIAL_H
#define THRONG_CLIENT_REDIAL_H

#include "throng/client.h"
#include "wire/wire.h"

/* Zeroed, it is off. */
typedef struct redial {
    uint64_t window;
    wire_writer data;
    bool needs_token;

    bool had_joined;
    bool waiting;      /* between attempts */
    uint32_t attempts; /* since the latest JOINED */
    uint64_t at, give_up_at;
    wire_writer token; /* for the next attempt */
    bool has_token;
} redial;

/* Says whether the session that has ended will be followed by another. */
bool redial_plan(throng_client *c);
void redial_if_due(throng_client *c);
uint64_t redial_deadline(const redial *r);

void redial_free(redial *r);

#endif
