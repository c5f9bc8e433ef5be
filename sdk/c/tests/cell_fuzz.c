/* Feeds a cell whatever a relay might send. The first byte picks the step of the handshake. */
#include "cell_check.h"

static size_t touch(throng_bytes bytes) { return bytes.size > 0 ? bytes.data[0] + bytes.data[bytes.size - 1] : 0; }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0 || size > 65536) {
        return 0;
    }
    throng_cell *cell = open_cell(data[0] & 4 ? "sesame" : NULL);
    int relay = pair_up(cell, (link_phase)(LINK_GREETING + data[0] % 3));
    know_player(cell, 1, 2);
    tell(relay, wire_bytes(data + 1, size - 1));
    EXPECT(shutdown(relay, SHUT_WR) == 0);

    int players = 1;
    volatile size_t sum = 0;
    for (throng_cell_event e; cell->phase != LINK_DOWN || cell->events.players.size > 0;) {
        if (poll_cell(cell, &e)) {
            players += (e.kind == THRONG_CELL_JOIN) - (e.kind == THRONG_CELL_LEAVE);
            sum += strlen(e.name) + strlen(e.text) + strlen(e.zone) + touch(e.data) + touch(e.claims) + touch(e.handover);
            EXPECT(e.spot_count <= DECODE_MAX_SPOTS && wire_is_utf8(wire_string(e.name)));
        }
    }
    EXPECT(players == 0);
    (void)sum;
    throng_cell_close(cell);
    close(relay);
    return 0;
}
