/* The drop-in's sharing of packets, which needs no libenet. */
#include "cell_check.h"
#include "dropin/parcels.c" /* NOLINT(bugprone-suspicious-include): it is not in the tests' archive */

#define PEERS 9

typedef struct run {
    parcels gathered;
    parcel_mark marks[PEERS];
    wire_writer wanted[PEERS]; /* a byte for each packet */
} run;

static void send_one(run *r, uint32_t peer, uint8_t byte) {
    EXPECT(parcels_add(&r->gathered, &(content){byte % 2, 0, {&byte, 1}}, peer + 1, &r->marks[peer]));
    wire_write_u8(&r->wanted[peer], byte);
}

static void send_all(run *r, uint8_t byte) {
    EXPECT(parcels_add_for_all(&r->gathered, &(content){byte % 2, 0, {&byte, 1}}));
    for (int peer = 0; peer < PEERS; peer++) {
        wire_write_u8(&r->wanted[peer], byte);
    }
}

/* Checks that each peer gets its packets in order, and returns how many messages that took. */
static size_t deliver(run *r) {
    wire_writer link = {0}, got[PEERS] = {{0}};
    size_t messages = 0;
    parcels_write(&r->gathered, &link, PEERS);
    for (wire_reader stream = wire_reader_of(link.data, link.size); stream.left > 0; messages++) {
        throng_bytes body = wire_read_bytes(&stream, LINK_MAX_MESSAGE);
        uint8_t byte = body.data[body.size - 1], to = body.data[4];
        wire_reader players = wire_reader_of(body.data + 5, body.size - 6);
        uint32_t count = to == THRONG_TO_LIST ? wire_read_var(&players) : to == THRONG_TO_PLAYER ? 1 : PEERS;
        EXPECT(body.data[0] == OP_SEND && body.data[1] == byte % 2);
        for (uint32_t i = 0; i < count; i++) {
            wire_write_u8(&got[to == THRONG_TO_EVERY_ROOM ? i : wire_read_var(&players) - 1], byte);
        }
    }
    for (int peer = 0; peer < PEERS; peer++) {
        EXPECT(wire_equal(wire_bytes(got[peer].data, got[peer].size), wire_bytes(r->wanted[peer].data, r->wanted[peer].size)));
        wire_writer_free(&got[peer]);
        wire_writer_free(&r->wanted[peer]);
    }
    wire_writer_free(&link);
    return messages;
}

int main(void) {
    static run r;
    for (uint8_t peer = 0; peer < PEERS; peer++) { /* its own packet, a shared one twice, and another */
        send_one(&r, peer, 100 + peer);
        send_one(&r, peer, 1);
        send_one(&r, peer, 1);
        send_one(&r, peer, 2);
    }
    EXPECT(deliver(&r) == PEERS + 3);

    for (uint8_t byte = 0; byte < 20; byte++) { /* each packet to all but one */
        for (uint8_t peer = 0; peer < PEERS; peer++) {
            if (peer != byte % PEERS) {
                send_one(&r, peer, byte);
            }
        }
    }
    EXPECT(deliver(&r) == 20);

    uint64_t seed = 1;
    for (int tick = 0; tick < 300; tick++) {
        for (uint32_t i = random_below(&seed, 300); i > 0; i--) {
            uint8_t byte = (uint8_t)random_below(&seed, 5);
            random_below(&seed, 50) == 0 ? send_all(&r, byte) : send_one(&r, random_below(&seed, PEERS), byte);
        }
        deliver(&r);
    }
    parcels_free(&r.gathered);
    return 0;
}
