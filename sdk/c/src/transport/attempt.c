#include "transport/attempt.h"

#include <sodium.h>
#include <stdlib.h>

#include "wire/system.h"

attempt *attempt_new(const destination *to, uint16_t id, size_t mtu) {
    struct {
        uint32_t connect_id, tunnel_id;
        uint8_t ephemeral[NOISE_KEY];
    } drawn;
    attempt *a = system_random(&drawn, sizeof drawn) ? calloc(1, sizeof *a) : NULL;
    if (!a) {
        return NULL;
    }
    a->socket = NO_SOCKET;
    a->sealed = to->sealed;
    peer_dial(&a->peer, id, drawn.connect_id, mtu, a->sealed ? TUNNEL_OVERHEAD : 0);
    bool started = !a->sealed || tunnel_start(&a->tunnel, to->key, drawn.tunnel_id & TUNNEL_ID_MASK, drawn.ephemeral);
    sodium_memzero(&drawn, sizeof drawn);
    if (!started) {
        attempt_free(a);
        return NULL;
    }
    return a;
}

void attempt_free(attempt *a) {
    socket_close(a->socket);
    peer_free(&a->peer);
    tunnel_erase(&a->tunnel);
    free(a);
}

static bool in_handshake(const attempt *a) { return a->sealed && !a->tunnel.open; }

void attempt_receive(attempt *a, throng_bytes bytes, uint64_t now, connection *into) {
    if (in_handshake(a)) {
        tunnel_news news = tunnel_take_handshake(&a->tunnel, bytes);
        if (news == TUNNEL_REFUSED || news == TUNNEL_OPENED) {
            into->refusal = news == TUNNEL_REFUSED ? a->tunnel.refusal : 0;
        }
        return;
    }
    uint8_t plain[PEER_MAX_MTU];
    if (a->sealed) {
        if (bytes.size > PEER_MAX_MTU || !tunnel_unseal(&a->tunnel, bytes, plain)) {
            return;
        }
        bytes = wire_bytes(plain, bytes.size - TUNNEL_OVERHEAD);
    }
    into->heard = peer_receive(&a->peer, bytes, now, &into->packets) || into->heard;
}

size_t attempt_next_datagram(attempt *a, uint64_t now, uint8_t out[PEER_MAX_MTU]) {
    if (!a->sealed) {
        return peer_next_datagram(&a->peer, now, out);
    }
    if (in_handshake(a)) {
        throng_bytes request = tunnel_next_request(&a->tunnel, now);
        if (request.size > 0) {
            memcpy(out, request.data, request.size);
        }
        return request.size;
    }
    uint8_t plain[PEER_MAX_MTU];
    size_t size = peer_next_datagram(&a->peer, now, plain);
    return size > 0 ? tunnel_seal(&a->tunnel, wire_bytes(plain, size), out) : 0;
}

uint64_t attempt_deadline(const attempt *a) { return in_handshake(a) ? a->tunnel.request_at : peer_deadline(&a->peer); }
