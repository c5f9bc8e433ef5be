/* The player's side of Throng.
 *
 * Dial, and then every frame:
 *
 *     throng_client_event event;
 *     while (throng_client_poll(client, &event)) { handle(&event); }
 *     throng_client_input(client, "jump", NULL, 0);
 *     throng_client_flush(client);
 *
 * Redirects, resuming after an outage or a change of address, portals and deltas all happen inside
 * throng_client_poll. Only throng_client_wait blocks. The library starts a thread only to look up a host name,
 * and a client belongs to one thread at a time. */
#ifndef THRONG_CLIENT_H
#define THRONG_CLIENT_H

#include "throng/common.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct throng_client throng_client;

/* Zeroed, it holds the defaults. What it points to is copied. */
typedef struct throng_client_options {
    const char *token;   /* a join token, or NULL */
    const void *data;    /* the game's join data, for the cell */
    uint32_t data_size;
    uint32_t timeout_ms; /* how long to wait for a relay's first answer: 10 s */
    uint32_t hold_ready; /* if not 0, the world waits for throng_client_ready after each JOINED */
    uint32_t no_redirect; /* if not 0, the player stays on the welcome port */
} throng_client_options;

/* Each kind lists the fields that it sets. An event about an object sets object, index, type, scope and owner. */
typedef enum throng_client_event_kind {
    THRONG_CLIENT_QUEUED = 1,       /* place: waiting to join, and 1 is next */
    THRONG_CLIENT_JOINED = 2,       /* player, data: the cell accepted */
    THRONG_CLIENT_SPAWN = 3,        /* data: the object exists */
    THRONG_CLIENT_ENTER = 4,        /* data, tick: it is in view, with this state */
    THRONG_CLIENT_STATE = 5,        /* data, tick: a newer state, rounded if its type has a layout */
    THRONG_CLIENT_OWNER_STATE = 6,  /* data, tick: state for its owner only */
    THRONG_CLIENT_LEAVE = 7,        /* it is out of view, and still exists */
    THRONG_CLIENT_REMOVE = 8,       /* destroyed: it no longer exists here, in view or not */
    THRONG_CLIENT_OWNER = 9,        /* it has a new owner */
    THRONG_CLIENT_CALL = 10,        /* name, data, tick, and object, which may be 0 or unknown */
    THRONG_CLIENT_RESET = 11,       /* forget every object: for a resync, or just before CELL_LOST, TRANSFERRED or REDIAL */
    THRONG_CLIENT_CELL_LOST = 12,   /* JOINED follows if the next cell accepts the player */
    THRONG_CLIENT_SETTINGS = 13,    /* radius, sendrate, tick_interval_us: what applies to the player now */
    THRONG_CLIENT_TRANSFERRED = 14, /* the player has gone through a portal, and JOINED follows */
    THRONG_CLIENT_CLOSED = 15,      /* reason, and data as text: the last event */
    THRONG_CLIENT_REDIAL = 16,      /* reason, and data as text: see throng_client_set_redial */
    THRONG_CLIENT_CONTROL = 17,     /* object alone, which may be 0: the cell takes commands, which move that */
    THRONG_CLIENT_APPLIED = 18      /* data, tick: that object's exact state, with the commands up to throng_client_applied */
} throng_client_event_kind;

/* Two pointers and then 32-bit numbers only, so that any language can declare it.
 * The pointers are valid until the next throng_client_poll or throng_client_close. */
typedef struct throng_client_event {
    const uint8_t *data;
    const char *name; /* ends in a NUL, and keeps its address until the next RESET */
    uint32_t size;    /* of data */
    uint32_t kind;    /* a throng_client_event_kind */
    uint32_t tick;
    throng_object_id object;
    uint32_t index; /* stands for the object from SPAWN to REMOVE; small and reused, to suit an array */
    uint32_t type;
    uint32_t scope; /* a throng_scope */
    throng_player_id owner;
    throng_player_id player;
    uint32_t destroyed; /* 1 if it was destroyed, 0 if it only went out of reach */
    uint32_t place;
    float radius; /* of the area of interest; 0 is no limit */
    float sendrate;
    uint32_t tick_interval_us; /* 0 until the relay has measured it */
    uint32_t reason;           /* a throng_reason */
} throng_client_event;

typedef struct throng_client_stats {
    uint32_t rtt_ms;
    uint32_t resumes;     /* how often the session was resumed, since the last portal */
    uint32_t interrupted; /* 1 while the relay is silent and the session is being resumed */
} throng_client_stats;

/* Starts to join the relay at "host:port", in clear. The host is a name, an IPv4 address, or an IPv6 one in brackets.
 * Options may be NULL. The outcome arrives as events, also that of looking up the name. */
THRONG_API throng_result throng_client_dial(const char *address, const throng_client_options *options,
                                            throng_client **client);

/* throng_client_dial in two steps, between which the settings that follow may be made:
 *
 *     throng_client_new(&options, &client);
 *     throng_client_set_relay_key(client, key);
 *     throng_client_connect(client, "play.example.com:4001");
 *
 * Close the client even if it fails to connect. */
THRONG_API throng_result throng_client_new(const throng_client_options *options, throng_client **client);
THRONG_API throng_result throng_client_connect(throng_client *client, const char *address);

/* Seals the session under the public key that `throng keygen` printed. There is never a fall back to clear: after
 * THRONG_ERR_KEY, throng_client_connect fails too. */
THRONG_API throng_result throng_client_set_relay_key(throng_client *client, const char *key);

/* Lowers the largest UDP payload, each way, from the relay's players.mtu: 576 to 4096. Even without it, the client
 * finds out that a path drops large datagrams, and resumes with smaller ones. */
THRONG_API throng_result throng_client_set_mtu(throng_client *client, uint32_t mtu);

/* Neither may block or call the client. The first returns false if there is no route to the address. The second
 * returns the size of a datagram, or 0 if none waits. */
typedef bool (*throng_socket_send)(void *context, const throng_address *to, const uint8_t *data, size_t size);
typedef size_t (*throng_socket_receive)(void *context, throng_address *from, uint8_t *into, size_t room);

typedef struct throng_socket {
    void *context;
    throng_socket_send send;
    throng_socket_receive receive;
} throng_socket;

/* Sends every datagram through a socket of the game's own, which must last until throng_client_close returns. */
THRONG_API throng_result throng_client_set_socket(throng_client *client, const throng_socket *socket);

/* Has the client try for so long to join again when its session is lost, as in a relay's restart. The game gets RESET,
 * a REDIAL for the loss and for each attempt that fails, and then JOINED with a new id, or CLOSED. Inputs that were on
 * their way may be lost. */
THRONG_API throng_result throng_client_set_redial(throng_client *client, uint32_t window_ms);

/* A game that dialled with a token must answer each REDIAL with a fresh one, which it may do in a later frame. */
THRONG_API throng_result throng_client_redial(throng_client *client, const char *token);

/* Keeps the latest 32 states of each object in view, for throng_client_sample. When they run out, an object moves on
 * for extrapolate_ms, of at most 250, and comes back if no more arrive. */
THRONG_API throng_result throng_client_set_interpolate(throng_client *client, uint32_t extrapolate_ms);

/* Takes the next event. It returns false once all that had arrived when the round began is taken. */
THRONG_API bool throng_client_poll(throng_client *client, throng_client_event *event);

/* Queues an RPC to the cell, stamped with the tick. It arrives once and in order, through any outage
 * that the session survives. It fails with THRONG_ERR_NOT_CONNECTED while throng_client_id is 0,
 * THRONG_ERR_BACKLOG while 8 MiB are unconfirmed, and THRONG_ERR_LIMIT past 1,024 names. */
THRONG_API throng_result throng_client_input(throng_client *client, const char *name, const void *payload, size_t size);

/* The same, but it may be lost. */
THRONG_API throng_result throng_client_input_unreliable(throng_client *client, const char *name, const void *payload,
                                                        size_t size);

/* Sends what is queued now. Otherwise it goes with the next round of throng_client_poll. */
THRONG_API void throng_client_flush(throng_client *client);

/* Flushes, and sleeps until throng_client_poll may have work, or for timeout_ms at most. It is for programs with no
 * frame rate, and returns at once after CLOSED. A socket of the game's own is read every millisecond meanwhile. */
THRONG_API void throng_client_wait(throng_client *client, uint32_t timeout_ms);

/* With hold_ready, starts the world. */
THRONG_API throng_result throng_client_ready(throng_client *client);

/* Asks for a RESET and the whole world again. The relay honours one a second. */
THRONG_API throng_result throng_client_resync(throng_client *client);

/* The player's id, or 0 while no cell has accepted it. */
THRONG_API throng_player_id throng_client_id(const throng_client *client);

/* The estimate of the cell's tick that inputs carry. */
THRONG_API uint32_t throng_client_tick(const throng_client *client);

/* The radius of the area of interest. 0 is no limit. */
THRONG_API float throng_client_radius(const throng_client *client);

/* Whether the player has been redirected to a port of its own. */
THRONG_API bool throng_client_on_own_port(const throng_client *client);

THRONG_API void throng_client_get_stats(const throng_client *client, throng_client_stats *stats);

/* Delivers the queued inputs and leaves. Poll on until CLOSED, which comes within 3 s: its reason
 * is THRONG_REASON_TIMEOUT if some may not have arrived. */
THRONG_API void throng_client_leave(throng_client *client);

/* Leaves at once, if need be, and frees the client, which may be NULL. */
THRONG_API void throng_client_close(throng_client *client);

/* Whether to draw an object. It appears at `radius` from the eye and vanishes a tenth further out. Both
 * distances shrink to stay inside throng_client_radius, so that nothing pops in. A radius of 0 asks for
 * as much as there is. */
THRONG_API bool throng_client_in_sight(const throng_client *client, throng_position eye, throng_position object,
                                       float radius, bool was_in_sight);

/* ---- Commands ---- */

/* How many commands the game should make now. Call it once a frame. That comes to one for each of the cell's ticks, just
 * early enough for the path's jitter. It is 0 before CONTROL, and while the cell is 64 commands behind. */
THRONG_API uint32_t throng_client_commands_due(throng_client *client);

/* Queues what the player does in one tick. The cell gets each command once and in order, with the time that the player
 * saw. It fails with THRONG_ERR_NOT_CONNECTED before CONTROL, and THRONG_ERR_BACKLOG while the cell is 64 behind. */
THRONG_API throng_result throng_client_command(throng_client *client, const void *payload, size_t size);

/* The number of the last command that the cell has applied. They count from 1 with each cell. */
THRONG_API uint32_t throng_client_applied(const throng_client *client);

/* Lends the nth command after that one, from 0, or returns false. */
THRONG_API bool throng_client_unapplied(const throng_client *client, uint32_t nth, throng_bytes *command);

/* The game's movement rule, which changes the state in place. */
typedef void (*throng_move)(void *context, uint8_t *state, size_t size, throng_bytes command);

/* Gives the player's own object as it will be once the cell has applied every command, by moving a copy of the latest
 * APPLIED's state. That lasts until the next prediction or poll. It returns false if there is no such object. */
THRONG_API bool throng_client_predict(throng_client *client, throng_move move, void *context, throng_bytes *state);

/* ---- Time away ---- */

/* For how many milliseconds the player may be away and keep its session, or 0. */
THRONG_API uint32_t throng_client_away_allowed(const throng_client *client);

/* Tells the relay at once that the game is going to the background, after which it need not poll. It fails with
 * THRONG_ERR_INVALID if no time away is allowed. A game that is frozen without a warning is away too, and comes back by polling. */
THRONG_API throng_result throng_client_away(throng_client *client);

/* Polling then brings what was on its way, RESET, the world as it is now and the reliable calls made meanwhile. Or, past
 * the time allowed, CLOSED with THRONG_REASON_AWAY. */
THRONG_API void throng_client_back(throng_client *client);

/* ---- Time ---- */

/* The times run at most a tenth fast or slow to take in a correction. They jump for one of over 200 ms, and stand while
 * the cell does. */
typedef struct throng_clock {
    throng_time now;      /* the cell's time at this moment */
    throng_time render;   /* at which to draw objects that come at the player's full sendrate */
    uint32_t arrival;     /* the throng_cell_tick that polls an input sent now, if that meets no jitter */
    uint32_t rtt_us;      /* to the cell's own relay */
    uint32_t jitter_us;   /* how far a tick's arrival is from the usual, on average */
    uint32_t interval_us; /* between ticks; 0 until the relay has measured it, and the times are then the newest tick */
} throng_clock;

/* From the first call on, the client checks its clock against the relay four times a second. */
THRONG_API throng_clock throng_client_clock(throng_client *client);

/* An object as it should be drawn. Its bytes last until the next throng_client_sample or throng_client_poll. */
typedef struct throng_sample {
    throng_bytes state;    /* blended by the type's layout; other fields change when their state's time comes */
    throng_bytes from, to; /* the states round `at`, for a game that blends by itself */
    double fraction;       /* of the way from one to the other; above 1 when it is extrapolated */
    throng_time at;        /* the clock's render time, or earlier for an object whose states come less often */
    bool starved;          /* the states have run out, as they also do for a moment after an object stops */
} throng_sample;

/* Takes an event's index, and gives the object as of the latest round of polling, so that all in one frame agree. It
 * returns false if the object is not in view, or without throng_client_set_interpolate. */
THRONG_API bool throng_client_sample(throng_client *client, uint32_t index, throng_sample *sample);

/* Says at any time how to blend a type's states, in place of the cell's layout: for a cell that sets none, or a relay
 * too old to pass them on. The text and the error are as for throng_cell_set_layout. */
THRONG_API throng_result throng_client_set_layout(throng_client *client, uint32_t type, const char *text);
THRONG_API const char *throng_client_layout_error(const throng_client *client);

#define THRONG_NO_INDEX 0xffffffffu

/* Makes throng_client_seen the time of this object, until that is removed or another index, or THRONG_NO_INDEX, is given. */
THRONG_API void throng_client_aim(throng_client *client, uint32_t index);

/* The time that is on the player's screen, for throng_cell_rewind. Without interpolation it is the newest tick heard. */
THRONG_API throng_time throng_client_seen(throng_client *client);

#ifdef __cplusplus
}
#endif

#endif
