/* Feeds a tunnel datagrams, each after a byte of length. None of them can open it, or pass in one that is open. */
#include <sodium.h>

#include "client_offline.h"
#include "seal/tunnel.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint8_t key[NOISE_KEY] = {9};
    tunnel opening, open = {.open = true};
    uint8_t plain[UINT8_MAX];
    REQUIRE(sodium_init() >= 0 && tunnel_start(&opening, key, 0, key));
    for (wire_reader r = wire_reader_of(data, size); r.left > 0;) {
        size_t length = wire_read_u8(&r);
        packet *datagram = packet_new(wire_read_fixed(&r, length < r.left ? length : r.left));
        REQUIRE(tunnel_take_handshake(&opening, packet_bytes(datagram)) != TUNNEL_OPENED);
        REQUIRE(!tunnel_unseal(&open, packet_bytes(datagram), plain) && open.highest == 0);
        free(datagram);
    }
    return 0;
}
