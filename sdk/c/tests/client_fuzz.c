/* Feeds a player packets, each after a byte of length, and checks what the game is told. */
#include "client_offline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const throng_client_event *event) {
    volatile uint8_t touched = 0;
    REQUIRE(event->kind >= THRONG_CLIENT_QUEUED && event->kind <= THRONG_CLIENT_APPLIED);
    REQUIRE(event->scope <= THRONG_SCOPE_GLOBAL);
    REQUIRE((event->kind == THRONG_CLIENT_CALL) == (event->name != NULL));
    REQUIRE(!event->name || strlen(event->name) <= THRONG_MAX_NAME);
    for (uint32_t i = 0; i < event->size; i++) {
        touched ^= event->data[i];
    }
    (void)touched;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    attached_packet attached;
    (void)records_read_attached(data, size, &attached);

    throng_client *c = offline_client();
    REQUIRE(throng_client_set_interpolate(c, 100) == THRONG_OK);
    for (wire_reader r = wire_reader_of(data, size); r.left > 0;) {
        size_t length = wire_read_u8(&r);
        throng_bytes packet = wire_read_fixed(&r, length < r.left ? length : r.left);
        offline_give(c, packet.data, packet.size);
    }
    bool closed = false;
    for (throng_client_event event; throng_client_poll(c, &event);) {
        REQUIRE(!closed);
        check(&event);
        throng_sample sample;
        (void)throng_client_sample(c, event.index, &sample);
        (void)throng_client_clock(c);
        closed = event.kind == THRONG_CLIENT_CLOSED;
    }
    throng_client_close(c);
    return 0;
}
