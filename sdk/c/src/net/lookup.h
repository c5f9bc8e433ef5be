/* One question to the system's resolver. That blocks, so it is asked on a thread of its own, which then ends. */
#ifndef THRONG_NET_LOOKUP_H
#define THRONG_NET_LOOKUP_H

#include "net/address.h"

#define LOOKUP_MAX_ADDRESSES 8 /* of one family */

typedef struct lookup_answer {
    ip_address addresses[LOOKUP_MAX_ADDRESSES];
    size_t count;
    bool failed; /* the resolver could not tell, so asking again may help */
    uint64_t at;
} lookup_answer;

typedef struct lookup lookup;

/* Whether the host is an address, which needs no look-up. */
bool lookup_literal(const char *host, ip_address *out);

/* Returns NULL without memory or a thread, or while the process has 64 look-ups under way. */
lookup *lookup_start(const char *host, bool v4);

/* Returns false until it is done. */
bool lookup_take(lookup *l, lookup_answer *out);

/* Waits for nothing, and takes NULL too. */
void lookup_free(lookup *l);

#endif
