/* Turns the relay's messages into events, and keeps the roster of players that this takes. */
#ifndef THRONG_CELL_DECODE_H
#define THRONG_CELL_DECODE_H

#include "cell/table.h"
#include "commands/commands.h"
#include "throng/cell.h"

#define DECODE_MAX_SPOTS 16

typedef enum relay_kind {
    RELAY_CHALLENGE = 1,
    RELAY_ATTACHED,
    RELAY_CLOSE,
    RELAY_JOIN,
    RELAY_READY,
    RELAY_LEAVE,
    RELAY_NAME,
    RELAY_INPUT,
    RELAY_PACKET,
    RELAY_STATS,
    RELAY_ENTER,
    RELAY_EXIT,
    RELAY_DENSITY,
    RELAY_GOVERNOR,
    RELAY_WARNING,
    RELAY_TRANSFER_FAILED,
    RELAY_ZONE_CALL,
    RELAY_COMMAND,
    RELAY_AWAY = 20,
    RELAY_BACK
} relay_kind;

typedef struct command_stream {
    throng_object_id object;
    uint32_t tick, due; /* how many more that tick takes */
    command_buffer buffer;
} command_stream;

typedef struct roster_entry {
    throng_player_id id;
    uint32_t rtt_ms;
    list names;               /* of char *, by id */
    command_stream *commands; /* NULL before throng_cell_control */
} roster_entry;

typedef struct decoder {
    list players; /* of roster_entry */
    table player_index;
    size_t streams;     /* how many players have one */
    size_t next_stream; /* the player that throng_cell_commands has got to */

    /* Events point into these. */
    char text[THRONG_MAX_TEXT + 1];
    char name[THRONG_MAX_NAME + 1];
    throng_spot spots[DECODE_MAX_SPOTS];
} decoder;

typedef enum decoded { DECODED_EVENT, DECODED_NOTHING, DECODED_MALFORMED, DECODED_NO_MEMORY } decoded;

/* Takes a message from its kind on. A Close comes out as THRONG_CELL_DETACHED. */
decoded decode_event(decoder *d, throng_bytes message, throng_cell_event *event);

void decode_blank(throng_cell_event *event);

/* Copies text of at most THRONG_MAX_TEXT bytes to d->text, and ends it with a NUL. */
const char *decode_keep_text(decoder *d, throng_bytes text);

/* NULL if there is none. */
roster_entry *decode_find_player(const decoder *d, throng_player_id id);

/* Takes any player off the roster, and says whether there was one. */
bool decode_drop_player(decoder *d, throng_player_id *player);
void decode_free(decoder *d);

#endif
