/* The player's end of one cell's command stream. */
#ifndef THRONG_CLIENT_CONTROL_H
#define THRONG_CLIENT_CONTROL_H

#include "client/view.h"
#include "commands/commands.h"

typedef struct control {
    command_sender sender;
    pacer pacer;
    uint64_t paced_at, sent_at;
    bool unsent;

    /* Of the newest Applied packet. */
    bool heard, has_state;
    uint32_t tick;
    wire_writer state, scratch, predicted;
} control;

/* Takes a Control record or an Applied packet, after view_apply. */
view_outcome control_take(throng_client *c, const record *r, throng_client_event *event);

/* Comes just before a flush, and says whether it sent any. */
bool control_send(throng_client *c);

/* When commands are next repeated, or NEVER. */
uint64_t control_deadline(const throng_client *c);

/* Takes NULL too. */
void control_free(control *m);

#endif
