/* Addresses and host:port texts, as plain data. */
#ifndef THRONG_NET_ADDRESS_H
#define THRONG_NET_ADDRESS_H

#include "wire/wire.h"

/* Zeroed, it is none. */
typedef struct ip_address {
    uint8_t bytes[16]; /* IPv4 is mapped: ::ffff:a.b.c.d */
    uint32_t scope;    /* the interface of a link-local address */
} ip_address;

#define ENDPOINT_MAX_AVOIDED 8

/* Where to connect to. It has a host, a known address, or both. */
typedef struct endpoint {
    char host[THRONG_MAX_TEXT + 1]; /* a name, or an address without brackets */
    uint16_t port;
    ip_address known; /* one that has worked, and is tried first */
    ip_address avoided[ENDPOINT_MAX_AVOIDED];
} endpoint;

ip_address ip_from_v4(const void *four_bytes);
bool ip_is_v4(const ip_address *ip);
bool ip_is_loopback(const ip_address *ip);

static inline bool ip_equal(const ip_address *a, const ip_address *b) { return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0; }
static inline bool ip_is_set(const ip_address *ip) { return !ip_equal(ip, &(ip_address){{0}, 0}); }

/* Given what a NAT64 network says of ipv4only.arpa, finds its address for an IPv4 one (RFC 7050, RFC 6052). */
bool ip_through_nat64(const ip_address *sample, const ip_address *v4, ip_address *out);

/* Makes it the known address, and avoids none. */
void endpoint_note_working(endpoint *e, const ip_address *ip);

/* Past the limit, the oldest is tried again. */
void endpoint_avoid(endpoint *e, const ip_address *ip);

/* Takes "host:port" or "[IPv6]:port". The host may be empty. */
bool endpoint_parse(const char *text, endpoint *out);

#endif
