/* The cell library: a game server's link to its relay.
 *
 *     for (;;) {
 *         while (throng_cell_poll(cell, &event)) handle(&event);
 *         step();
 *         for (each npc that moved) throng_cell_set_state(cell, npc->id, npc->at, npc->state, npc->size);
 *         throng_cell_end_tick(cell);
 *     }
 *
 * It starts a thread only to look up a host name, and a cell belongs to one thread at a time. Every function
 * copies what it is given. Nothing takes effect until the end of the tick, and then in the order of the calls.
 *
 * The library attaches, and attaches again, by itself. It keeps a copy of the world and gives it to each
 * new link, less all that names a player: owners, hides and audiences. So build the world
 * whenever you like. What is meant for players while there is no link goes nowhere, and is no error. */
#ifndef THRONG_CELL_H
#define THRONG_CELL_H

#include "throng/common.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct throng_cell throng_cell;

/* ---- The link ---- */

/* `url` is tcp://HOST:PORT or unix://PATH, and `secret` may be NULL. The relay need not be running.
 * HOST is a name, an IPv4 address, or an IPv6 one in brackets. A name is looked up again for each attempt, without
 * blocking, and its addresses are raced. One that has none is a DETACHED with THRONG_REASON_UNREACHABLE. */
THRONG_API throng_result throng_cell_dial(const char *url, const char *secret, throng_cell **cell);

/* Ends the link and frees the cell, which may be NULL. What throng_cell_backlog counts is lost. */
THRONG_API void throng_cell_close(throng_cell *cell);

/* Sends the tick. While the link is backed up, ticks merge: each object's latest state and owner state
 * win, and all else stays in order. Past 64 MiB of that, the link ends with THRONG_REASON_TOO_SLOW. */
THRONG_API throng_result throng_cell_end_tick(throng_cell *cell);

/* The number of the tick that is being made. The first is 1. */
THRONG_API uint32_t throng_cell_tick(const throng_cell *cell);

/* How many bytes of ended ticks the socket has not taken yet. */
THRONG_API size_t throng_cell_backlog(const throng_cell *cell);

/* Sleeps until throng_cell_poll has work, or for timeout_ms at most. A server that waits and polls
 * between its ticks sends those that are larger than the socket's buffer without delay. */
THRONG_API void throng_cell_wait(throng_cell *cell, uint32_t timeout_ms);

/* ---- Events ---- */

/* Each kind lists the fields that it sets. The others are zero, or empty text. */
typedef enum throng_cell_event_kind {
    THRONG_CELL_ATTACHED = 1,    /* zone, plain */
    THRONG_CELL_DETACHED,        /* reason, text: the link ended, or attaching fails for a new reason */
    THRONG_CELL_JOIN,            /* player, kept, address, rtt_ms, code, channels, data, claims, handover */
    THRONG_CELL_READY,           /* player */
    THRONG_CELL_LEAVE,           /* player, reason, code: one for each JOIN, also when the link ends */
    THRONG_CELL_INPUT,           /* player, name, flags, tick, data */
    THRONG_CELL_PACKET,          /* player, channel, flags, data: from a plain player */
    THRONG_CELL_STATS,           /* player, address, rtt_ms, loss */
    THRONG_CELL_ENTER,           /* player, object: see throng_cell_subscribe */
    THRONG_CELL_EXIT,            /* player, object */
    THRONG_CELL_DENSITY,         /* spots, spot_count */
    THRONG_CELL_GOVERNOR,        /* governor */
    THRONG_CELL_WARNING,         /* text: the relay ignored something, and says why */
    THRONG_CELL_TRANSFER_FAILED, /* player, reason: the player stays */
    THRONG_CELL_ZONE_CALL,       /* zone, name, data */
    THRONG_CELL_AWAY,            /* player: it keeps its seat; see throng_cell_allow_away */
    THRONG_CELL_BACK             /* player: it is being sent the world again */
} throng_cell_event_kind;

/* Flags of calls, packets and inputs. With none, delivery is reliable. */
enum {
    THRONG_UNRELIABLE = 1,
    THRONG_BUFFERED = 2,    /* calls only: later joiners get it too, until it is replaced or cleared */
    THRONG_UNSEQUENCED = 4, /* plain packets only */
    THRONG_IN_VIEW = 8      /* plain packets only: just for those who see the object */
};

/* A crowded square, one radius wide. x and y are the mean of its players' foci. */
typedef struct throng_spot {
    throng_room_id room;
    float x, y;
    uint32_t players, objects;
} throng_spot;

/* What the governor allows now. Level 0 is no restraint. */
typedef struct throng_governor {
    uint32_t level;
    float far_rate;
    uint32_t max_visible;
    float radius;
} throng_governor;

/* What an event points to lasts until the next throng_cell_poll or throng_cell_close. */
typedef struct throng_cell_event {
    throng_cell_event_kind kind;
    throng_player_id player;
    throng_object_id object;
    throng_reason reason;
    uint32_t tick;     /* the player's estimate of the cell's tick when it acted */
    uint32_t flags;    /* THRONG_UNRELIABLE, THRONG_UNSEQUENCED */
    uint32_t code;     /* a plain player's connect data, or its disconnect code */
    uint32_t channels; /* how many a plain player asked for */
    uint32_t rtt_ms;
    float loss; /* 0 to 1 */
    throng_address address;
    uint8_t channel;
    bool kept;  /* the relay kept this player from the cell before */
    bool plain; /* the relay's players.protocol is "plain" */
    const char *name, *text, *zone;
    throng_bytes data;     /* join data, or a payload */
    throng_bytes claims;   /* the token's JSON */
    throng_bytes handover; /* from the cell that sent the player through a portal */
    const throng_spot *spots;
    size_t spot_count;
    throng_governor governor;
} throng_cell_event;

/* Gets the next event, and does the link's work. Call it until it returns false, once a tick at least. */
THRONG_API bool throng_cell_poll(throng_cell *cell, throng_cell_event *event);

/* Asks for ENTER and EXIT, and for DENSITY this often: 0 is never, and otherwise at least 100. */
THRONG_API throng_result throng_cell_subscribe(throng_cell *cell, bool views, uint32_t density_ms);

/* ---- Players. Each is known from its JOIN to its LEAVE, and otherwise THRONG_ERR_UNKNOWN_PLAYER. ---- */

/* Answer each JOIN with one of these. `text` may be NULL, and `code` is a plain player's disconnect code. */
THRONG_API throng_result throng_cell_accept(throng_cell *cell, throng_player_id player, const void *data, size_t size);
THRONG_API throng_result throng_cell_refuse(throng_cell *cell, throng_player_id player, uint32_t code,
                                            const char *text);

/* The player gets its earlier reliable messages first. */
THRONG_API throng_result throng_cell_kick(throng_cell *cell, throng_player_id player, uint32_t code, const char *text);

/* Centres the player's view on an object, or on a point. Object 0 leaves it with no focus. */
THRONG_API throng_result throng_cell_focus(throng_cell *cell, throng_player_id player, throng_object_id object);
THRONG_API throng_result throng_cell_focus_at(throng_cell *cell, throng_player_id player, throng_position at);

typedef enum throng_setting {
    THRONG_SETTING_RADIUS = 0,
    THRONG_SETTING_SENDRATE = 1,
    THRONG_SETTING_MAX_VISIBLE = 2,
    THRONG_SETTING_BUDGET = 3
} throng_setting;

/* Player 0 is all. A negative value restores the default. */
THRONG_API throng_result throng_cell_tune(throng_cell *cell, throng_player_id player, throng_setting setting,
                                          float value);

THRONG_API throng_result throng_cell_set_player_room(throng_cell *cell, throng_player_id player, throng_room_id room);
THRONG_API throng_result throng_cell_set_member(throng_cell *cell, throng_player_id player, throng_group_id group,
                                                bool on);

/* Sends the player the whole world again. */
THRONG_API throng_result throng_cell_resync(throng_cell *cell, throng_player_id player);

/* A portal. `destination` is another relay's portal.listen address, or a zone's name. */
THRONG_API throng_result throng_cell_transfer(throng_cell *cell, throng_player_id player, const char *destination,
                                              const void *handover, size_t size);

/* ---- Objects ---- */

typedef struct throng_object {
    throng_object_id id;
    uint32_t type;
    throng_scope scope;
    throng_player_id owner;
    throng_room_id room;
    throng_position position;
    throng_bytes data;       /* spawn data; a plain player gets it as a packet when the object enters its view */
    throng_bytes leave_data; /* the packet that a plain player gets when it leaves */
    throng_bytes state;
} throng_object;

/* Says what the states of one type hold, so that the relay can send them in far fewer bytes. The fields are in
 * memory order, little-endian and with no padding:
 *
 *     throng_cell_set_layout(cell, 1, "x:f32/0.01 y:f32/0.01 yaw:deg/256 hp:u16 anim:u8");
 *
 *     u8 i8 u16 i16 u32 i32 f32   arrive exact
 *     f32/STEP                    a float, which arrives within half a step
 *     deg/N, rad/N                a float angle, within half of one Nth of a turn, and from 0 to one turn
 *     quat/BITS                   four floats of a rotation; 10 bits keep it within 0.3 degrees
 *     bytes/N                     exact, as are any bytes after the last field
 *
 * Call it before the type's first spawn. A type keeps its layout, and each new relay gets it. A state that does
 * not fit arrives exact, as do a player's own objects, and all states through a relay that knows no layouts.
 * A layout has at most 64 fields and 1,024 bytes. Past 1,024 layouts it fails with THRONG_ERR_LIMIT. */
THRONG_API throng_result throng_cell_set_layout(throng_cell *cell, uint32_t type, const char *text);

/* Why the latest throng_cell_set_layout failed, with the field and the cure, or "" if it did not. */
THRONG_API const char *throng_cell_layout_error(const throng_cell *cell);

THRONG_API throng_result throng_cell_spawn(throng_cell *cell, const throng_object *object);
THRONG_API throng_result throng_cell_destroy(throng_cell *cell, throng_object_id object);

/* Each state must stand alone, since the relay may skip any but the last. Never send a delta. */
THRONG_API throng_result throng_cell_set_state(throng_cell *cell, throng_object_id object, throng_position at,
                                               const void *state, size_t size);

THRONG_API throng_result throng_cell_set_owner(throng_cell *cell, throng_object_id object, throng_player_id owner);

/* State that only the owner gets, reliably. */
THRONG_API throng_result throng_cell_set_owner_state(throng_cell *cell, throng_object_id object, const void *state,
                                                     size_t size);

THRONG_API throng_result throng_cell_set_object_room(throng_cell *cell, throng_object_id object, throng_room_id room);

/* The object's priority under a budget: 0.01 to 100, and at first 1. */
THRONG_API throng_result throng_cell_set_importance(throng_cell *cell, throng_object_id object, float weight);

/* The group sees the object at any distance. */
THRONG_API throng_result throng_cell_share(throng_cell *cell, throng_object_id object, throng_group_id group, bool on);

/* Hide an object in the tick of its spawn, before any call on it, and those players never hear of it. */
THRONG_API throng_result throng_cell_hide(throng_cell *cell, throng_object_id object, throng_player_id player, bool on);
THRONG_API throng_result throng_cell_hide_from_group(throng_cell *cell, throng_object_id object, throng_group_id group,
                                                     bool on);

/* ---- Calls and plain packets ---- */

typedef enum throng_audience_kind {
    THRONG_TO_ALL = 0,       /* room; a call on an object goes to the object's room instead */
    THRONG_TO_ALL_BUT = 1,   /* room, player */
    THRONG_TO_OWNER = 2,
    THRONG_TO_PLAYER = 3,    /* player */
    THRONG_TO_LIST = 4,      /* players, count: 65,536 at most */
    THRONG_TO_GROUP = 5,     /* group */
    THRONG_TO_EVERY_ROOM = 6
} throng_audience_kind;

/* Zeroed, or as a NULL pointer, it is everyone in room 0, or in the object's room. */
typedef struct throng_audience {
    throng_audience_kind kind;
    throng_room_id room;
    throng_player_id player;
    throng_group_id group;
    const throng_player_id *players;
    size_t count;
} throng_audience;

/* An RPC to native players, on an object or on 0. A name that starts with '+' needs an object, cannot
 * be buffered, and reaches only those of the audience who have the object in view. */
THRONG_API throng_result throng_cell_call(throng_cell *cell, const char *name, throng_object_id object,
                                          const throng_audience *to, uint32_t flags, const void *payload, size_t size);

/* Clears a buffered call: the one on the object or, with object 0, the one for the room. */
THRONG_API throng_result throng_cell_unbuffer(throng_cell *cell, const char *name, throng_object_id object,
                                              throng_room_id room);

/* A packet to plain players, as it is. THRONG_IN_VIEW and THRONG_TO_OWNER need an object. */
THRONG_API throng_result throng_cell_send(throng_cell *cell, uint8_t channel, throng_object_id object,
                                          const throng_audience *to, uint32_t flags, const void *payload, size_t size);

/* Plain players get states on this channel, as packets of `prefix` (64 bytes at most) and one state or,
 * with `concatenate`, as many as fit a datagram. */
THRONG_API throng_result throng_cell_format(throng_cell *cell, uint8_t channel, bool concatenate, const void *prefix,
                                            size_t size);

/* An RPC to another zone's cell. Like any call that is not buffered, it is lost while there is no link. */
THRONG_API throng_result throng_cell_call_zone(throng_cell *cell, const char *zone, const char *name,
                                               const void *payload, size_t size);

/* ---- Finer interest. On a relay that is too old, these fail with THRONG_ERR_UNSUPPORTED. ---- */

/* Has distance measured to an edge this far from the object's position: from 0, as at first, to 1e6. */
THRONG_API throng_result throng_cell_set_size(throng_cell *cell, throng_object_id object, float size);

/* Has the object seen from this distance, of at most 1e6, in place of each player's radius. 0 ends that. */
THRONG_API throng_result throng_cell_set_range(throng_cell *cell, throng_object_id object, float distance);

/* Hides the object from all but its owner and one group, which may be 0. Call it in the tick of the spawn, before any
 * call on the object, and the others never hear of it. A new link to a relay that is too old is not sent the object. */
THRONG_API throng_result throng_cell_set_private(throng_cell *cell, throng_object_id object, throng_group_id group, bool on);

/* Makes `child` a rider, which enters views, leaves them and is updated together with its parent. Parent 0 detaches it,
 * as does the parent's end. Both must be in one room, and no object may ride on itself. Past 8 parents above a rider, or
 * 1,024 riders on an object, it fails with THRONG_ERR_TOO_LARGE. */
THRONG_API throng_result throng_cell_attach(throng_cell *cell, throng_object_id child, throng_object_id parent);

/* Set the nth of a player's foci, from 0 to 7. The player sees what is near any of them. Focus 0 is throng_cell_focus's. */
THRONG_API throng_result throng_cell_set_focus(throng_cell *cell, throng_player_id player, uint32_t nth, throng_object_id object);
THRONG_API throng_result throng_cell_set_focus_at(throng_cell *cell, throng_player_id player, uint32_t nth, throng_position at);

/* ---- Commands and time away. On a relay that is too old, these fail with THRONG_ERR_UNSUPPORTED. ---- */

/* What a player does in one tick. */
typedef struct throng_command {
    throng_player_id player;
    throng_object_id object; /* as given to throng_cell_control */
    uint32_t number;         /* from 1; if it is missing, that of the one awaited */
    bool missing;            /* it is late and comes in a later tick, so leave the object as it is */
    throng_bytes payload;    /* lasts until the next throng_cell_poll */
    throng_time seen;        /* the time on the player's screen, as the player claims */
} throng_command;

/* Starts a player's command stream, and names the object that the commands move, or 0. The player then gets that
 * object's exact state in every tick, with the last command that it includes, while it owns it and shares its room. */
THRONG_API throng_result throng_cell_control(throng_cell *cell, throng_player_id player, throng_object_id object);

/* Gets the next command of this tick. Call it until it returns false, after polling, and set the states that they lead
 * to before the tick ends. A player that has begun to send has one, or two while it makes up for ticks that had none. */
THRONG_API bool throng_cell_commands(throng_cell *cell, throng_command *command);

/* Lets a player be away for up to a day at a time, as when its phone sleeps. It keeps its seat, and its reliable calls
 * are held. Player 0 is all that have no time of their own. A negative time restores the default. */
THRONG_API throng_result throng_cell_allow_away(throng_cell *cell, throng_player_id player, int32_t away_ms);

/* ---- Lag compensation ---- */

/* An object as it was. Its bytes last until the cell's next call. */
typedef struct throng_past {
    throng_position position;
    throng_bytes state;    /* blended by the type's layout, as the player's library does it; with no layout, `from` */
    throng_bytes from, to; /* the states round `at` */
    double fraction;       /* of the way from one to the other */
    throng_time at;        /* the claim, unless that was clamped or the object is younger */
} throng_past;

/* Keeps each object's positions and states for so many ticks, at most 256. With 0, as at first, it keeps none. A player
 * may claim to see the world as it was one round trip and max_delay_ms ago: 250 suits 30 states a second. */
THRONG_API throng_result throng_cell_set_history(throng_cell *cell, uint32_t ticks, uint32_t max_delay_ms);

/* Where an object was as a player saw it. `seen` is the player's claim, from throng_client_seen, and is clamped. It does
 * not judge whether the object was in view. With no history it fails with THRONG_ERR_INVALID. */
THRONG_API throng_result throng_cell_rewind(throng_cell *cell, throng_player_id player, throng_time seen, throng_object_id object,
                                            throng_past *past);

/* The state that the object has at the end of this tick is a jump, into which neither players nor a rewind blend. */
THRONG_API throng_result throng_cell_teleport(throng_cell *cell, throng_object_id object);

#ifdef __cplusplus
}
#endif

#endif
