/* Turns the relay's messages into events, and keeps the roster of players that this takes. */
#ifndef THRONG_CELL_DECODE_H
#define THRONG_CELL_DECODE_H

#include "cell/table.h"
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
    RELAY_ZONE_CALL
} relay_kind;

typedef struct decoder {
    list players; /* of roster_entry */
    table player_index;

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

uint32_t decode_rtt_ms(const decoder *d, throng_player_id player);

/* Takes any player off the roster, and says whether there was one. */
bool decode_drop_player(decoder *d, throng_player_id *player);
void decode_free(decoder *d);

#endif
