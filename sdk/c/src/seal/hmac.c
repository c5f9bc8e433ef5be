/* Takes the place of cell/hmac.c in the library that links libsodium. */
#include "cell/hmac.h"

#include <sodium.h>
#include <string.h>

hmac_key hmac_key_of(throng_bytes secret) {
    hmac_key key = {{0}};
    if (secret.size > HMAC_BLOCK) {
        (void)crypto_hash_sha256(key.block, secret.data, secret.size);
    } else if (secret.size > 0) {
        memcpy(key.block, secret.data, secret.size);
    }
    return key;
}

void hmac_sign(const hmac_key *key, throng_bytes message, uint8_t mac[HMAC_SIZE]) {
    crypto_auth_hmacsha256_state state;
    (void)crypto_auth_hmacsha256_init(&state, key->block, HMAC_BLOCK);
    (void)crypto_auth_hmacsha256_update(&state, message.data, message.size);
    (void)crypto_auth_hmacsha256_final(&state, mac);
}

bool hmac_equal(const uint8_t mac[HMAC_SIZE], throng_bytes other) { return other.size == HMAC_SIZE && crypto_verify_32(mac, other.data) == 0; }
