/* The test player in C. peers_test.go describes its arguments, commands and lines. It also takes RELAY_KEY, MTU,
 * OWN_SOCKET, REDIAL and INTERPOLATE from its environment, and prints the states of the C cell's drifter as numbers.
 * When it first draws the drifter between two states, it tells the cell what it sees. Under control, it makes 30
 * commands that each add 1 to its avatar, and fails if a prediction is wrong. It also obeys "away" and "back". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <throng/client.h>

#include "commands.h"
#include "probe.h"
#ifndef _WIN32
#include "own_socket.h"
#endif

enum { DRIFTER_TYPE = 9 };

static uint32_t drifter = THRONG_NO_INDEX;

static void shoot_drifter(throng_client *client) {
    static bool shot;
    throng_sample sample;
    if (shot || !throng_client_sample(client, drifter, &sample) || sample.fraction == 0 || throng_client_clock(client).interval_us == 0) {
        return;
    }
    throng_client_aim(client, drifter);
    struct {
        throng_time seen;
        float x;
    } claim = {throng_client_seen(client), 0};
    memcpy(&claim.x, sample.state.data, sizeof claim.x);
    float from, to; /* of ticks in a row: over a longer gap, the cell knows more than the player */
    memcpy(&from, sample.from.data, sizeof from);
    memcpy(&to, sample.to.data, sizeof to);
    shot = from > 5 && to > from && to <= from + 2 && throng_client_input(client, "shoot", &claim, sizeof claim) == THRONG_OK;
}

static void add(void *context, uint8_t *state, size_t size, throng_bytes command) {
    (void)context;
    state[size - 1] += command.data[0];
}

static void steer(throng_client *client) {
    static uint8_t made;
    throng_bytes state;
    for (uint32_t due = throng_client_commands_due(client); due > 0 && made < 30; due--) {
        made += throng_client_command(client, "\1", 1) == THRONG_OK;
    }
    if (throng_client_predict(client, add, NULL, &state) && state.data[0] != 'A' + made) {
        printf("failed to predict\n");
    }
}

static void print_event(throng_client *client, const throng_client_event *e) {
    int size = (int)e->size;
    const char *data = size > 0 ? (const char *)e->data : "";
    if (e->kind == THRONG_CLIENT_STATE && e->type == DRIFTER_TYPE) {
        float x;
        drifter = e->index;
        memcpy(&x, data, sizeof x);
        printf("drifter %g\n", x);
        return;
    }
    switch (e->kind) {
    case THRONG_CLIENT_QUEUED: printf("queued %u\n", e->place); break;
    case THRONG_CLIENT_JOINED: printf("joined %.*s\n", size, data); break;
    case THRONG_CLIENT_SETTINGS: printf("radius %g\n", e->radius); break;
    case THRONG_CLIENT_SPAWN: printf("spawn %u %u %.*s\n", e->object, e->type, size, data); break;
    case THRONG_CLIENT_ENTER: printf("enter %u %s %.*s\n", e->object, e->owner == throng_client_id(client) ? "mine" : "other", size, data); break;
    case THRONG_CLIENT_STATE: printf("state %u %.*s\n", e->object, size, data); break;
    case THRONG_CLIENT_LEAVE: printf("leave %u\n", e->object); break;
    case THRONG_CLIENT_REMOVE: printf("remove %u %u\n", e->object, e->destroyed); break;
    case THRONG_CLIENT_OWNER: printf("owner %u\n", e->object); break;
    case THRONG_CLIENT_OWNER_STATE: printf("owner_state %u %.*s\n", e->object, size, data); break;
    case THRONG_CLIENT_CALL: printf("call %s %u %.*s\n", e->name, e->object, size, data); break;
    case THRONG_CLIENT_RESET: printf("reset\n"); break;
    case THRONG_CLIENT_CELL_LOST: printf("cell_lost\n"); break;
    case THRONG_CLIENT_TRANSFERRED: printf("transferred\n"); break;
    case THRONG_CLIENT_CLOSED: printf("closed %s %.*s\n", throng_reason_name((throng_reason)e->reason), size, data); break;
    case THRONG_CLIENT_REDIAL: printf("redial %s\n", throng_reason_name((throng_reason)e->reason)); break;
    case THRONG_CLIENT_CONTROL: printf("control\n"); break;
    case THRONG_CLIENT_APPLIED: printf("applied %u\n", throng_client_applied(client)); break;
    default: abort();
    }
}

static void print_change(const char *name, bool now, bool *before) {
    if (now != *before) {
        printf("%s %d\n", name, now);
    }
    *before = now;
}

static void obey(throng_client *client, char *line) {
    const char *command = strtok(line, " \n"), *name = strtok(NULL, " \n"), *payload = strtok(NULL, "\n");
    throng_result result = THRONG_OK;
    if (strcmp(command, "ready") == 0) {
        result = throng_client_ready(client);
    } else if (strcmp(command, "resync") == 0) {
        result = throng_client_resync(client);
    } else if (strcmp(command, "away") == 0) {
        result = throng_client_away(client);
    } else if (strcmp(command, "probe") == 0) {
        probe("command", throng_client_command(client, NULL, 0));
        probe("away", throng_client_away(client));
    } else if (strcmp(command, "back") == 0) {
        throng_client_back(client);
    } else if (strcmp(command, "leave") == 0) {
        throng_client_leave(client);
    } else if (strcmp(command, "loose") == 0) {
        result = throng_client_input_unreliable(client, name, payload, payload ? strlen(payload) : 0);
    } else {
        result = throng_client_input(client, name, payload, payload ? strlen(payload) : 0);
    }
    if (result != THRONG_OK) {
        printf("failed %s\n", command);
    }
}

static bool configure(throng_client *client) {
    const char *key = getenv("RELAY_KEY"), *mtu = getenv("MTU");
#ifndef _WIN32
    if (getenv("OWN_SOCKET") && use_own_socket(client) != THRONG_OK) {
        return false;
    }
#endif
    return (!getenv("REDIAL") || throng_client_set_redial(client, 60000) == THRONG_OK) &&
           (!getenv("INTERPOLATE") || throng_client_set_interpolate(client, 0) == THRONG_OK) &&
           (!key || throng_client_set_relay_key(client, key) == THRONG_OK) &&
           (!mtu || throng_client_set_mtu(client, (uint32_t)atoi(mtu)) == THRONG_OK);
}

int main(int argc, char **argv) {
    if (argc != 6) {
        return EXIT_FAILURE;
    }
    throng_client_options options = {.data = argv[2], .data_size = (uint32_t)strlen(argv[2]), .token = argv[3],
                                     .timeout_ms = (uint32_t)atoi(argv[4]), .hold_ready = strcmp(argv[5], "true") == 0,
                                     .no_redirect = strcmp(argv[2], "homebody") == 0};
    throng_client *client;
    throng_client_stats stats;
    bool on_own_port = false, interrupted = false, resumed = false;
    if (throng_client_new(&options, &client) != THRONG_OK || !configure(client) || throng_client_connect(client, argv[1]) != THRONG_OK) {
        return EXIT_FAILURE;
    }
    for (bool closed = false;;) {
        for (throng_client_event event; throng_client_poll(client, &event);) {
            print_event(client, &event);
            closed = event.kind == THRONG_CLIENT_CLOSED;
        }
        shoot_drifter(client);
        steer(client);
        throng_client_get_stats(client, &stats);
        print_change("redirected", throng_client_on_own_port(client), &on_own_port);
        print_change("interrupted", stats.interrupted, &interrupted);
        print_change("resumed", stats.resumes > 0, &resumed);
        fflush(stdout);
        input got = next_command(closed ? 100 : 0);
        if (got == INPUT_ENDED) {
            break;
        }
        if (got == INPUT_LINE) {
            obey(client, command_line);
        } else {
            throng_client_wait(client, 5);
        }
    }
    throng_client_close(client);
    return EXIT_SUCCESS;
}
