#include "seal/noise.h"

#include <sodium.h>

enum { NONCE_SIZE = crypto_aead_chacha20poly1305_IETF_NPUBBYTES };

/* It has exactly the size of a hash, so it starts the handshake as it is. */
static const char protocol[NOISE_KEY + 1] = "Noise_NK_25519_ChaChaPoly_SHA256";

static void write_nonce(uint8_t nonce[NONCE_SIZE], uint32_t counter) {
    memset(nonce, 0, NONCE_SIZE);
    for (int i = 0; i < 4; i++) {
        nonce[4 + i] = (uint8_t)(counter >> 8 * i);
    }
}

void noise_seal(const uint8_t key[NOISE_KEY], uint32_t counter, throng_bytes associated, throng_bytes plain, uint8_t *sealed) {
    uint8_t nonce[NONCE_SIZE];
    write_nonce(nonce, counter);
    (void)crypto_aead_chacha20poly1305_ietf_encrypt(sealed, NULL, plain.data, plain.size, associated.data, associated.size, NULL, nonce, key);
}

bool noise_open(const uint8_t key[NOISE_KEY], uint32_t counter, throng_bytes associated, throng_bytes sealed, uint8_t *plain) {
    uint8_t nonce[NONCE_SIZE];
    write_nonce(nonce, counter);
    return crypto_aead_chacha20poly1305_ietf_decrypt(plain, NULL, NULL, sealed.data, sealed.size, associated.data, associated.size, nonce,
                                                     key) == 0;
}

static void mix_hash(noise_handshake *h, throng_bytes data) {
    crypto_hash_sha256_state state;
    (void)crypto_hash_sha256_init(&state);
    (void)crypto_hash_sha256_update(&state, h->hash, NOISE_KEY);
    (void)crypto_hash_sha256_update(&state, data.data, data.size);
    (void)crypto_hash_sha256_final(&state, h->hash);
}

/* Noise's HKDF with two outputs, of which the first may be the chaining key itself. */
static void derive(const uint8_t chain[NOISE_KEY], throng_bytes input, uint8_t first[NOISE_KEY], uint8_t second[NOISE_KEY]) {
    uint8_t key[NOISE_KEY], block[NOISE_KEY + 1] = {1};
    (void)crypto_auth_hmacsha256(key, input.data, input.size, chain);
    (void)crypto_auth_hmacsha256(first, block, 1, key);
    memcpy(block, first, NOISE_KEY);
    block[NOISE_KEY] = 2;
    (void)crypto_auth_hmacsha256(second, block, sizeof block, key);
    sodium_memzero(key, sizeof key);
    sodium_memzero(block, sizeof block);
}

/* Mixes in a Diffie-Hellman of the ephemeral key, and gives the key for the payload. libsodium refuses a result of zeros. */
static bool mix_exchange(noise_handshake *h, const uint8_t theirs[NOISE_KEY], uint8_t key[NOISE_KEY]) {
    uint8_t shared[NOISE_KEY];
    if (crypto_scalarmult(shared, h->ephemeral, theirs) != 0) {
        return false;
    }
    derive(h->chain, wire_bytes(shared, sizeof shared), h->chain, key);
    sodium_memzero(shared, sizeof shared);
    return true;
}

bool noise_start(noise_handshake *h, throng_bytes prologue, const uint8_t responder[NOISE_KEY], const uint8_t ephemeral[NOISE_KEY],
                 throng_bytes payload, uint8_t *message) {
    uint8_t key[NOISE_KEY];
    memcpy(h->hash, protocol, NOISE_KEY);
    memcpy(h->chain, protocol, NOISE_KEY);
    memcpy(h->ephemeral, ephemeral, NOISE_KEY);
    mix_hash(h, prologue);
    mix_hash(h, wire_bytes(responder, NOISE_KEY));
    if (crypto_scalarmult_base(message, ephemeral) != 0 || !mix_exchange(h, responder, key)) {
        return false;
    }
    mix_hash(h, wire_bytes(message, NOISE_KEY));
    noise_seal(key, 0, wire_bytes(h->hash, NOISE_KEY), payload, message + NOISE_KEY);
    mix_hash(h, wire_bytes(message + NOISE_KEY, payload.size + NOISE_TAG));
    sodium_memzero(key, sizeof key);
    return true;
}

bool noise_finish(const noise_handshake *h, throng_bytes message, uint8_t *payload, noise_keys *keys) {
    if (message.size < NOISE_OVERHEAD) {
        return false;
    }
    noise_handshake next = *h;
    uint8_t key[NOISE_KEY];
    mix_hash(&next, wire_bytes(message.data, NOISE_KEY));
    bool genuine = mix_exchange(&next, message.data, key) &&
                   noise_open(key, 0, wire_bytes(next.hash, NOISE_KEY), wire_bytes(message.data + NOISE_KEY, message.size - NOISE_KEY), payload);
    if (genuine) {
        derive(next.chain, wire_bytes(NULL, 0), keys->sending, keys->receiving);
    }
    sodium_memzero(&next, sizeof next);
    sodium_memzero(key, sizeof key);
    return genuine;
}
