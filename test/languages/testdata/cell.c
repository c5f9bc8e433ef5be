/* The test cell in C. peers_test.go describes its game. It also answers the input drift, with an object that has a
 * layout and moves 1.25 a tick, up to 50.25 and then again; shoot, by rewinding that; and secret, with a private
 * rider on the avatar; and control, by taking commands that add to the avatar's state, and allowing time away. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <throng/cell.h>

#include "commands.h"
#include "probe.h"

enum { BARREL = 1, TOWER = 2, DRIFTER = 3, SECRET = 4, AVATARS = 100, DRIFTER_TYPE = 9 };
enum { SHIP = 5, SAILOR = 6, SAFE = 7, SPOT = 8, SHIP_TYPE = 8 };

static float drifter_x;
static uint8_t steered = 'A';

static void must(throng_result result) {
    if (result != THRONG_OK) {
        printf("failed %s\n", throng_result_text(result));
    }
}

static throng_bytes text(const char *s) { return (throng_bytes){(const uint8_t *)s, strlen(s)}; }

static void join(throng_cell *cell, const throng_cell_event *e) {
    printf("join %.*s %u %.*s\n", (int)e->data.size, (const char *)e->data.data, e->kept, (int)e->handover.size,
           e->handover.size ? (const char *)e->handover.data : "");
    throng_object avatar = {.id = AVATARS + e->player, .type = 7, .scope = THRONG_SCOPE_LOCAL, .owner = e->player,
                            .data = e->data, .state = text("born")};
    must(throng_cell_spawn(cell, &avatar));
    if (e->data.size == 6 && memcmp(e->data.data, "banned", 6) == 0) {
        must(throng_cell_refuse(cell, e->player, 0, "not you"));
        return;
    }
    must(throng_cell_accept(cell, e->player, e->data.data, e->data.size));
    must(throng_cell_focus(cell, e->player, avatar.id));
    must(throng_cell_set_owner_state(cell, avatar.id, "gold", 4));
}

/* The player saw states that were rounded to whole numbers. */
static void shoot(throng_cell *cell, const throng_cell_event *e) {
    struct {
        throng_time seen;
        float x;
    } claim;
    throng_past past;
    float x;
    memcpy(&claim, e->data.data, sizeof claim);
    must(throng_cell_rewind(cell, e->player, claim.seen, DRIFTER, &past));
    memcpy(&x, past.state.data, sizeof x);
    printf("%s\n", x > claim.x - 0.51f && x < claim.x + 0.51f ? "hit" : "failed to hit");
}

static void furnish(throng_cell *cell, throng_player_id player) {
    must(throng_cell_set_layout(cell, SHIP_TYPE, "x:f32/1"));
    must(throng_cell_set_history(cell, 8, 1000));
    must(throng_cell_spawn(cell, &(throng_object){.id = SHIP, .type = SHIP_TYPE, .position = {100, 0, 0}, .state = text("ship")}));
    must(throng_cell_spawn(cell, &(throng_object){.id = SAILOR, .position = {9000, 0, 0}, .state = text("sailor")}));
    must(throng_cell_spawn(cell, &(throng_object){.id = SAFE, .state = text("safe")}));
    must(throng_cell_spawn(cell, &(throng_object){.id = SPOT, .position = {-9000, 0, 0}, .state = text("spot")}));
    probe("size", throng_cell_set_size(cell, SHIP, 60));
    probe("range", throng_cell_set_range(cell, TOWER, 6000));
    probe("attach", throng_cell_attach(cell, SAILOR, SHIP));
    probe("private", throng_cell_set_private(cell, SAFE, 0, true));
    probe("focus", throng_cell_set_focus_at(cell, player, 1, (throng_position){-9000, 0, 0}));
    probe("control", throng_cell_control(cell, player, AVATARS + player));
    probe("allow_away", throng_cell_allow_away(cell, player, 60000));
}

static void take_input(throng_cell *cell, const throng_cell_event *e) {
    const throng_audience sender = {.kind = THRONG_TO_PLAYER, .player = e->player};
    throng_object_id avatar = AVATARS + e->player;
    if (strcmp(e->name, "move") == 0) {
        must(throng_cell_set_state(cell, avatar, (throng_position){1, 1, 0}, e->data.data, e->data.size));
    } else if (strcmp(e->name, "travel") == 0) {
        must(throng_cell_set_state(cell, avatar, (throng_position){5000, 0, 0}, "far", 3));
    } else if (strcmp(e->name, "boom") == 0) {
        must(throng_cell_call(cell, "+Explode", TOWER, NULL, 0, "unseen", 6));
        must(throng_cell_call(cell, "+Explode", BARREL, NULL, 0, "seen", 4));
        must(throng_cell_call(cell, "OpenDoor", TOWER, NULL, 0, "wide", 4));
    } else if (strcmp(e->name, "echo") == 0) {
        must(throng_cell_call(cell, e->flags ? "LooseEcho" : "Echo", 0, &sender, e->flags, e->data.data, e->data.size));
    } else if (strcmp(e->name, "portal") == 0) {
        char destination[64];
        snprintf(destination, sizeof destination, "%.*s", (int)e->data.size, (const char *)e->data.data);
        must(throng_cell_transfer(cell, e->player, destination, "luggage", 7));
    } else if (strcmp(e->name, "drift") == 0) {
        drifter_x = 0.25f;
        must(throng_cell_set_layout(cell, DRIFTER_TYPE, "x:f32/1"));
        must(throng_cell_spawn(cell, &(throng_object){.id = DRIFTER, .type = DRIFTER_TYPE}));
        must(throng_cell_set_history(cell, 256, 60000));
    } else if (strcmp(e->name, "control") == 0) {
        must(throng_cell_set_state(cell, avatar, (throng_position){0, 0, 0}, &steered, 1));
        must(throng_cell_allow_away(cell, e->player, 60000));
        must(throng_cell_control(cell, e->player, avatar));
    } else if (strcmp(e->name, "shoot") == 0) {
        shoot(cell, e);
    } else if (strcmp(e->name, "secret") == 0) {
        must(throng_cell_spawn(cell, &(throng_object){.id = SECRET, .owner = e->player, .position = {9000, 0, 0}, .state = text("map")}));
        must(throng_cell_set_private(cell, SECRET, 0, true));
        must(throng_cell_attach(cell, SECRET, avatar));
        must(throng_cell_set_range(cell, TOWER, 6000));
    } else if (strcmp(e->name, "furnish") == 0) {
        furnish(cell, e->player);
    } else if (strcmp(e->name, "warp") == 0) {
        must(throng_cell_set_state(cell, SHIP, (throng_position){0, 100, 0}, e->data.data, e->data.size));
        probe("teleport", throng_cell_teleport(cell, SHIP));
    } else if (strcmp(e->name, "quit") == 0) {
        must(throng_cell_call(cell, "Farewell", 0, &sender, 0, NULL, 0));
        must(throng_cell_kick(cell, e->player, 0, "bye"));
    }
}

static void handle(throng_cell *cell, const throng_cell_event *e) {
    switch (e->kind) {
    case THRONG_CELL_ATTACHED: printf("attached\n"); break;
    case THRONG_CELL_DETACHED: printf("detached %s\n", throng_reason_name(e->reason)); break;
    case THRONG_CELL_WARNING: printf("failed %s\n", e->text); break;
    case THRONG_CELL_READY: printf("ready\n"); break;
    case THRONG_CELL_AWAY: printf("away\n"); break;
    case THRONG_CELL_BACK: printf("back\n"); break;
    case THRONG_CELL_JOIN: join(cell, e); break;
    case THRONG_CELL_INPUT: take_input(cell, e); break;
    case THRONG_CELL_LEAVE:
        printf("leave %s\n", throng_reason_name(e->reason));
        must(throng_cell_destroy(cell, AVATARS + e->player));
        break;
    default: break;
    }
}

int main(int argc, char **argv) {
    throng_cell *cell;
    if (argc != 3 || throng_cell_dial(argv[1], argv[2][0] ? argv[2] : NULL, &cell) != THRONG_OK) {
        return EXIT_FAILURE;
    }
    must(throng_cell_spawn(cell, &(throng_object){.id = BARREL, .type = 1, .position = {5, 0, 0}, .data = text("barrel"), .state = text("whole")}));
    must(throng_cell_spawn(cell, &(throng_object){.id = TOWER, .type = 2, .position = {5000, 0, 0}, .data = text("tower"), .state = text("tall")}));
    must(throng_cell_call(cell, "Motd", 0, NULL, THRONG_BUFFERED, "hello", 5));
    must(throng_cell_tune(cell, 0, THRONG_SETTING_RADIUS, 50));
    while (next_command(20) == INPUT_NONE) {
        for (throng_cell_event event; throng_cell_poll(cell, &event);) {
            handle(cell, &event);
        }
        for (throng_command command; throng_cell_commands(cell, &command);) {
            steered += command.missing ? 0 : command.payload.data[0];
            must(throng_cell_set_state(cell, command.object, (throng_position){0, 0, 0}, &steered, 1));
        }
        if (drifter_x > 0) {
            drifter_x = drifter_x < 50 ? drifter_x + 1.25f : 1.5f;
            must(drifter_x == 1.5f ? throng_cell_teleport(cell, DRIFTER) : THRONG_OK);
            must(throng_cell_set_state(cell, DRIFTER, (throng_position){0, 0, 0}, &drifter_x, sizeof drifter_x));
        }
        must(throng_cell_end_tick(cell));
        fflush(stdout);
    }
    throng_cell_close(cell);
    return EXIT_SUCCESS;
}
