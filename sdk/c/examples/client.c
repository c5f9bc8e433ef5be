/* Joins a relay, says hello to the cell, prints what it sees for five seconds, and leaves.
 *
 *     client [HOST:PORT [TOKEN]] */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <throng/client.h>

enum { FRAMES = 300 };

static void show(const throng_client_event *event) {
    switch (event->kind) {
    case THRONG_CLIENT_JOINED:
        printf("joined as player %u\n", event->player);
        break;
    case THRONG_CLIENT_ENTER:
        printf("object %u came into view, with %u bytes of state\n", event->object, event->size);
        break;
    case THRONG_CLIENT_CALL:
        printf("call %s on object %u\n", event->name, event->object);
        break;
    case THRONG_CLIENT_CLOSED:
        printf("closed: %s %.*s\n", throng_reason_name((throng_reason)event->reason), (int)event->size, (const char *)event->data);
        break;
    default:
        break;
    }
}

int main(int argc, char **argv) {
    const struct timespec frame_time = {.tv_nsec = 1000000000 / 60};
    throng_client_options options = {.token = argc > 2 ? argv[2] : NULL, .timeout_ms = 3000};
    throng_client *client;
    throng_result result = throng_client_dial(argc > 1 ? argv[1] : "127.0.0.1:4001", &options, &client);
    if (result != THRONG_OK) {
        (void)fprintf(stderr, "cannot connect: %s\n", throng_result_text(result));
        return EXIT_FAILURE;
    }
    for (int frame = 0;; frame++) {
        for (throng_client_event event; throng_client_poll(client, &event);) {
            show(&event);
            if (event.kind == THRONG_CLIENT_JOINED) {
                throng_client_input(client, "Wave", "hello", 5);
            }
            if (event.kind == THRONG_CLIENT_CLOSED) {
                throng_client_close(client);
                return event.reason == THRONG_REASON_LEFT ? EXIT_SUCCESS : EXIT_FAILURE;
            }
        }
        if (frame == FRAMES) {
            throng_client_leave(client);
        }
        nanosleep(&frame_time, NULL);
    }
}
