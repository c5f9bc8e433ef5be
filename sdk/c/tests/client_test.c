/* The player's rules that need no relay. test/languages has those that do. */
#include "client_offline.h"

#define GIVE(c, ...) offline_give(c, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static throng_client_event next(throng_client *c, throng_client_event_kind kind) {
    throng_client_event event;
    REQUIRE(throng_client_poll(c, &event));
    REQUIRE(event.kind == (uint32_t)kind);
    return event;
}

static void expect_nothing(throng_client *c) {
    throng_client_event event;
    REQUIRE(!throng_client_poll(c, &event));
}

/* Player 7, who may send 100 bytes at once, sees object 9 in slot 5 as of tick 10. */
static throng_client *playing(void) {
    throng_client *c = offline_client();
    GIVE(c, PACKET_STREAM, 10, RECORD_WELCOME, 7, 0, 100, 0, RECORD_SPAWN, 5, 9, 2, 1, 0, 0, RECORD_ENTER, 5, 7, 1, 'a');
    REQUIRE(next(c, THRONG_CLIENT_JOINED).player == 7);
    REQUIRE(next(c, THRONG_CLIENT_SPAWN).type == 2);
    throng_client_event enter = next(c, THRONG_CLIENT_ENTER);
    REQUIRE(enter.object == 9 && enter.index == 5 && enter.owner == 7 && enter.tick == 10 && enter.data[0] == 'a');
    return c;
}

static void state_never_goes_backwards(void) {
    throng_client *c = playing();
    GIVE(c, PACKET_STATES, 10, 5, 1, 'x');                  /* no newer than the Enter */
    GIVE(c, PACKET_STATES + 1, 20, 5, 1, 'x');              /* of another epoch */
    GIVE(c, PACKET_STATES, 13, 99, 1, 'x', 5, 1, 'b');      /* after one for an unknown slot */
    GIVE(c, PACKET_STATES, 12, 5, 1, 'x');                  /* overtaken */
    GIVE(c, PACKET_STREAM, 16, RECORD_STATE, 5, 3, 1, 'x'); /* of tick 13 again */
    GIVE(c, PACKET_STREAM, 17, RECORD_STATE, 5, 3, 1, 'c', RECORD_LEAVE, 5);
    GIVE(c, PACKET_STATES, 18, 5, 1, 'x'); /* out of view */
    REQUIRE(next(c, THRONG_CLIENT_STATE).data[0] == 'b');
    REQUIRE(next(c, THRONG_CLIENT_STATE).tick == 14);
    next(c, THRONG_CLIENT_LEAVE);
    expect_nothing(c);
    throng_client_close(c);
}

static void a_late_state_misses_a_reused_slot(void) {
    throng_client *c = playing();
    GIVE(c, PACKET_STREAM, 20, RECORD_REMOVE, 5, 1, RECORD_SPAWN, 5, 44, 0, 0, 0, 0, RECORD_ENTER, 5, 0, 0);
    GIVE(c, PACKET_STATES, 19, 5, 1, 'x');
    throng_client_event removed = next(c, THRONG_CLIENT_REMOVE);
    REQUIRE(removed.object == 9 && removed.destroyed);
    next(c, THRONG_CLIENT_SPAWN);
    REQUIRE(next(c, THRONG_CLIENT_ENTER).object == 44);
    expect_nothing(c);
    throng_client_close(c);
}

static void a_contradiction_ends_the_session(void) {
    throng_client *c = playing();
    GIVE(c, PACKET_LOOSE, 11, RECORD_CALL, 3, 0, 0); /* an unknown name is no fault here */
    expect_nothing(c);
    GIVE(c, PACKET_STREAM, 11, RECORD_ENTER, 6, 0, 0, RECORD_LEAVE, 5);
    REQUIRE(next(c, THRONG_CLIENT_CLOSED).reason == THRONG_REASON_PROTOCOL_ERROR);
    expect_nothing(c);
    REQUIRE(throng_client_input(c, "jump", NULL, 0) == THRONG_ERR_NOT_CONNECTED);
    throng_client_close(c);
}

/* A Deltas packet that brings slot 5 one byte in full. */
static void give_full(throng_client *c, uint8_t tick, uint8_t epoch, uint8_t sequence, uint8_t state) {
    GIVE(c, PACKET_DELTAS, tick, epoch, sequence, BASELINE_MAX_AGE, 5, 1, 0, 1, state);
}

static void baselines_outlive_objects_but_not_epochs(void) {
    throng_client *c = playing();
    give_full(c, 9, 0, 0, 'a');                      /* too old to apply */
    give_full(c, 11, 1, 1, 'x');                     /* of another epoch */
    GIVE(c, PACKET_DELTAS, 12, 0, 2, 9, 5, 7, 0x06); /* 1 more than in tick 9 */
    throng_client_event state = next(c, THRONG_CLIENT_STATE);
    REQUIRE(state.object == 9 && state.tick == 12 && state.size == 1 && state.data[0] == 'b');
    REQUIRE(c->stay.view.receipts.newest == 2 && c->stay.view.receipts.missing == ~2u);

    GIVE(c, PACKET_STREAM, 12, RECORD_LAYOUT, 1, 2, 4, 'a', ':', 'u', '8', RECORD_RESET, 1, RESET_RESYNC);
    GIVE(c, PACKET_STREAM, 12, RECORD_LAYOUT, 1, 2, 4, 'a', ':', 'u', '8', RECORD_SPAWN, 5, 9, 2, 1, 0, 0, RECORD_ENTER, 5, 0, 0);
    GIVE(c, PACKET_DELTAS, 13, 1, 3, 9, 5, 3, 0x06);
    GIVE(c, PACKET_STREAM, 14, RECORD_LAYOUT, 1, 2, 4, 'a', ':', 'u', '8');
    next(c, THRONG_CLIENT_RESET);
    next(c, THRONG_CLIENT_SPAWN);
    next(c, THRONG_CLIENT_ENTER);
    REQUIRE(next(c, THRONG_CLIENT_CLOSED).reason == THRONG_REASON_PROTOCOL_ERROR); /* for the layout that came twice */
    throng_client_close(c);
}

static void confirmations_wait_for_an_input_but_not_for_long(void) {
    throng_client *c = playing();
    const receipts *r = &c->stay.view.receipts;
    expect_nothing(c); /* sends Ready, on which a confirmation would ride */
    give_full(c, 1, 0, 0, 0);
    give_full(c, 8, 0, 1, 0);
    expect_nothing(c);
    REQUIRE(r->waiting == 2 && !receipts_overdue(r, c->now + 199999) && receipts_overdue(r, c->now + 200000));
    give_full(c, 9, 0, 2, 0);
    expect_nothing(c);
    REQUIRE(r->waiting == 0);

    for (uint8_t sequence = 3; sequence < 3 + 17; sequence++) {
        give_full(c, 9, 0, sequence, 0);
    }
    give_full(c, 11, 0, 20, 0);
    next(c, THRONG_CLIENT_STATE);
    const wire_writer *open = &c->session->open;
    REQUIRE(r->waiting == 2 && open->data[0] == PACKET_LOOSE && open->data[1] == REQUEST_RECEIVED && open->data[2] == 18);

    outbox_seal(c->session);
    throng_client_flush(c);
    REQUIRE(r->waiting == 2 && throng_client_input_unreliable(c, "jump", NULL, 0) == THRONG_OK);
    throng_client_flush(c);
    REQUIRE(r->waiting == 0);
    throng_client_close(c);
}

static void baselines_are_bounded(void) {
    static const uint8_t state[LAYOUT_MAX_SIZE];
    static baselines b;
    baselines_keep(&b, BASELINE_MAX_AGE, BASELINE_MAX_AGE);
    uint32_t kept = 0;
    while (baselines_add(&b, baselines_frame(&b, kept / 4096), kept, 0, wire_bytes(state, sizeof state))) {
        kept++;
    }
    REQUIRE(kept == BASELINE_MAX_BYTES / (sizeof state + sizeof(baseline)));
    baselines_keep(&b, BASELINE_MAX_AGE + 1, 0);
    REQUIRE(b.bytes == 0 && baselines_add(&b, baselines_frame(&b, BASELINE_MAX_AGE + 1), 0, 0, wire_bytes(state, sizeof state)));
    baselines_free(&b);
}

static void inputs_are_bounded(void) {
    static const char payload[101];
    char name[THRONG_MAX_NAME + 2] = {0};
    throng_client *c = playing();
    REQUIRE(throng_client_input(c, "", NULL, 0) == THRONG_ERR_INVALID);
    REQUIRE(throng_client_input(c, "\xff", NULL, 0) == THRONG_ERR_INVALID);
    REQUIRE(throng_client_input(c, "a", NULL, 1) == THRONG_ERR_INVALID);
    REQUIRE(throng_client_input(c, "a", payload, 101) == THRONG_ERR_TOO_LARGE);
    REQUIRE(throng_client_input(c, memset(name, 'n', THRONG_MAX_NAME + 1), NULL, 0) == THRONG_ERR_TOO_LARGE);
    for (int i = 0; i <= WIRE_MAX_INPUT_NAMES; i++) {
        (void)snprintf(name, sizeof name, "%d", i);
        REQUIRE(throng_client_input_unreliable(c, name, NULL, 0) == (i < WIRE_MAX_INPUT_NAMES ? THRONG_OK : THRONG_ERR_LIMIT));
    }
    while (throng_client_input(c, "0", payload, 100) == THRONG_OK) {
        REQUIRE(outbox_backlog(c->session) < c->backlog + 100);
    }
    REQUIRE(throng_client_input(c, "0", payload, 100) == THRONG_ERR_BACKLOG);
    outbox_seal(c->session);
    outbox_confirm(c->session, c->session->unconfirmed.count);
    REQUIRE(throng_client_input(c, "0", payload, 100) == THRONG_OK);
    throng_client_close(c);
}

static void the_tick_runs_on_in_silence(void) {
    throng_client *c = playing();
    GIVE(c, PACKET_STREAM, 10, RECORD_SETTINGS, 0, 0, 0, 0, 0, 0, 0, 0, 100);
    next(c, THRONG_CLIENT_SETTINGS);
    script_of(c)->now += 350;
    REQUIRE(throng_client_tick(c) == 13);

    GIVE(c, PACKET_STREAM, 10, RECORD_RESET, 1, RESET_CELL_LOST);
    GIVE(c, PACKET_STREAM, 2, RECORD_WELCOME, 7, 0, 100, 0);
    next(c, THRONG_CLIENT_RESET);
    next(c, THRONG_CLIENT_CELL_LOST);
    REQUIRE(throng_client_input(c, "jump", NULL, 0) == THRONG_ERR_NOT_CONNECTED);
    next(c, THRONG_CLIENT_JOINED);
    REQUIRE(throng_client_seen(c).tick == 2);
    throng_client_close(c);
}

static float sampled(throng_client *c, uint64_t later) {
    throng_sample sample;
    script_of(c)->now += later;
    expect_nothing(c);
    REQUIRE(throng_client_sample(c, 5, &sample) && sample.state.size == 4);
    REQUIRE(throng_time_sub(throng_client_seen(c), sample.at) == 0);
    wire_reader r = wire_reader_of(sample.state.data, 4);
    return wire_read_f32(&r);
}

/* A tick takes 2^14 microseconds. The object is at 0, 2 and 8 in ticks 10 to 12, and the last is a jump. */
static void samples_blend_two_ticks_behind_but_not_into_a_teleport(void) {
    const uint64_t tick = 1 << 14;
    throng_client *c = offline_client();
    throng_client_event event;
    REQUIRE(throng_client_set_interpolate(c, 251) == THRONG_ERR_INVALID && throng_client_set_interpolate(c, 0) == THRONG_OK);
    REQUIRE(throng_client_set_layout(c, 2, "x") == THRONG_ERR_INVALID && strstr(throng_client_layout_error(c), "field 1 (x)"));
    GIVE(c, PACKET_STREAM, 10, RECORD_SETTINGS, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0x80, 1, RECORD_WELCOME, 7, 0, 100, 0);
    GIVE(c, PACKET_STREAM, 10, RECORD_LAYOUT, 1, 2, 5, 'x', ':', 'f', '3', '2', RECORD_SPAWN, 5, 9, 2, 1, 0, 0, RECORD_ENTER, 5, 0, 4, 0, 0, 0, 0);
    for (uint8_t i = 0; i < 3; i++) {
        while (throng_client_poll(c, &event)) {
        }
        if (i < 2) {
            script_of(c)->now += tick;
            GIVE(c, PACKET_STATES, 11 + i, 5, 4, 0, 0, 0, 0x40 + i);
        }
    }
    GIVE(c, PACKET_STREAM, 12, RECORD_NAME, 0, 16, '+', 't', 'h', 'r', 'o', 'n', 'g', '.', 't', 'e', 'l', 'e', 'p', 'o', 'r', 't');
    GIVE(c, PACKET_STREAM, 12, RECORD_CALL, 0, 9, 1, 12);
    throng_client_aim(c, 5);
    float halfway = sampled(c, tick / 2);
    REQUIRE(halfway > 0.999F && halfway < 1.001F && sampled(c, tick) == 2 && sampled(c, tick) == 8);
    throng_client_close(c);
}

static void settings_are_told_when_they_change(void) {
    throng_client *c = playing();
    GIVE(c, PACKET_STREAM, 11, RECORD_SETTINGS, 0, 0, 0, 0, 0, 0, 0, 0, 100);
    GIVE(c, PACKET_STREAM, 12, RECORD_SETTINGS, 0, 0, 0, 0, 0, 0, 0, 0, 100);
    REQUIRE(next(c, THRONG_CLIENT_SETTINGS).tick_interval_us == 100);
    expect_nothing(c);
    throng_client_close(c);
}

static bool sees(const throng_client *c, float height, float radius, bool saw) {
    return throng_client_in_sight(c, (throng_position){3, 4, 0}, (throng_position){3, 4, height}, radius, saw);
}

static void sight_has_hysteresis_inside_the_radius(void) {
    throng_client *c = offline_client();
    REQUIRE(sees(c, 10, 10, false) && !sees(c, 10.5F, 10, false) && sees(c, 10.5F, 10, true) && !sees(c, 11.5F, 10, true));
    REQUIRE(sees(c, 1e7F, 0, false));
    c->stay.radius = 100;
    REQUIRE(sees(c, 85, 0, false) && !sees(c, 90, 500, false) && sees(c, 94, 500, true) && !sees(c, 96, 500, true));
    throng_client_close(c);
}

static void bad_arguments_are_refused(void) {
    const char *const addresses[] = {"", "127.0.0.1", "127.0.0.1:", ":4001", "127.0.0.1:0", "127.0.0.1:65536", "127.0.0.1:-1",
                                     "127.0.0.1:1x", "::1:4001", "[::1:4001", "[]:4001", "a b:4001"};
    throng_client *c;
    for (size_t i = 0; i < sizeof addresses / sizeof *addresses; i++) {
        REQUIRE(throng_client_dial(addresses[i], NULL, &c) == THRONG_ERR_ADDRESS && !c);
    }
    REQUIRE(throng_client_dial(NULL, NULL, &c) == THRONG_ERR_INVALID);
    REQUIRE(throng_client_dial("", &(throng_client_options){.data = "", .data_size = THRONG_MAX_DATA + 1}, &c) == THRONG_ERR_TOO_LARGE);

    REQUIRE(throng_client_new(NULL, &c) == THRONG_OK);
    REQUIRE(throng_client_set_mtu(c, 575) == THRONG_ERR_INVALID && throng_client_set_mtu(c, 4097) == THRONG_ERR_INVALID);
    REQUIRE(throng_client_set_socket(c, &(throng_socket){0}) == THRONG_ERR_INVALID);
    REQUIRE(throng_client_set_relay_key(c, "") == THRONG_ERR_KEY && throng_client_connect(c, "127.0.0.1:4001") == THRONG_ERR_KEY);
    throng_client_close(c);
    REQUIRE(throng_client_ready(NULL) == THRONG_ERR_INVALID && !throng_client_poll(NULL, NULL));
}

int main(void) {
    state_never_goes_backwards();
    a_late_state_misses_a_reused_slot();
    a_contradiction_ends_the_session();
    baselines_outlive_objects_but_not_epochs();
    confirmations_wait_for_an_input_but_not_for_long();
    baselines_are_bounded();
    inputs_are_bounded();
    the_tick_runs_on_in_silence();
    samples_blend_two_ticks_behind_but_not_into_a_teleport();
    settings_are_told_when_they_change();
    sight_has_hysteresis_inside_the_radius();
    bad_arguments_are_refused();
    return 0;
}
