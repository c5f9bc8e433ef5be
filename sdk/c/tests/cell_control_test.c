/* Commands and time away, in the cell. */
#include "cell_check.h"

#define BYTES(...) wire_bytes((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static void expect_sent(int relay, throng_bytes wanted) {
    uint8_t got[64];
    ptrdiff_t size = stream_read(relay, got, sizeof got);
    EXPECT(size > 0 && wire_equal(wire_bytes(got, (size_t)size), wanted));
}

static void test_each_tick_takes_one_command_and_says_so_last(void) {
    throng_cell *cell = open_cell(NULL);
    int relay = pair_up(cell, LINK_ATTACHED);
    throng_cell_event e;
    throng_command c;
    know_player(cell, 7, 0);
    EXPECT(throng_cell_control(cell, 7, 0) == THRONG_ERR_UNSUPPORTED && throng_cell_allow_away(cell, 0, 1) == THRONG_ERR_UNSUPPORTED);
    cell->capabilities = LINK_INPUTS;
    EXPECT(throng_cell_control(cell, 7, 0) == THRONG_OK && !throng_cell_commands(cell, &c));
    EXPECT_OK(throng_cell_end_tick(cell));
    expect_sent(relay, BYTES(3, OP_CONTROL, 7, 0, 4, OP_APPLIED, 7, 0, 0, 2, OP_END_TICK, 1));

    tell(relay, BYTES(6, RELAY_COMMAND, 7, 1, 50, 128, 'a', 6, RELAY_COMMAND, 7, 2, 51, 0, 'b'));
    EXPECT(!poll_cell(cell, &e));
    cell->out.held_count = 1; /* as when the link is backed up, so that the next ticks merge */
    for (uint32_t number = 1; number <= 3; number++) {
        EXPECT(throng_cell_commands(cell, &c) && c.player == 7 && c.number == number && c.missing == (number == 3));
        EXPECT(number != 1 || (c.seen.tick == 50 && c.seen.fraction == 0.5 && wire_equal(c.payload, BYTES('a'))));
        EXPECT(!throng_cell_commands(cell, &c) && !throng_cell_commands(cell, &c));
        cell_note_applied(cell);
        ticks_end_tick(&cell->out, cell->tick++);
    }
    EXPECT(!poll_cell(cell, &e));
    expect_sent(relay, BYTES(4, OP_APPLIED, 7, 2, 0, 2, OP_END_TICK, 4));

    tell(relay, BYTES(5, RELAY_COMMAND, 7, 4, 52, 0));
    EXPECT(poll_cell(cell, &e) && e.kind == THRONG_CELL_DETACHED && e.reason == THRONG_REASON_PROTOCOL_ERROR);
    throng_cell_close(cell);
    close(relay);
}

static void test_the_time_away_for_all_reaches_the_next_relay(void) {
    throng_cell *cell = open_cell(NULL);
    EXPECT(throng_cell_allow_away(cell, 0, 86400001) == THRONG_ERR_INVALID && throng_cell_allow_away(cell, 0, 100) == THRONG_OK);
    ticks_start(&cell->out);
    mirror_replay(&cell->world, 0, &cell->out);
    mirror_replay(&cell->world, LINK_AWAY, &cell->out);
    EXPECT(wire_equal(wire_bytes(cell->out.open.data, cell->out.open.size), BYTES(4, OP_ALLOW_AWAY, 0, 1, 100)));
    throng_cell_close(cell);
}

int main(void) {
    test_each_tick_takes_one_command_and_says_so_last();
    test_the_time_away_for_all_reaches_the_next_relay();
    return 0;
}
