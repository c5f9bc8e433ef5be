/* A host's addresses. A name is looked up again for each connection, with one question for each family. */
#ifndef THRONG_NET_HOST_H
#define THRONG_NET_HOST_H

#include "net/lookup.h"

/* The last holds what stands for an IPv4 address that has no route. */
enum { FAMILY_V6, FAMILY_V4, FAMILY_NAT64, FAMILIES };

typedef struct host_family {
    lookup_answer answer; /* keeps the earlier addresses when a look-up fails */
    bool pending;
    lookup *lookup;
    uint64_t asked_at;
} host_family;

/* Zeroed, it has no name and no address. */
typedef struct host {
    char name[THRONG_MAX_TEXT + 1];
    bool is_name; /* and not an address */
    host_family families[FAMILIES];
    ip_address unroutable;
} host;

/* Does nothing if it has that name already. */
void host_set(host *h, const char *name);
void host_free(host *h);

/* Asks again, unless the answer is on its way or less than a second old. */
void host_refresh(host *h, uint64_t now);

/* Takes the answers that have come, and gives up on those that have taken 5 s. */
void host_collect(host *h, uint64_t now);

/* Looks for a way through NAT64 to an address that could not be sent to, if that is IPv4 and not loopback. */
void host_note_unroutable(host *h, const ip_address *ip, uint64_t now);

bool host_pending(const host *h);

/* Whether it is a name that has this address. */
bool host_lists(const host *h, const ip_address *ip);

/* Whether the resolver has said that the name has no address. */
bool host_unknown(const host *h);

/* Why a name has no address, or NULL if it has one. */
const char *host_fault(const host *h);

#endif
