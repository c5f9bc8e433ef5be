#include "cell/hmac.h"

#include <string.h>

/* The fractional bits of the square roots and cube roots of the first primes. */
static const uint32_t initial_state[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};

static const uint32_t round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

typedef struct sha256 {
    uint32_t state[8];
    uint8_t block[HMAC_BLOCK];
    uint64_t size;
} sha256;

static uint32_t rotate(uint32_t x, unsigned by) { return x >> by | x << (32 - by); }

static void compress(sha256 *s) {
    uint32_t w[64], v[8];
    for (size_t i = 0; i < 16; i++) {
        const uint8_t *b = s->block + 4 * i;
        w[i] = (uint32_t)b[0] << 24 | (uint32_t)b[1] << 16 | (uint32_t)b[2] << 8 | b[3];
    }
    for (size_t i = 16; i < 64; i++) {
        uint32_t far = w[i - 15], near = w[i - 2];
        w[i] = w[i - 16] + w[i - 7] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) +
               (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
    }
    memcpy(v, s->state, sizeof v);
    for (size_t i = 0; i < 64; i++) {
        uint32_t choice = (v[4] & v[5]) ^ (~v[4] & v[6]);
        uint32_t majority = (v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]);
        uint32_t t = v[7] + (rotate(v[4], 6) ^ rotate(v[4], 11) ^ rotate(v[4], 25)) + choice + round_constants[i] + w[i];
        uint32_t first = t + (rotate(v[0], 2) ^ rotate(v[0], 13) ^ rotate(v[0], 22)) + majority;
        memmove(v + 1, v, 7 * sizeof *v);
        v[4] += t;
        v[0] = first;
    }
    for (size_t i = 0; i < 8; i++) {
        s->state[i] += v[i];
    }
}

static void add(sha256 *s, uint8_t byte) {
    s->block[s->size++ % HMAC_BLOCK] = byte;
    if (s->size % HMAC_BLOCK == 0) {
        compress(s);
    }
}

/* Hashes the key's block XOR pad, if there is a key, and then the message. */
static void hash(const hmac_key *key, uint8_t pad, throng_bytes message, uint8_t digest[HMAC_SIZE]) {
    sha256 s = {.size = 0};
    memcpy(s.state, initial_state, sizeof s.state);
    for (size_t i = 0; key && i < HMAC_BLOCK; i++) {
        add(&s, key->block[i] ^ pad);
    }
    for (size_t i = 0; i < message.size; i++) {
        add(&s, message.data[i]);
    }
    uint64_t bits = s.size * 8;
    add(&s, 0x80);
    while (s.size % HMAC_BLOCK != HMAC_BLOCK - 8) {
        add(&s, 0);
    }
    for (int shift = 56; shift >= 0; shift -= 8) {
        add(&s, (uint8_t)(bits >> shift));
    }
    for (size_t i = 0; i < HMAC_SIZE; i++) {
        digest[i] = (uint8_t)(s.state[i / 4] >> (24 - 8 * (i % 4)));
    }
}

hmac_key hmac_key_of(throng_bytes secret) {
    hmac_key key = {{0}};
    if (secret.size > HMAC_BLOCK) {
        hash(NULL, 0, secret, key.block);
    } else if (secret.size > 0) {
        memcpy(key.block, secret.data, secret.size);
    }
    return key;
}

void hmac_sign(const hmac_key *key, throng_bytes message, uint8_t mac[HMAC_SIZE]) {
    uint8_t inner[HMAC_SIZE];
    hash(key, 0x36, message, inner);
    hash(key, 0x5c, (throng_bytes){inner, sizeof inner}, mac);
}

bool hmac_equal(const uint8_t mac[HMAC_SIZE], throng_bytes other) {
    if (other.size != HMAC_SIZE) {
        return false;
    }
    volatile uint8_t difference = 0;
    for (size_t i = 0; i < HMAC_SIZE; i++) {
        difference |= mac[i] ^ other.data[i];
    }
    return difference == 0;
}
