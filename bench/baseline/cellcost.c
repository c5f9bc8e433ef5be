// Build, after `make sdk`: cc -O2 -Wall -I../../sdk/c/include -o cellcost cellcost.c -L../../bin -lthrong -lm
//
// The game thread of the zone scenario, on the C cell library. In each tick it takes the players' inputs,
// moves every object, sets every state and ends the tick. Once all players are ready it measures, and prints
// one JSON line. Its networking CPU is all that the process uses, less the moving. It then plays on until it
// is interrupted, or for a minute.
//
//   ./cellcost --relay tcp://127.0.0.1:4002 --players 2000 --npcs 8000 --size 860 [--seconds 5] [--warmup 1]
#define _GNU_SOURCE
#include <getopt.h>
#include <string.h>
#include <throng/cell.h>

#include "timing.h"

#define SPEED 5.0  // metres a second
#define PATIENCE 60.0

typedef struct { const char *relay; int players, npcs; double size, seconds, warmup; } Options;

typedef struct { uint32_t tick; float x, y, vx, vy; } State;
_Static_assert(sizeof(State) == 20, "the scenario's state is 20 bytes");

typedef struct { double ticks, states, inputs, moving; } Totals;

typedef struct {
    Options o;
    throng_cell *cell;
    State *states;  // of object i + 1; the NPCs come first
    uint64_t *last_input;
    int objects, ready, left;
    double turn;
    Totals totals;
} Game;

static void must(throng_result result) {
    if (result != THRONG_OK) die(throng_result_text(result));
}

static throng_object_id spawn(Game *g, throng_player_id owner) {
    State *s = &g->states[g->objects++];
    double heading = drand48() * 2 * M_PI;
    *s = (State){0, (float)(drand48() * g->o.size), (float)(drand48() * g->o.size),
                 (float)(SPEED * cos(heading)), (float)(SPEED * sin(heading))};
    must(throng_cell_spawn(g->cell, &(throng_object){.id = g->objects, .scope = THRONG_SCOPE_LOCAL, .owner = owner,
        .position = {s->x, s->y, 0}, .state = {(const uint8_t *)s, sizeof *s}}));
    return g->objects;
}

static void join(Game *g, throng_player_id player) {
    if (g->objects == g->o.npcs + g->o.players) {
        must(throng_cell_refuse(g->cell, player, 0, "more players than --players"));
        return;
    }
    must(throng_cell_accept(g->cell, player, NULL, 0));
    must(throng_cell_focus(g->cell, player, spawn(g, player)));
}

static void take_events(Game *g) {
    for (throng_cell_event event; throng_cell_poll(g->cell, &event);) switch (event.kind) {
        case THRONG_CELL_INPUT:
            if (event.data.size >= 8) memcpy(&g->last_input[event.player % g->o.players], event.data.data, 8);
            g->totals.inputs++;
            break;
        case THRONG_CELL_JOIN: join(g, event.player); break;
        case THRONG_CELL_READY: g->ready++; break;
        case THRONG_CELL_LEAVE: g->left++; break;
        case THRONG_CELL_WARNING: die(event.text); break;
        default: break;
    }
}

static void move(Game *g) {
    double start = cpu();
    uint32_t tick = throng_cell_tick(g->cell);
    for (State *s = g->states; s < g->states + g->objects; s++) {
        float x = s->x + s->vx * (float)TICK, y = s->y + s->vy * (float)TICK;
        if (x < 0 || x > g->o.size) s->vx = -s->vx; else s->x = x;
        if (y < 0 || y > g->o.size) s->vy = -s->vy; else s->y = y;
        s->tick = tick;
    }
    g->totals.moving += cpu() - start;
}

static void step(Game *g) {
    take_events(g);
    move(g);
    for (int i = 0; i < g->objects; i++) {
        const State *s = &g->states[i];
        must(throng_cell_set_state(g->cell, i + 1, (throng_position){s->x, s->y, 0}, s, sizeof *s));
    }
    must(throng_cell_end_tick(g->cell));
    g->totals.ticks++;
    g->totals.states += g->objects;
    g->turn = next_turn(g->turn, TICK);
    while (throng_cell_backlog(g->cell) && now() < g->turn) {
        throng_cell_wait(g->cell, 1);
        take_events(g);
    }
    sleep_until(g->turn);
}

static void play(Game *g, double seconds) {
    for (double end = now() + seconds; now() < end;) step(g);
}

static void measure(Game *g) {
    g->totals = (Totals){0};
    double wall = now(), used = cpu();
    play(g, g->o.seconds);
    used = cpu() - used;
    wall = now() - wall;
    Totals t = g->totals;
    printf("{\"players\":%d,\"disconnects\":%d,\"tick_hz\":%.2f,\"states_per_tick\":%.0f,\"inputs_per_tick\":%.1f,"
           "\"cpu_ms_per_tick\":%.4f}\n",
           g->ready, g->left, t.ticks / wall, t.states / t.ticks, t.inputs / t.ticks, (used - t.moving) * 1e3 / t.ticks);
    fflush(stdout);
}

static Options parse(int argc, char **argv) {
    static const struct option flags[] = {{"relay", 1, 0, 'r'}, {"players", 1, 0, 'p'}, {"npcs", 1, 0, 'n'},
        {"size", 1, 0, 'z'}, {"seconds", 1, 0, 's'}, {"warmup", 1, 0, 'w'}, {0}};
    Options o = {.seconds = 5, .warmup = 1};
    for (int c; (c = getopt_long(argc, argv, "", flags, NULL)) != -1;) switch (c) {
        case 'r': o.relay = optarg; break;
        case 'p': o.players = (int)strtol(optarg, NULL, 10); break;
        case 'n': o.npcs = (int)strtol(optarg, NULL, 10); break;
        case 'z': o.size = strtod(optarg, NULL); break;
        case 's': o.seconds = strtod(optarg, NULL); break;
        case 'w': o.warmup = strtod(optarg, NULL); break;
        default: die("flags: --relay --players --npcs --size --seconds --warmup");
    }
    if (!o.relay || !(o.size > 0)) die("--relay and --size are required");
    if (o.players < 1 || o.players > 100000 || o.npcs < 0 || o.npcs > 900000) die("--players is 1 to 100000, and --npcs 0 to 900000");
    if (!(o.seconds > 0 && o.seconds <= 60 && o.warmup >= 0 && o.warmup <= 60)) die("--seconds and --warmup are at most 60");
    return o;
}

int main(int argc, char **argv) {
    Game g = {.o = parse(argc, argv), .turn = now()};
    g.states = alloc(g.o.players + g.o.npcs, sizeof *g.states);
    g.last_input = alloc(g.o.players, sizeof *g.last_input);
    must(throng_cell_dial(g.o.relay, NULL, &g.cell));
    srand48(1);
    while (g.objects < g.o.npcs) spawn(&g, 0);
    for (double deadline = now() + PATIENCE; g.ready < g.o.players; step(&g))
        if (now() > deadline) die("the players did not all join");
    play(&g, g.o.warmup);
    measure(&g);
    play(&g, PATIENCE);
    throng_cell_close(g.cell);
    free(g.states);
    free(g.last_input);
    return 0;
}
