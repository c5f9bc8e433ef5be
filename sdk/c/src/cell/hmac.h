/* HMAC-SHA256 (RFC 2104, FIPS 180-4), for the handshake. */
#ifndef THRONG_CELL_HMAC_H
#define THRONG_CELL_HMAC_H

#include "throng/common.h"

#define HMAC_SIZE 32
#define HMAC_BLOCK 64

typedef struct hmac_key {
    uint8_t block[HMAC_BLOCK];
} hmac_key;

hmac_key hmac_key_of(throng_bytes secret);
void hmac_sign(const hmac_key *key, throng_bytes message, uint8_t mac[HMAC_SIZE]);

/* Takes as long wherever they differ. */
bool hmac_equal(const uint8_t mac[HMAC_SIZE], throng_bytes other);

#endif
