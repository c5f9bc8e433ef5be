/* The player's side of Throng, on stock libenet.
 *
 * Connect, and then every frame:
 *
 *     throng_client_event event;
 *     while (throng_client_poll(client, &event)) { handle(&event); }
 *     throng_client_input(client, "jump", NULL, 0, true);
 *     throng_client_flush(client);
 *
 * Redirects, resuming after an outage or a change of address, and portals all happen inside
 * throng_client_poll. The library starts no thread, and a client belongs to one thread at a time.
 * Nothing blocks, except that a host given as a name, by the game or by the relay's settings,
 * goes through the system's resolver. Stock libenet is IPv4 only. */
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
    uint32_t backlog;    /* the most bytes of reliable inputs that may be unconfirmed: 8 MiB */
    uint32_t hold_ready; /* if not 0, the world waits for throng_client_ready after each JOINED */
} throng_client_options;

/* Each kind lists the fields that it sets. An event about an object sets object, type, scope and owner. */
typedef enum throng_client_event_kind {
    THRONG_CLIENT_QUEUED = 1,       /* place: waiting to join, and 1 is next */
    THRONG_CLIENT_JOINED = 2,       /* player, data: the cell accepted */
    THRONG_CLIENT_SETTINGS = 3,     /* the radius or the sendrate changed: see throng_client_status */
    THRONG_CLIENT_SPAWN = 4,        /* data: the object exists */
    THRONG_CLIENT_ENTER = 5,        /* data, tick: it is in view, with this state */
    THRONG_CLIENT_STATE = 6,        /* data, tick: a newer state */
    THRONG_CLIENT_LEAVE = 7,        /* it is out of view, and still exists */
    THRONG_CLIENT_REMOVE = 8,       /* destroyed: it no longer exists here, in view or not */
    THRONG_CLIENT_OWNER = 9,        /* it has a new owner */
    THRONG_CLIENT_OWNER_STATE = 10, /* data: state for its owner only */
    THRONG_CLIENT_CALL = 11,        /* name, name_id, data, tick, reliable, and object, which may be 0 or unknown */
    THRONG_CLIENT_RESET = 12,       /* forget every object: for a resync, or just before one of the next two */
    THRONG_CLIENT_CELL_LOST = 13,   /* JOINED follows if the next cell accepts the player */
    THRONG_CLIENT_TRANSFERRED = 14, /* the player has gone through a portal, and JOINED follows */
    THRONG_CLIENT_CLOSED = 15       /* reason, and data as text: the last event */
} throng_client_event_kind;

/* Two pointers and then 32-bit numbers only, so that any language can declare it.
 * The pointers are valid until the next throng_client_poll or throng_client_free. */
typedef struct throng_client_event {
    const uint8_t *data;
    const char *name; /* ends in a NUL */
    uint32_t size;    /* of data */
    uint32_t kind;    /* a throng_client_event_kind */
    uint32_t tick;
    throng_object_id object;
    uint32_t type;
    uint32_t scope; /* a throng_scope */
    throng_player_id owner;
    throng_player_id player;
    uint32_t name_id; /* below 16,384, and stands for the same name until the next RESET */
    uint32_t reliable;
    uint32_t destroyed; /* 1 if it was destroyed, 0 if it only went out of reach */
    uint32_t place;
    uint32_t reason; /* a throng_reason */
} throng_client_event;

typedef struct throng_client_status {
    throng_player_id player; /* 0 while no cell has accepted the player */
    uint32_t tick;           /* the estimate of the cell's tick that inputs carry */
    float radius;            /* of the area of interest; 0 is no limit */
    float sendrate;
    uint32_t round_trip_ms;
    uint32_t backlog;     /* bytes of reliable inputs that the relay has not confirmed */
    uint32_t redirected;  /* 1 on a port of the player's own */
    uint32_t interrupted; /* 1 while the relay is silent and the session is being resumed */
} throng_client_status;

/* Starts to join the relay at "host:port". Options may be NULL. The outcome arrives as events. */
THRONG_API throng_result throng_client_connect(const char *address, const throng_client_options *options,
                                               throng_client **client);

/* Takes the next event. It returns false once all that had arrived when the round began is taken. */
THRONG_API bool throng_client_poll(throng_client *client, throng_client_event *event);

/* Queues an RPC to the cell, stamped with the tick. Reliable inputs arrive once and in order, through
 * any outage that the session survives. It fails with THRONG_ERR_NOT_CONNECTED while the status has
 * no player, THRONG_ERR_BACKLOG past the backlog, and THRONG_ERR_LIMIT past 1,024 names. */
THRONG_API throng_result throng_client_input(throng_client *client, const char *name, const void *payload, size_t size,
                                             bool reliable);

/* Sends what is queued now. Otherwise it goes with the next round of throng_client_poll. */
THRONG_API void throng_client_flush(throng_client *client);

/* With hold_ready, starts the world. */
THRONG_API throng_result throng_client_ready(throng_client *client);

/* Asks for a RESET and the whole world again. The relay honours one a second. */
THRONG_API throng_result throng_client_resync(throng_client *client);

THRONG_API void throng_client_get_status(const throng_client *client, throng_client_status *status);

/* Delivers the queued inputs and leaves. Poll on until CLOSED, which comes within 3 s: its reason
 * is THRONG_REASON_TIMEOUT if some may not have arrived. */
THRONG_API void throng_client_leave(throng_client *client);

/* Leaves at once, if need be, and frees the client, which may be NULL. */
THRONG_API void throng_client_free(throng_client *client);

/* Whether to draw an object. It appears at `radius` from the eye and vanishes a tenth further out. Both
 * distances shrink to stay inside the status's radius, so that nothing pops in. A radius of 0 asks for
 * as much as there is. */
THRONG_API bool throng_client_in_sight(const throng_client *client, throng_position eye, throng_position object,
                                       float radius, bool was_in_sight);

#ifdef __cplusplus
}
#endif

#endif
