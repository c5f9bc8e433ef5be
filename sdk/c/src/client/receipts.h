/* Which of the latest Deltas packets were complete, and when to tell the relay. */
#ifndef THRONG_CLIENT_RECEIPTS_H
#define THRONG_CLIENT_RECEIPTS_H

#include "wire/times.h"
#include "wire/wire.h"

/* Zeroed, none has come. */
typedef struct receipts {
    bool started;
    uint32_t newest, missing; /* as in Received */

    /* Of the packets that have not been confirmed. */
    uint32_t waiting, first_tick, last_tick;
    uint64_t first_at;
} receipts;

void receipts_add(receipts *r, uint32_t sequence, uint32_t tick, uint64_t now);

/* Whether to queue Received before the next packet, lest some pass out of its reach. */
bool receipts_full(const receipts *r);

/* Whether the news is worth a datagram of its own. */
bool receipts_overdue(const receipts *r, uint64_t now);

/* When it will be, or NEVER. */
uint64_t receipts_deadline(const receipts *r);

#endif
