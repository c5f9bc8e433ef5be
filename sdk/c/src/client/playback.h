/* The player's side of time: its clock, and with interpolation the recent states of the objects in view. */
#ifndef THRONG_CLIENT_PLAYBACK_H
#define THRONG_CLIENT_PLAYBACK_H

#include "client/records.h"
#include "throng/client.h"
#include "timeline/track.h"
#include "wire/layout.h"

/* Gives the clock one tick a poll, since the others have only waited for the game. Zeroed, it is ready. */
typedef struct timekeeper {
    cell_clock clock;
    uint32_t newest, sample; /* the second is the newest that says when it was sent */
    bool started, unheard;
    bool settled; /* the cell's world streams; until then a tick may be that of the cell before */
} timekeeper;

/* Layouts by object type. Zeroed, it is empty. */
typedef struct layout_book {
    wire_writer entries;
} layout_book;

/* What a Reset forgets. Zeroed, it is empty. */
typedef struct playback {
    wire_writer tracks; /* by slot */
    layout_book layouts;
    uint32_t target; /* the slot that is aimed at, plus 1 */
} playback;

/* What the game has asked for. */
typedef struct playback_options {
    bool interpolate, wants_pings;
    double extrapolate; /* seconds */
    layout_book layouts;
    char layout_error[LAYOUT_ERROR_SIZE];
    wire_writer blended;
} playback_options;

void timekeeper_hear(timekeeper *k, bool reliable, uint32_t tick, uint64_t now);
void timekeeper_take_pong(timekeeper *k, const pong *p, uint64_t now);

/* Follow a Welcome, and end a round of polling. */
void client_start_clock(throng_client *c, uint32_t tick);
void client_keep_time(throng_client *c);

/* Follows view_apply, whose event has kind 0 if it made none. Returns false for a malformed record. */
bool playback_take(throng_client *c, const record *r, throng_client_event *event);

void playback_clear(playback *p);
void playback_options_free(playback_options *o);

#endif
