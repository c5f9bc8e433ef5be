/* Holds the decoder to the sequences of testdata/deltas.txt. client_vectors_test.c has that file's records. */
#include "shared_file.h"

static uint32_t next_number(void) { return (uint32_t)strtoul(strtok(NULL, " \n"), NULL, 10); }

static void check_packet(client_view *view, throng_bytes packet) {
    static const char *const names[] = {"complete", "incomplete", "malformed"};
    record_cursor cursor = records_open(packet.data, packet.size);
    deltas_header header;
    deltas_outcome outcome =
        records_read_deltas_header(&cursor, &header) ? deltas_decode(&view->deltas, &header, cursor.reader) : DELTAS_MALFORMED;
    require_text(names[outcome], strtok(NULL, " \n"));
    if (outcome == DELTAS_COMPLETE) {
        receipts_add(&view->receipts, header.sequence, header.tick, 0);
    }
    uint32_t slot;
    for (throng_bytes state; deltas_next(&view->deltas, &slot, &state);) {
        char *want = strtok(NULL, " \n");
        REQUIRE(want && strtoul(want, &want, 10) == slot && wire_equal(state, from_hex(want + 1)));
    }
    REQUIRE(strtok(NULL, " \n") == NULL);
}

int main(int argc, char **argv) {
    static char line[LINE_SIZE];
    static client_view view;
    FILE *file = open_shared(argc, argv, "deltas.txt");
    int packets = 0, confirmations = 0;
    while (fgets(line, sizeof line, file)) {
        const char *family = strtok(line, " ");
        if (strcmp(family, "start") == 0) {
            view_clear(&view);
        } else if (strcmp(family, "define") == 0) {
            uint32_t id = next_number();
            REQUIRE(deltas_define(&view.deltas, id, wire_string(strtok(NULL, "\n"))) == THRONG_OK);
        } else if (strcmp(family, "deltas") == 0) {
            check_packet(&view, from_hex(strtok(NULL, " ")));
            packets++;
        } else if (strcmp(family, "confirm") == 0) {
            REQUIRE(view.receipts.newest == next_number() && view.receipts.missing == next_number());
            confirmations++;
        }
    }
    view_clear(&view);
    (void)fclose(file);
    printf("%d packets and %d confirmations\n", packets, confirmations);
    REQUIRE(packets > 0 && confirmations > 0);
    return 0;
}
