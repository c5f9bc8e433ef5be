#include "seal/tunnel.h"

#include <sodium.h>

#include "wire/times.h"

#define REQUEST_INTERVAL (250 * MILLISECOND)
#define WHITE_SPACE " \t\r\n\v\f"

enum { KIND_DATA = 0xf0, KIND_REQUEST, KIND_COOKIE, KIND_REPLY, KIND_REFUSAL };
enum { VERSION = 1, SUITE = 1, PREFIX = 4, KEY_ID = 4, REQUEST_HEAD = PREFIX + 2 + KEY_ID, COOKIE_SIZE = 16, DATA_HEAD = 8 };

static void store_u32(uint8_t *at, uint32_t value) {
    for (int i = 0; i < 4; i++) {
        at[i] = (uint8_t)(value >> 8 * i);
    }
}

static uint32_t load_u32(const uint8_t *at) { return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24; }

static bool is_kind(const tunnel *t, throng_bytes bytes, uint32_t kind) { return load_u32(bytes.data) == (t->id << 8 | kind); }

bool tunnel_parse_key(const char *text, uint8_t key[NOISE_KEY]) {
    static const uint8_t any_private_key[NOISE_KEY] = {9};
    uint8_t shared[NOISE_KEY];
    size_t size = 0;
    const char *start = text + strspn(text, WHITE_SPACE), *end = start;
    return sodium_hex2bin(key, NOISE_KEY, start, strlen(start), NULL, &size, &end) == 0 && size == NOISE_KEY &&
           end[strspn(end, WHITE_SPACE)] == '\0' && crypto_scalarmult(shared, any_private_key, key) == 0;
}

bool tunnel_start(tunnel *t, const uint8_t relay_key[NOISE_KEY], uint32_t id, const uint8_t ephemeral[NOISE_KEY]) {
    uint8_t digest[crypto_hash_sha256_BYTES], prologue[4 + REQUEST_HEAD] = WIRE_MAGIC;
    *t = (tunnel){.id = id, .request = {[PREFIX] = VERSION, SUITE}};
    store_u32(t->request, id << 8 | KIND_REQUEST);
    (void)crypto_hash_sha256(digest, relay_key, NOISE_KEY);
    memcpy(t->request + REQUEST_HEAD - KEY_ID, digest, KEY_ID);
    memcpy(prologue + 4, t->request, REQUEST_HEAD);
    return noise_start(&t->handshake, wire_bytes(prologue, sizeof prologue), relay_key, ephemeral, wire_bytes(NULL, 0),
                       t->request + REQUEST_HEAD);
}

void tunnel_erase(tunnel *t) { sodium_memzero(t, sizeof *t); }

throng_bytes tunnel_next_request(tunnel *t, uint64_t now) {
    if (now < t->request_at) {
        return wire_bytes(NULL, 0);
    }
    t->request_at = now + REQUEST_INTERVAL;
    return wire_bytes(t->request, sizeof t->request);
}

tunnel_news tunnel_take_handshake(tunnel *t, throng_bytes bytes) {
    if (t->open || bytes.size <= PREFIX) {
        return TUNNEL_DROPPED;
    }
    throng_bytes body = wire_bytes(bytes.data + PREFIX, bytes.size - PREFIX);
    uint8_t no_payload[1];
    if (body.size == COOKIE_SIZE && is_kind(t, bytes, KIND_COOKIE)) {
        memcpy(t->request + TUNNEL_REQUEST_SIZE - COOKIE_SIZE, body.data, COOKIE_SIZE);
        t->request_at = t->has_cookie ? t->request_at : 0;
        t->has_cookie = true;
        return TUNNEL_COOKIE;
    }
    if (body.size == 1 && is_kind(t, bytes, KIND_REFUSAL) && (body.data[0] == THRONG_REASON_WRONG_KEY || body.data[0] == THRONG_REASON_VERSION)) {
        t->refusal = (throng_reason)body.data[0];
        return TUNNEL_REFUSED;
    }
    if (body.size != NOISE_OVERHEAD || !is_kind(t, bytes, KIND_REPLY) || !noise_finish(&t->handshake, body, no_payload, &t->keys)) {
        return TUNNEL_DROPPED;
    }
    sodium_memzero(&t->handshake, sizeof t->handshake);
    t->open = true;
    return TUNNEL_OPENED;
}

size_t tunnel_seal(tunnel *t, throng_bytes plain, uint8_t *out) {
    if (t->sent > UINT32_MAX) {
        return 0;
    }
    uint32_t counter = (uint32_t)t->sent++;
    store_u32(out, t->id << 8 | KIND_DATA);
    store_u32(out + PREFIX, counter);
    noise_seal(t->keys.sending, counter, wire_bytes(out, DATA_HEAD), plain, out + DATA_HEAD);
    return plain.size + TUNNEL_OVERHEAD;
}

static uint8_t *seen_byte(tunnel *t, uint32_t counter) { return &t->seen[counter % TUNNEL_WINDOW / 8]; }
static uint8_t seen_bit(uint32_t counter) { return (uint8_t)(1u << counter % 8); }

static bool is_fresh(tunnel *t, uint32_t counter) {
    return counter > t->highest || (t->highest - counter < TUNNEL_WINDOW && !(*seen_byte(t, counter) & seen_bit(counter)));
}

static void remember(tunnel *t, uint32_t counter) {
    for (uint32_t i = 0; counter > t->highest && i < counter - t->highest && i < TUNNEL_WINDOW; i++) {
        *seen_byte(t, counter - i) &= (uint8_t)~seen_bit(counter - i);
    }
    t->highest = counter > t->highest ? counter : t->highest;
    *seen_byte(t, counter) |= seen_bit(counter);
}

bool tunnel_unseal(tunnel *t, throng_bytes bytes, uint8_t *out) {
    if (!t->open || bytes.size < TUNNEL_OVERHEAD || !is_kind(t, bytes, KIND_DATA)) {
        return false;
    }
    uint32_t counter = load_u32(bytes.data + PREFIX);
    throng_bytes head = wire_bytes(bytes.data, DATA_HEAD), sealed = wire_bytes(bytes.data + DATA_HEAD, bytes.size - DATA_HEAD);
    if (!is_fresh(t, counter) || !noise_open(t->keys.receiving, counter, head, sealed, out)) {
        return false;
    }
    remember(t, counter);
    return true;
}
