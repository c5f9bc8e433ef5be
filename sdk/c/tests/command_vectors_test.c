/* Holds the pacer, the buffer and the sender to testdata/commands.txt. */
#include "shared_file.h"

static pacer pacing;
static command_buffer buffer;
static command_sender sending;

static const char *word(void) { return strtok(NULL, " \n"); }
static uint32_t number(void) { return (uint32_t)strtoul(word(), NULL, 10); }

static void check_pace(void) {
    const char *depth = word();
    if (depth[0] != '-') {
        pacer_observe(&pacing, (uint32_t)strtoul(depth, NULL, 10));
    }
    uint32_t due = pacer_due(&pacing, strtod(word(), NULL));
    REQUIRE(due == number());
}

static void check_tick(void) {
    for (uint32_t added = number(); added > 0; added--) {
        REQUIRE(buffer_add(&buffer, buffer.received + 1, buffer.received + 1, 0, wire_bytes(NULL, 0)));
    }
    uint32_t count = buffer_start_tick(&buffer);
    REQUIRE(count == number() && (count == 0 && buffer.received != 0) == number());
    for (; count > 0; count--) {
        const kept_command *taken = buffer_take(&buffer);
        REQUIRE(taken->tick == buffer.taken);
    }
}

static void check_make(void) {
    uint8_t payload[THRONG_MAX_COMMAND];
    for (uint32_t count = number(), size = number(); count > 0; count--) {
        commands_make(&sending, end_of(sending.made + 1), wire_bytes(memset(payload, (uint8_t)(sending.made + 1), size), size));
    }
    REQUIRE(commands_room(&sending) == number());
}

static void check_send(void) {
    wire_writer w = {0};
    for (uint32_t last = sending.received, count = 0; last != sending.made && count < COMMANDS_MAX_PACKETS; count++) {
        char got[32];
        unsigned first = last + 1;
        last = commands_write_packet(&sending, last, &w);
        (void)snprintf(got, sizeof got, "%u:%u", first, (unsigned)w.size);
        require_text(got, word());
    }
    wire_writer_free(&w);
}

static void check_sender(const char *call) {
    if (strcmp(call, "make") == 0) {
        check_make();
    } else if (strcmp(call, "send") == 0) {
        check_send();
    } else if (strcmp(call, "confirm") == 0) {
        uint32_t received = number(), applied = number();
        REQUIRE(commands_confirm(&sending, received, applied) == number());
    } else {
        require_text(call, "replay");
        uint32_t first = number(), count = number();
        for (uint32_t nth = 0; nth < count; nth++) {
            REQUIRE(commands_unapplied(&sending, nth)->tick == first + nth);
        }
        REQUIRE(!commands_unapplied(&sending, count));
    }
}

int main(int argc, char **argv) {
    static char line[LINE_SIZE];
    FILE *file = open_shared(argc, argv, "commands.txt");
    int lines = 0;
    while (next_line(line, &file, 1)) {
        const char *call = strtok(line, " \n");
        if (!call || call[0] == '#') {
            continue;
        }
        if (strcmp(call, "new") == 0) {
            (void)word();
            pacing = pacer_new();
            buffer = (command_buffer){.taken = 0};
            sending = (command_sender){.stream = 1};
        } else if (strcmp(call, "pace") == 0) {
            check_pace();
        } else if (strcmp(call, "tick") == 0) {
            check_tick();
        } else {
            check_sender(call);
        }
        REQUIRE(word() == NULL);
        lines++;
    }
    printf("%d calls\n", lines);
    REQUIRE(lines > 0);
    return 0;
}
