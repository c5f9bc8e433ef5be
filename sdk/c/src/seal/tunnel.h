/* The player's end of a tunnel, which seals the datagrams of one ENet connection. No I/O.
 * Each datagram starts with kind:1 | tunnel:3, and goes on:
 *
 *     Request   version:1 | suite:1 | key id:4 | noise:48 | cookie:16
 *     Cookie    cookie:16
 *     Reply     noise:48
 *     Refusal   reason:1
 *     Data      counter:4 | ciphertext | tag:16 */
#ifndef THRONG_SEAL_TUNNEL_H
#define THRONG_SEAL_TUNNEL_H

#include "seal/noise.h"

enum { TUNNEL_REQUEST_SIZE = 74, TUNNEL_OVERHEAD = 24, TUNNEL_WINDOW = 1024, TUNNEL_ID_MASK = 0xffffff };

typedef struct tunnel {
    uint32_t id;
    bool open;

    /* Until it is open. */
    noise_handshake handshake;
    uint8_t request[TUNNEL_REQUEST_SIZE];
    uint64_t request_at; /* when that is next due */
    bool has_cookie;
    throng_reason refusal;

    noise_keys keys;
    uint64_t sent;
    uint32_t highest;
    uint8_t seen[TUNNEL_WINDOW / 8];
} tunnel;

typedef enum tunnel_news { TUNNEL_DROPPED, TUNNEL_COOKIE, TUNNEL_REFUSED, TUNNEL_OPENED } tunnel_news;

/* Reads a relay's key as `throng keygen` prints it, and fails on a weak one too. Call sodium_init first. */
bool tunnel_parse_key(const char *text, uint8_t key[NOISE_KEY]);

/* `ephemeral` is random. Fails on a weak key. */
bool tunnel_start(tunnel *t, const uint8_t relay_key[NOISE_KEY], uint32_t id, const uint8_t ephemeral[NOISE_KEY]);
void tunnel_erase(tunnel *t);

/* Until it is open: the Request if it is due, and what comes back. */
throng_bytes tunnel_next_request(tunnel *t, uint64_t now);
tunnel_news tunnel_take_handshake(tunnel *t, throng_bytes bytes);

/* Returns the size, which is 0 once the counters are used up. */
size_t tunnel_seal(tunnel *t, throng_bytes plain, uint8_t *out);

/* Returns false for a datagram that is changed, replayed or another tunnel's. `out` takes TUNNEL_OVERHEAD fewer bytes. */
bool tunnel_unseal(tunnel *t, throng_bytes bytes, uint8_t *out);

#endif
