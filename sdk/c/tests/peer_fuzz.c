/* Feeds the ENet client datagrams, each after a byte of length and a byte that moves the time and steers the game. The
 * address in each header is put right, and the first byte says whether the handshake is done already. */
#include "client_offline.h"
#include "peer/peer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void drain(peer *p, uint64_t now) {
    uint8_t out[PEER_MAX_MTU];
    for (size_t size; (size = peer_next_datagram(p, now, out)) > 0;) {
        REQUIRE(size <= p->agreed_mtu);
    }
    REQUIRE(peer_deadline(p) > now);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint8_t verify[48] = {0x80, 0, 0, 0, COMMAND_VERIFY | COMMAND_ACKNOWLEDGE, CONTROL_CHANNEL, [14] = 4, [23] = 1};
    static const uint8_t payload[2000];
    wire_reader r = wire_reader_of(data, size);
    packet_queue arrived = {0};
    uint64_t now = 1;
    peer p;
    peer_dial(&p, 0, 0, 1200, 0);
    drain(&p, now);
    if (wire_read_u8(&r) != 0) {
        REQUIRE(peer_receive(&p, wire_bytes(verify, sizeof verify), now, &arrived) && p.state == PEER_CONNECTED);
    }
    while (r.left > 0) {
        size_t length = wire_read_u8(&r);
        uint8_t choice = wire_read_u8(&r);
        packet *datagram = packet_new(wire_read_fixed(&r, length < r.left ? length : r.left));
        if (datagram->size >= 2) {
            store16(datagram->data, (load16(datagram->data) & HEADER_TIMED) | p.in_address);
        }
        now += (choice >> 3) * 20 * MILLISECOND;
        (void)peer_receive(&p, packet_bytes(datagram), now, &arrived);
        free(datagram);
        if (choice == UINT8_MAX) {
            peer_leave(&p);
        } else if (choice & 1) {
            peer_send(&p, wire_bytes(payload, choice & 2 ? sizeof payload : 1), (send_mode)(choice % 3));
        }
        drain(&p, now);
        packets_clear(&arrived);
    }
    peer_free(&p);
    return 0;
}
