/* The initiator of Noise_NK_25519_ChaChaPoly_SHA256, on libsodium's primitives:
 *
 *     <- s
 *     ...
 *     -> e, es
 *     <- e, ee */
#ifndef THRONG_SEAL_NOISE_H
#define THRONG_SEAL_NOISE_H

#include "wire/wire.h"

enum { NOISE_KEY = 32, NOISE_TAG = 16, NOISE_OVERHEAD = NOISE_KEY + NOISE_TAG };

typedef struct noise_handshake {
    uint8_t hash[NOISE_KEY], chain[NOISE_KEY], ephemeral[NOISE_KEY];
} noise_handshake;

typedef struct noise_keys {
    uint8_t sending[NOISE_KEY], receiving[NOISE_KEY];
} noise_keys;

/* Writes the first message, which is NOISE_OVERHEAD longer than its payload. Fails on a weak key. */
bool noise_start(noise_handshake *h, throng_bytes prologue, const uint8_t responder[NOISE_KEY], const uint8_t ephemeral[NOISE_KEY],
                 throng_bytes payload, uint8_t *message);

/* Reads the second message. */
bool noise_finish(const noise_handshake *h, throng_bytes message, uint8_t *payload, noise_keys *keys);

/* What is sealed is NOISE_TAG longer than what it holds. */
void noise_seal(const uint8_t key[NOISE_KEY], uint32_t counter, throng_bytes associated, throng_bytes plain, uint8_t *sealed);
bool noise_open(const uint8_t key[NOISE_KEY], uint32_t counter, throng_bytes associated, throng_bytes sealed, uint8_t *plain);

#endif
