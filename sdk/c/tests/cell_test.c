#include <math.h>

#include "cell_check.h"

#define OBJECTS 40

static const throng_position origin = {0, 0, 0};
static uint8_t zeros[THRONG_MAX_PAYLOAD + 1];

static bool next_message(wire_reader *stream, wire_reader *message) {
    if (stream->left == 0) {
        return false;
    }
    throng_bytes body = wire_read_bytes(stream, LINK_MAX_MESSAGE);
    EXPECT(!stream->failed);
    *message = wire_reader_of(body.data, body.size);
    return true;
}

static void take(int relay, wire_writer *into, size_t most) {
    EXPECT(wire_reserve(into, most));
    ptrdiff_t count = stream_read(relay, into->data + into->size, most);
    EXPECT(count >= 0);
    into->size += (size_t)count;
}

static void attach(throng_cell *cell, int *relay) {
    throng_cell_event e;
    *relay = pair_up(cell, LINK_PROVING);
    tell(*relay, wire_bytes("\4\2\0\0\0", 5));
    EXPECT(poll_cell(cell, &e) && e.kind == THRONG_CELL_ATTACHED && !poll_cell(cell, &e));
}

static void test_bad_arguments_never_reach_the_wire(void) {
    throng_cell *c = open_cell(NULL), *none = NULL;
    int relay = pair_up(c, LINK_ATTACHED);
    know_player(c, 7, 0);
    EXPECT_OK(throng_cell_spawn(c, &(throng_object){.id = 1}));
    size_t before = c->out.open.size;
    const throng_result invalid[] = {
        throng_cell_spawn(c, &(throng_object){.id = 0}),
        throng_cell_spawn(c, &(throng_object){.id = 2, .scope = (throng_scope)3}),
        throng_cell_spawn(c, &(throng_object){.id = 2, .data = {NULL, 1}}),
        throng_cell_set_state(c, 1, (throng_position){NAN, 0, 0}, NULL, 0),
        throng_cell_set_state(c, 1, (throng_position){0, 0, -10000001.0f}, NULL, 0),
        throng_cell_set_state(NULL, 1, origin, NULL, 0),
        throng_cell_set_importance(c, 1, 0),
        throng_cell_share(c, 1, 0, true),
        throng_cell_tune(c, 0, THRONG_SETTING_RADIUS, INFINITY),
        throng_cell_tune(c, 0, (throng_setting)4, 1),
        throng_cell_subscribe(c, true, 99),
        throng_cell_kick(c, 7, 0, "\xed\xa0\x80"),
        throng_cell_transfer(c, 7, "", NULL, 0),
        throng_cell_call(c, "", 0, NULL, 0, NULL, 0),
        throng_cell_call(c, "+near", 0, NULL, 0, NULL, 0),
        throng_cell_call(c, "+near", 1, NULL, THRONG_BUFFERED, NULL, 0),
        throng_cell_call(c, "x", 0, NULL, THRONG_IN_VIEW, NULL, 0),
        throng_cell_call(c, "x", 0, &(throng_audience){.kind = THRONG_TO_OWNER}, 0, NULL, 0),
        throng_cell_send(c, 0, 0, NULL, THRONG_IN_VIEW, NULL, 0),
    };
    for (size_t i = 0; i < sizeof invalid / sizeof *invalid; i++) {
        EXPECT(invalid[i] == THRONG_ERR_INVALID);
    }
    EXPECT(throng_cell_spawn(c, &(throng_object){.id = 1}) == THRONG_ERR_DUPLICATE_OBJECT);
    EXPECT(throng_cell_destroy(c, 2) == THRONG_ERR_UNKNOWN_OBJECT);
    EXPECT(throng_cell_set_owner(c, 1, 8) == THRONG_ERR_UNKNOWN_PLAYER);
    EXPECT(throng_cell_set_state(c, 1, origin, zeros, THRONG_MAX_DATA + 1) == THRONG_ERR_TOO_LARGE);
    EXPECT(throng_cell_call(c, "x", 0, NULL, 0, zeros, sizeof zeros) == THRONG_ERR_TOO_LARGE);
    EXPECT(throng_cell_format(c, 0, false, zeros, 65) == THRONG_ERR_TOO_LARGE);
    EXPECT(c->out.open.size == before);
    for (uint32_t group = 1; group <= 65; group++) {
        EXPECT(throng_cell_share(c, 1, group, true) == (group <= 64 ? THRONG_OK : THRONG_ERR_LIMIT));
    }
    const char *urls[] = {"", "udp://127.0.0.1:1", "tcp://127.0.0.1", "tcp://127.0.0.1:65536", "tcp://::1:1", "unix://"};
    for (size_t i = 0; i < sizeof urls / sizeof *urls; i++) {
        EXPECT(throng_cell_dial(urls[i], NULL, &none) == THRONG_ERR_ADDRESS && !none);
    }
    throng_cell_close(c);
    close(relay);
}

/* Each live object's state is a stamp, and `calls` counts the calls so far. */
typedef struct model {
    uint32_t stamps[OBJECTS], calls;
} model;

static void change_at_random(throng_cell *cell, model *m, uint64_t *seed) {
    static uint8_t state[600];
    uint32_t i = random_below(seed, OBJECTS), stamp = 1 + random_below(seed, 1u << 30), choice = random_below(seed, 20);
    throng_bytes bytes = {state, choice % 3 == 0 ? 5 + stamp % 500 : 24};
    wire_store_var(state, choice == 1 && m->stamps[i] != 0 ? m->calls : stamp);
    if (m->stamps[i] == 0) {
        EXPECT_OK(throng_cell_spawn(cell, &(throng_object){.id = i + 1, .state = bytes}));
        m->stamps[i] = stamp;
    } else if (choice == 0) {
        EXPECT_OK(throng_cell_destroy(cell, i + 1));
        m->stamps[i] = 0;
    } else if (choice == 1) {
        EXPECT_OK(throng_cell_call(cell, "count", 0, NULL, 0, state, 5));
        m->calls++;
    } else {
        EXPECT_OK(throng_cell_set_state(cell, i + 1, origin, bytes.data, bytes.size));
        m->stamps[i] = stamp;
    }
}

static void apply(model *m, uint8_t kind, wire_reader *r) {
    if (kind == OP_CALL) {
        wire_read_fixed(r, 5);
        EXPECT(wire_read_var(r) == m->calls++);
    } else if (kind != OP_NAME) {
        uint32_t *stamp = &m->stamps[wire_read_var(r) - 1];
        EXPECT((*stamp == 0) == (kind == OP_SPAWN));
        wire_read_fixed(r, kind == OP_SPAWN ? 18 : 12);
        *stamp = kind == OP_DESTROY ? 0 : wire_read_var(r);
    }
}

/* Whatever the relay takes, each tick that it gets leaves exactly the world that the game had at that tick. */
static void test_ticks_merge_and_stay_whole(uint64_t seed) {
    enum { TICKS = 400 };
    static model after[TICKS + 1];
    throng_cell *cell = open_cell(NULL);
    throng_cell_event e;
    int relay = pair_up(cell, LINK_ATTACHED);
    EXPECT(setsockopt(cell->fd, SOL_SOCKET, SO_SNDBUF, &(int){4096}, sizeof(int)) == 0);
    wire_writer got = {0};
    model game = {.calls = 0}, seen = game;
    for (uint32_t tick = 1; tick <= TICKS; tick++) {
        for (int i = 0; i < 60; i++) {
            change_at_random(cell, &game, &seed);
            if (random_below(&seed, 400) == 0) {
                take(relay, &got, 1 + random_below(&seed, 30000));
                EXPECT(!poll_cell(cell, &e));
            }
        }
        after[tick] = game;
        EXPECT_OK(throng_cell_end_tick(cell));
    }
    change_at_random(cell, &game, &seed); /* an open tick must not hold back the ended ones */
    do {
        EXPECT(!poll_cell(cell, &e));
        take(relay, &got, 1 << 20);
    } while (throng_cell_backlog(cell) > 0);

    uint32_t tick = 0, ticks = 0;
    for (wire_reader stream = wire_reader_of(got.data, got.size), r; next_message(&stream, &r);) {
        uint8_t kind = wire_read_u8(&r);
        if (kind != OP_END_TICK) {
            apply(&seen, kind, &r);
            continue;
        }
        uint32_t next = wire_read_var(&r);
        EXPECT(next > tick && next <= TICKS && memcmp(&seen, &after[next], sizeof seen) == 0);
        tick = next;
        ticks++;
    }
    EXPECT(tick == TICKS && ticks > 2 && ticks < TICKS / 2);
    wire_writer_free(&got);
    throng_cell_close(cell);
    close(relay);
}

static void test_backlog_has_a_bound(void) {
    throng_cell *cell = open_cell(NULL);
    throng_cell_event e;
    int relay = pair_up(cell, LINK_ATTACHED), ticks = 0;
    know_player(cell, 7, 0);
    for (; !poll_cell(cell, &e); ticks++) {
        EXPECT_OK(throng_cell_call(cell, "big", 0, NULL, 0, zeros, THRONG_MAX_PAYLOAD));
        EXPECT_OK(throng_cell_end_tick(cell));
    }
    EXPECT(ticks >= 63 && ticks <= 70 && e.kind == THRONG_CELL_DETACHED && e.reason == THRONG_REASON_TOO_SLOW);
    EXPECT(poll_cell(cell, &e) && e.kind == THRONG_CELL_LEAVE && e.player == 7 && e.reason == THRONG_REASON_RELAY_LOST);
    throng_cell_close(cell);
    close(relay);
}

static void build_world(throng_cell *c, throng_player_id player) {
    throng_audience others = {.kind = player ? THRONG_TO_ALL_BUT : THRONG_TO_ALL, .room = 3, .player = player};
    EXPECT_OK(throng_cell_subscribe(c, true, 100));
    EXPECT_OK(throng_cell_format(c, 200, true, "p", 1));
    EXPECT_OK(throng_cell_tune(c, 0, THRONG_SETTING_BUDGET, 9));
    EXPECT_OK(throng_cell_call(c, "door", 0, NULL, 0, NULL, 0));
    c->out.open.size -= 7; /* keeps the Name, and not the Call */
    EXPECT_OK(throng_cell_spawn(c, &(throng_object){5, 2, THRONG_SCOPE_LOCAL, player, player ? 1 : 3, {1, 2, 3},
                                                    wire_string("in"), wire_string("out"), wire_bytes(zeros, 90)}));
    EXPECT_OK(throng_cell_hide_from_group(c, 5, 8, true));
    EXPECT_OK(throng_cell_share(c, 5, 9, true));
    EXPECT_OK(throng_cell_set_owner_state(c, 5, "own", 3));
    EXPECT_OK(throng_cell_set_importance(c, 5, 2));
    EXPECT_OK(throng_cell_call(c, "door", 5, &others, THRONG_BUFFERED, "open", 4));
    EXPECT_OK(throng_cell_call(c, "door", 0, &others, THRONG_BUFFERED, "shut", 4));
}

/* A new link gets what a game with no players and no past would have sent. */
static void test_world_is_replayed_without_players(void) {
    throng_cell *c = open_cell(NULL), *fresh = open_cell(NULL);
    throng_cell_event e;
    int relay = -1, other = pair_up(fresh, LINK_ATTACHED);
    attach(c, &relay);
    know_player(c, 7, 0);
    EXPECT_OK(throng_cell_spawn(c, &(throng_object){.id = 4}));
    build_world(c, 7);
    EXPECT_OK(throng_cell_hide(c, 5, 7, true));
    EXPECT_OK(throng_cell_tune(c, 7, THRONG_SETTING_RADIUS, 1));
    EXPECT_OK(throng_cell_call(c, "door", 0, &(throng_audience){.kind = THRONG_TO_PLAYER, .player = 7}, THRONG_BUFFERED, "", 0));
    EXPECT_OK(throng_cell_call(c, "door", 0, &(throng_audience){.room = 6}, THRONG_BUFFERED, "", 0));
    close(relay);
    EXPECT_OK(throng_cell_end_tick(c)); /* would raise SIGPIPE */
    EXPECT(poll_cell(c, &e) && e.kind == THRONG_CELL_DETACHED && e.reason == THRONG_REASON_RELAY_LOST);
    EXPECT(poll_cell(c, &e) && e.kind == THRONG_CELL_LEAVE && !poll_cell(c, &e));
    EXPECT_OK(throng_cell_destroy(c, 4));
    EXPECT_OK(throng_cell_set_object_room(c, 5, 3));
    EXPECT_OK(throng_cell_unbuffer(c, "door", 0, 6));

    attach(c, &relay);
    build_world(fresh, 0);
    EXPECT(wire_equal(wire_bytes(c->out.open.data, c->out.open.size), wire_bytes(fresh->out.open.data, fresh->out.open.size)));
    throng_cell_close(c);
    throng_cell_close(fresh);
    close(relay);
    close(other);
}

#define LARGE_WORLD (70000000 / THRONG_MAX_DATA)

/* The world as the relay has been told it. */
typedef struct replica {
    uint32_t stamps[LARGE_WORLD], objects, tick, ticks, owner_states;
    size_t tick_size;
    bool accepted;
} replica;

static void apply_large(replica *w, wire_reader *r) {
    w->tick_size += r->left;
    uint8_t kind = wire_read_u8(r);
    uint32_t number = wire_read_var(r);
    if (kind == OP_END_TICK) {
        EXPECT((w->ticks++ == 0 || (int32_t)(number - w->tick) > 0) && w->tick_size <= TICKS_LIMIT / 2);
        w->tick = number;
        w->tick_size = 0;
    } else if (kind == OP_ACCEPT) {
        EXPECT(w->objects == LARGE_WORLD);
        w->accepted = true;
    } else if (kind == OP_OWNER_STATE) {
        w->owner_states++;
    } else {
        EXPECT((w->stamps[number - 1] == 0) == (kind == OP_SPAWN));
        w->objects += kind == OP_SPAWN;
        wire_read_fixed(r, kind == OP_SPAWN ? 18 : 12);
        w->stamps[number - 1] = wire_read_var(r);
    }
}

static void test_large_world_attaches_while_its_states_outrun_the_relay(void) {
    enum { SLICES = 10 };
    static uint8_t state[THRONG_MAX_DATA] = {1};
    static replica seen, game;
    throng_cell *cell = open_cell(NULL);
    throng_cell_event e;
    int relay = -1;
    for (uint32_t id = 1; id <= LARGE_WORLD; id++) {
        EXPECT_OK(throng_cell_spawn(cell, &(throng_object){.id = id, .state = {state, sizeof state}}));
    }
    attach(cell, &relay);
    know_player(cell, 7, 0);
    EXPECT_OK(throng_cell_accept(cell, 7, NULL, 0));
    for (game.tick = 1; game.tick <= 2 * SLICES; game.tick++) {
        state[0] = (uint8_t)game.tick;
        for (uint32_t i = game.tick % SLICES; i < LARGE_WORLD; i += SLICES) {
            EXPECT_OK(throng_cell_set_state(cell, i + 1, origin, state, sizeof state));
            EXPECT_OK(throng_cell_set_owner_state(cell, 1, state, sizeof state));
            game.stamps[i] = game.tick;
        }
        EXPECT_OK(throng_cell_end_tick(cell));
    }
    wire_writer got = {0};
    while (seen.tick != 2 * SLICES) {
        if (ticks_pause_end(&cell->out) != 0) {
            throng_cell_wait(cell, UINT32_MAX); /* must wake for the next part */
        }
        EXPECT(!poll_cell(cell, &e));
        take(relay, &got, 1 << 20);
        size_t used = 0;
        for (wire_reader stream = wire_reader_of(got.data, got.size);; used = got.size - stream.left) {
            throng_bytes body = wire_read_bytes(&stream, LINK_MAX_MESSAGE);
            if (stream.failed) {
                break;
            }
            wire_reader r = wire_reader_of(body.data, body.size);
            apply_large(&seen, &r);
        }
        list_cut(&got, 0, used);
    }
    EXPECT(seen.accepted && seen.owner_states == 1 && memcmp(seen.stamps, game.stamps, sizeof game.stamps) == 0);
    wire_writer_free(&got);
    throng_cell_close(cell);
    close(relay);
}

static void test_relay_must_know_the_secret(void) {
    throng_cell *cell = open_cell("sesame");
    throng_cell_event e;
    int relay = pair_up(cell, LINK_PROVING);
    tell(relay, wire_bytes((uint8_t[37]){36, RELAY_ATTACHED, 0, HMAC_SIZE}, 37));
    EXPECT(poll_cell(cell, &e) && e.kind == THRONG_CELL_DETACHED && e.reason == THRONG_REASON_WRONG_SECRET);
    throng_cell_close(cell);
    close(relay);
}

static void test_silent_relay_is_given_up(void) {
    throng_cell *cell = open_cell(NULL);
    throng_cell_event e;
    int relay = pair_up(cell, LINK_GREETING);
    cell->deadline_us = 1;
    EXPECT(poll_cell(cell, &e) && e.kind == THRONG_CELL_DETACHED && e.reason == THRONG_REASON_UNREACHABLE);
    throng_cell_close(cell);
    close(relay);
}

int main(void) {
    test_bad_arguments_never_reach_the_wire();
    for (uint64_t seed = 1; seed <= 8; seed++) {
        test_ticks_merge_and_stay_whole(seed);
    }
    test_backlog_has_a_bound();
    test_world_is_replayed_without_players();
    test_large_world_attaches_while_its_states_outrun_the_relay();
    test_relay_must_know_the_secret();
    test_silent_relay_is_given_up();
    return 0;
}
