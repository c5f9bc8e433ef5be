/* A cell for native players, such as client.c. A guard walks to and fro, and each input is answered.
 *
 *     cell [URL]        with the secret, if any, in THRONG_CELL_SECRET */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <throng/cell.h>

enum { GUARD = 1, TICK_MS = 50 };

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void handle(throng_cell *cell, const throng_cell_event *event) {
    throng_audience sender = {.kind = THRONG_TO_PLAYER, .player = event->player};
    switch (event->kind) {
    case THRONG_CELL_ATTACHED:
        puts("attached");
        break;
    case THRONG_CELL_DETACHED:
        printf("detached: %s\n", throng_reason_name(event->reason));
        break;
    case THRONG_CELL_JOIN:
        printf("player %u joins\n", event->player);
        throng_cell_accept(cell, event->player, NULL, 0);
        throng_cell_focus_at(cell, event->player, (throng_position){0, 0, 0});
        break;
    case THRONG_CELL_INPUT:
        throng_cell_call(cell, "Echo", 0, &sender, 0, event->data.data, event->data.size);
        break;
    case THRONG_CELL_LEAVE:
        printf("player %u leaves: %s\n", event->player, throng_reason_name(event->reason));
        break;
    default:
        return;
    }
    (void)fflush(stdout);
}

int main(int argc, char **argv) {
    throng_cell *cell = NULL;
    throng_result result = throng_cell_dial(argc > 1 ? argv[1] : "tcp://127.0.0.1:4002", getenv("THRONG_CELL_SECRET"), &cell);
    if (result != THRONG_OK) {
        (void)fprintf(stderr, "%s\n", throng_result_text(result));
        return 1;
    }
    throng_cell_spawn(cell, &(throng_object){.id = GUARD, .scope = THRONG_SCOPE_LOCAL});
    throng_cell_call(cell, "Weather", 0, NULL, THRONG_BUFFERED, "rain", 4);

    for (int64_t due = now_ms();; due += TICK_MS) {
        for (int64_t left = 1; left > 0;) {
            for (throng_cell_event event; throng_cell_poll(cell, &event);) {
                handle(cell, &event);
            }
            left = due - now_ms();
            throng_cell_wait(cell, left > 0 ? (uint32_t)left : 0);
        }
        float x = (float)abs((int)(throng_cell_tick(cell) % 80) - 40);
        throng_cell_set_state(cell, GUARD, (throng_position){x, 0, 0}, &x, sizeof x);
        throng_cell_end_tick(cell);
    }
}
