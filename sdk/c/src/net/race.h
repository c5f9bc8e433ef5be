/* When to try which of a host's addresses, by RFC 8305: IPv6 first, the families in turn, and a new attempt each
 * 250 ms while the earlier ones go on. No I/O. */
#ifndef THRONG_NET_RACE_H
#define THRONG_NET_RACE_H

#include "net/host.h"
#include "wire/times.h"

#define RACE_MAX_ATTEMPTS (2 + 2 * LOOKUP_MAX_ADDRESSES)

/* Nothing wakes a sleeper when a look-up ends, so it looks this often. */
#define RACE_POLL_INTERVAL (5 * MILLISECOND)

/* Zeroed, or with only `hints` set, it is ready. */
typedef struct race {
    /* A player's known and avoided addresses, or NULL. With no known one, the race waits a while for the name's
     * newest addresses, so that it follows a relay that has moved. */
    const endpoint *hints;
    ip_address tried[RACE_MAX_ATTEMPTS];
    size_t count;
    uint64_t next_at;
    uint64_t v4_since; /* when there first was an IPv4 address, and no word on IPv6 */
} race;

/* Returns the address to try now, which is then tried[count - 1], or NULL. */
const ip_address *race_next(race *r, const host *h, uint64_t now);

/* An attempt has failed, so the next need not wait. */
static inline void race_failed(race *r) { r->next_at = 0; }

/* Whether no more attempts will start. */
bool race_exhausted(const race *r, const host *h);

/* When to call race_next again. */
uint64_t race_deadline(const race *r, const host *h, uint64_t now);

#endif
