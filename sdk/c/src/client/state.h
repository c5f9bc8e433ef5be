/* The client: poll.c turns its session's packets into events, and client.c has the rest of the API. This folder
 * reaches sockets and clocks only through client/transport.h. */
#ifndef THRONG_CLIENT_STATE_H
#define THRONG_CLIENT_STATE_H

#include "client/control.h"
#include "client/playback.h"
#include "client/redial.h"
#include "client/session.h"
#include "client/view.h"

#define PORTAL_PATIENCE (2 * SECOND) /* for the old session's Close, after the new one's Welcome */

/* What starts afresh in each zone. Zeroed, nothing has happened yet. */
typedef struct client_stay {
    client_view view;
    record_cursor cursor; /* in the first packet of the inbox */
    bool reading;

    throng_player_id player;
    uint32_t max_input;
    uint64_t welcomed_at;
    bool owes_ready, may_ready;
    float radius, sendrate;

    uint32_t tick_us;
    timekeeper time;
    throng_time render; /* as of the latest round */
    playback playback;
    control *control; /* NULL before the first Control */

    /* Each input name, as a byte of length and then its text, in the order of their ids. */
    wire_writer input_names;

    uint8_t close_text[THRONG_MAX_TEXT];
    uint32_t close_size;
} client_stay;

struct throng_client {
    transport *transport;
    destination relay; /* that the game dialled */
    uint64_t timeout;
    size_t backlog;
    bool hold_ready, no_redirect;
    bool lacks_key; /* the game gave a bad one */

    playback_options shown;
    redial redial;

    client_session *session;
    client_session *portal; /* the one being tried, or NULL */
    client_stay stay;

    uint64_t now; /* when this round of polling began */
    uint32_t after_reset; /* the kind of the event that says why, or 0 */
    bool in_round, closed;
};

/* Takes over the transport, also if it fails. */
throng_result client_new(transport *t, const throng_client_options *options, throng_client **out);

static inline uint64_t client_now(const throng_client *c) { return c->transport->now(c->transport); }

static inline bool client_playing(const throng_client *c) { return c->stay.player != 0 && !c->session->ended && !c->session->leave_by; }

void client_clear_stay(client_stay *stay);

/* Queues a record of a few bytes, or ends the session if it cannot. */
void client_request(throng_client *c, const uint8_t *bytes, size_t size);

/* Sends Ready if it is owed and the redirect has ended, so that the world streams to one port only. */
void client_ready_if_due(throng_client *c, uint64_t now);

/* Queues Received. */
void client_confirm_deltas(throng_client *c);

/* Sends the commands that are due, and Received if it can ride on those or on an input, or is overdue. */
void client_send_due(throng_client *c);

#endif
