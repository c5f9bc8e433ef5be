/* Riders, private objects and the history, in the cell's copy of its world. */
#include "cell_check.h"

static void spawn(throng_cell *cell, throng_object_id first, throng_object_id last) {
    for (throng_object_id id = first; id <= last; id++) {
        EXPECT_OK(throng_cell_spawn(cell, &(throng_object){.id = id}));
    }
}

static void test_families_have_limits(void) {
    throng_cell *cell = open_cell(NULL);
    spawn(cell, 1, 1030);
    for (throng_object_id id = 2; id <= 9; id++) {
        EXPECT_OK(throng_cell_attach(cell, id, id - 1));
    }
    EXPECT(throng_cell_attach(cell, 10, 9) == THRONG_ERR_TOO_LARGE && throng_cell_attach(cell, 1, 10) == THRONG_ERR_TOO_LARGE);
    EXPECT(throng_cell_attach(cell, 1, 5) == THRONG_ERR_INVALID && throng_cell_attach(cell, 1, 5000) == THRONG_ERR_UNKNOWN_OBJECT);
    for (throng_object_id id = 10; id <= 1026; id++) {
        EXPECT(throng_cell_attach(cell, id, 2) == (id <= 1025 ? THRONG_OK : THRONG_ERR_TOO_LARGE));
    }
    EXPECT_OK(throng_cell_attach(cell, 10, 1));
    EXPECT_OK(throng_cell_set_object_room(cell, 8, 1)); /* which detaches it, and takes 9 along */
    EXPECT(throng_cell_attach(cell, 9, 1) == THRONG_ERR_INVALID && throng_cell_attach(cell, 1026, 1) == THRONG_OK);
    EXPECT_OK(throng_cell_destroy(cell, 2));
    EXPECT(mirror_find(&cell->world, 1)->details->load == 2 && throng_cell_attach(cell, 1, 3) == THRONG_OK);
    EXPECT(throng_cell_set_size(cell, 1, -1) == THRONG_ERR_INVALID && throng_cell_set_range(cell, 1, 2e6f) == THRONG_ERR_INVALID);
    throng_cell_close(cell);
}

/* Attaches, and returns the relay's end. The replay must have messages of these kinds. */
static int expect_replay(throng_cell *cell, uint8_t capabilities, const char *kinds) {
    throng_cell_event e;
    int relay = pair_up(cell, LINK_GREETING);
    tell(relay, wire_bytes((uint8_t[20]){19, RELAY_CHALLENGE, WIRE_VERSION, capabilities}, 20));
    tell(relay, wire_bytes("\4\2\0\0\0", 5));
    EXPECT(poll_cell(cell, &e) && e.kind == THRONG_CELL_ATTACHED);
    for (size_t at = 0; at < cell->out.open.size; at += 1u + cell->out.open.data[at]) {
        EXPECT(cell->out.open.data[at + 1] == (uint8_t)*kinds++);
    }
    EXPECT(*kinds == '\0');
    return relay;
}

static void test_each_relay_gets_what_it_can_serve(void) {
    throng_cell *cell = open_cell(NULL);
    throng_cell_event e;
    spawn(cell, 1, 2);
    EXPECT_OK(throng_cell_attach(cell, 1, 2));
    EXPECT_OK(throng_cell_set_private(cell, 1, 0, true));
    EXPECT_OK(throng_cell_set_size(cell, 2, 5));
    EXPECT_OK(throng_cell_set_range(cell, 2, 500));
    int relay = expect_replay(cell, 0, (const char[]){OP_SPAWN, 0});
    EXPECT(poll_cell(cell, &e) && e.kind == THRONG_CELL_WARNING && !poll_cell(cell, &e));
    EXPECT(throng_cell_set_size(cell, 2, 6) == THRONG_ERR_UNSUPPORTED && throng_cell_teleport(cell, 2) == THRONG_ERR_UNSUPPORTED);
    close(relay);
    EXPECT(poll_cell(cell, &e) && e.kind == THRONG_CELL_DETACHED && !poll_cell(cell, &e));

    relay = expect_replay(cell, LINK_INTEREST, (const char[]){OP_SPAWN, OP_PRIVATE, OP_SPAWN, OP_SIZE, OP_RANGE, OP_ATTACH, 0});
    EXPECT(!poll_cell(cell, &e) && memcmp(cell->out.open.data + cell->out.open.size - 2, "\1\2", 2) == 0);
    throng_cell_close(cell);
    close(relay);
}

static throng_past rewound(throng_cell *cell, uint32_t tick, double fraction) {
    throng_past past;
    EXPECT_OK(throng_cell_rewind(cell, 7, (throng_time){tick, fraction}, 1, &past));
    EXPECT(past.state.size == sizeof(float) && memcmp(past.state.data, &past.position.x, sizeof(float)) == 0);
    return past;
}

/* In each tick the object is at 10 times the tick, and it jumps in tick 9. */
static void test_rewind_blends_and_clamps(void) {
    throng_cell *cell = open_cell(NULL);
    throng_past past;
    know_player(cell, 7, 0);
    EXPECT_OK(throng_cell_set_layout(cell, 0, "x:f32"));
    spawn(cell, 1, 1);
    EXPECT(throng_cell_rewind(cell, 7, end_of(1), 1, &past) == THRONG_ERR_INVALID && throng_cell_set_history(cell, 257, 0) == THRONG_ERR_TOO_LARGE);
    EXPECT_OK(throng_cell_set_history(cell, 4, 3600 * 1000));
    for (uint32_t tick = 1; tick <= 10; tick++) {
        float x = 10 * (float)tick;
        EXPECT_OK(throng_cell_set_state(cell, 1, (throng_position){x, 0, 0}, &x, sizeof x));
        EXPECT_OK(tick == 9 ? throng_cell_teleport(cell, 1) : THRONG_OK);
        EXPECT_OK(throng_cell_end_tick(cell));
    }
    EXPECT(rewound(cell, 7, 0.5).position.x == 75 && rewound(cell, 8, 0.5).position.x == 80);
    EXPECT(rewound(cell, 2, 0.5).at.tick == 7 && rewound(cell, 50, 0).position.x == 100);
    throng_cell_close(cell);

    history h = {.ticks = 8, .max_delay = 50};
    for (uint64_t now = 100; now <= 800; now += 100) {
        history_end_tick(&h, now);
    }
    EXPECT(history_clamp(&h, end_of(1), 8, 150, 800).tick == 6 && history_clamp(&h, end_of(1), 8, 149, 800).tick == 7);
}

int main(void) {
    test_families_have_limits();
    test_each_relay_gets_what_it_can_serve();
    test_rewind_blends_and_clamps();
    return 0;
}
