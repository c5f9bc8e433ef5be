#include "cell_check.h"

static void expect_refusal(throng_cell *cell, uint32_t type, const char *text, throng_result result, const char *error) {
    EXPECT(throng_cell_set_layout(cell, type, text) == result);
    EXPECT(strcmp(throng_cell_layout_error(cell), error) == 0);
}

static void test_bad_layouts_are_refused_with_the_cure(void) {
    throng_cell *cell = open_cell(NULL);
    expect_refusal(cell, 1, "x:f32 hp", THRONG_ERR_INVALID,
                   "layout of type 1: field 2 (hp): write it as name:kind, and put spaces only between fields");
    expect_refusal(cell, 1, NULL, THRONG_ERR_INVALID, "layout of type 1: the layout has no fields; write them as in x:f32/0.01 hp:u16");
    for (throng_object_id id = 1; id <= 2; id++) {
        EXPECT_OK(throng_cell_spawn(cell, &(throng_object){.id = id, .type = 1}));
    }
    for (throng_object_id id = 1; id <= 2; id++) {
        expect_refusal(cell, 1, "hp:u8", THRONG_ERR_INVALID, "objects of type 1 are alive; set its layout before the first Spawn");
        EXPECT_OK(throng_cell_destroy(cell, id));
    }
    for (uint32_t type = 0; type < LAYOUT_MAX_COUNT; type++) {
        EXPECT_OK(throng_cell_set_layout(cell, type, "hp:u8"));
    }
    EXPECT(throng_cell_layout_error(cell)[0] == '\0');
    expect_refusal(cell, 1, "hp:u16", THRONG_ERR_INVALID, "type 1 has another layout; give this one a new type");
    expect_refusal(cell, 5000, "hp:u8", THRONG_ERR_LIMIT, "a cell has at most 1024 layouts; let objects that are alike share a type");
    EXPECT(throng_cell_set_layout(NULL, 1, "hp:u8") == THRONG_ERR_INVALID);
    throng_cell_close(cell);
}

static int attach(throng_cell *cell, uint8_t capabilities) {
    throng_cell_event e;
    int relay = pair_up(cell, LINK_GREETING);
    tell(relay, wire_bytes((uint8_t[20]){19, RELAY_CHALLENGE, WIRE_VERSION, capabilities}, 20));
    tell(relay, wire_bytes("\4\2\0\0\0", 5));
    EXPECT(poll_cell(cell, &e) && e.kind == THRONG_CELL_ATTACHED && !poll_cell(cell, &e));
    return relay;
}

static void hang_up(throng_cell *cell, int relay) {
    throng_cell_event e;
    close(relay);
    EXPECT(poll_cell(cell, &e) && e.kind == THRONG_CELL_DETACHED && !poll_cell(cell, &e));
}

/* Ends a tick, which must hold these Layout messages and then one Spawn. */
static void expect_tick(throng_cell *cell, int relay, const char *layouts) {
    uint8_t got[256];
    size_t size = strlen(layouts);
    EXPECT_OK(throng_cell_end_tick(cell));
    ptrdiff_t count = stream_read(relay, got, sizeof got);
    EXPECT(count > (ptrdiff_t)size + 1 && memcmp(got, layouts, size) == 0 && got[size + 1] == OP_SPAWN);
    EXPECT(count == (ptrdiff_t)size + 1 + got[size] + 3);
}

static void test_layouts_reach_each_relay_that_knows_them(void) {
    throng_cell *cell = open_cell(NULL);
    int relay = attach(cell, LINK_LAYOUTS);
    EXPECT_OK(throng_cell_set_layout(cell, 2, " a:u8\n\tb:u8 "));
    EXPECT_OK(throng_cell_spawn(cell, &(throng_object){.id = 1, .type = 2}));
    EXPECT_OK(throng_cell_set_layout(cell, 2, "a:u8  b:u8"));
    expect_tick(cell, relay, "\013\035\002a:u8 b:u8");
    hang_up(cell, relay);

    relay = attach(cell, 0);
    EXPECT_OK(throng_cell_set_layout(cell, 3, "hp:u16"));
    expect_tick(cell, relay, "");
    hang_up(cell, relay);

    relay = attach(cell, LINK_LAYOUTS);
    expect_tick(cell, relay, "\013\035\002a:u8 b:u8\010\035\003hp:u16");
    throng_cell_close(cell);
    close(relay);
}

int main(void) {
    test_bad_layouts_are_refused_with_the_cure();
    test_layouts_reach_each_relay_that_knows_them();
    return 0;
}
