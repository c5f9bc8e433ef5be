/* What the cell library (throng/cell.h) and the player library (throng/client.h) share. */
#ifndef THRONG_COMMON_H
#define THRONG_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef THRONG_API
#if defined(_WIN32) && defined(THRONG_EXPORTS)
#define THRONG_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define THRONG_API __attribute__((visibility("default")))
#else
#define THRONG_API
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Players, objects and groups start at 1, and 0 means none. Everything starts in room 0. */
typedef uint32_t throng_player_id;
typedef uint32_t throng_object_id;
typedef uint32_t throng_room_id;
typedef uint32_t throng_group_id;

#define THRONG_MAX_PAYLOAD 1048576 /* of a call, an input or a plain packet */
#define THRONG_MAX_DATA 16384      /* of a state, and of spawn, leave, join, welcome and hand-over data */
#define THRONG_MAX_TOKEN 4096
#define THRONG_MAX_NAME 128
#define THRONG_MAX_COMMAND 128
#define THRONG_MAX_TEXT 1024 /* of a reason's text, a host, a destination or a zone */

/* A point on the ground plane, and a height above it. Each is finite and within +-1e7. */
typedef struct throng_position {
    float x, y, height;
} throng_position;

/* Bytes that belong to someone else. Text in this form is UTF-8 and does not end in a NUL. */
typedef struct throng_bytes {
    const uint8_t *data;
    size_t size;
} throng_bytes;

/* A moment on the cell's clock: a fraction, from 0 to below 1, of the way from the end of a tick to the end of the next. */
typedef struct throng_time {
    uint32_t tick;
    double fraction;
} throng_time;

/* Both count in ticks, and wrap as those do. */
THRONG_API throng_time throng_time_add(throng_time time, double ticks);
THRONG_API double throng_time_sub(throng_time time, throng_time other);

typedef struct throng_address {
    uint8_t ip[16]; /* IPv4 is mapped: ::ffff:a.b.c.d */
    uint16_t port;
} throng_address;

typedef enum throng_scope {
    THRONG_SCOPE_KNOWN = 0, /* spawned for everyone; its state reaches those who have it in view */
    THRONG_SCOPE_LOCAL = 1, /* spawned when it enters a view, and removed when it leaves */
    THRONG_SCOPE_GLOBAL = 2 /* always in view */
} throng_scope;

/* Why a player or a link ended. A later relay may send values that are not listed. */
typedef enum throng_reason {
    THRONG_REASON_LEFT = 0,
    THRONG_REASON_KICKED = 1,
    THRONG_REASON_REFUSED = 2,
    THRONG_REASON_TIMEOUT = 3,
    THRONG_REASON_TOO_SLOW = 4,
    THRONG_REASON_FULL = 5,
    THRONG_REASON_DRAINING = 6,
    THRONG_REASON_NO_CELL = 7,
    THRONG_REASON_PROTOCOL_ERROR = 8,
    THRONG_REASON_VERSION = 9,
    THRONG_REASON_RATE_LIMITED = 10,
    THRONG_REASON_TOO_LARGE = 11,
    THRONG_REASON_INPUT_OVERFLOW = 12,
    THRONG_REASON_ADDRESS_LIMIT = 13,
    THRONG_REASON_TOKEN_MISSING = 14,
    THRONG_REASON_TOKEN_INVALID = 15,
    THRONG_REASON_TOKEN_EXPIRED = 16,
    THRONG_REASON_TOKEN_REPLAYED = 17,
    THRONG_REASON_TOKEN_WRONG_ZONE = 18,
    THRONG_REASON_TOKEN_ALGORITHM = 19,
    THRONG_REASON_TICKET_INVALID = 20,
    THRONG_REASON_TICKET_EXPIRED = 21,
    THRONG_REASON_TICKET_REPLAYED = 22,
    THRONG_REASON_SESSION_UNKNOWN = 23,
    THRONG_REASON_INTERNAL_ERROR = 24,
    THRONG_REASON_TRANSFERRED = 25,
    THRONG_REASON_STREAM_GAP = 26,
    THRONG_REASON_CELL_BUSY = 27,
    THRONG_REASON_WRONG_SECRET = 28,
    THRONG_REASON_UNREACHABLE = 29,
    THRONG_REASON_RELAY_LOST = 30,
    THRONG_REASON_JOIN_TIMEOUT = 31,
    THRONG_REASON_REPLACED = 32,
    THRONG_REASON_ENCRYPTION_REQUIRED = 33,
    THRONG_REASON_WRONG_KEY = 34,
    THRONG_REASON_AWAY = 35,
    THRONG_REASON_LIMIT_ = 0x7fffffff /* not a reason: makes room for later ones in C++ */
} throng_reason;

/* What a function returns. A call that fails has changed nothing. */
typedef enum throng_result {
    THRONG_OK = 0,
    THRONG_ERR_INVALID = -1,        /* a null pointer, an id of 0, a number out of range, text that is not UTF-8 */
    THRONG_ERR_TOO_LARGE = -2,      /* bytes or text past their limit */
    THRONG_ERR_LIMIT = -3,          /* too many objects, names, layouts, groups or buffered calls */
    THRONG_ERR_MEMORY = -4,
    THRONG_ERR_ADDRESS = -5,        /* a malformed address */
    THRONG_ERR_SYSTEM = -6,         /* no socket or no random bytes to be had */
    THRONG_ERR_UNKNOWN_OBJECT = -7,
    THRONG_ERR_DUPLICATE_OBJECT = -8,
    THRONG_ERR_NOT_CONNECTED = -9,  /* there is no session, or it is over */
    THRONG_ERR_BACKLOG = -10,       /* too much is waiting to be sent */
    THRONG_ERR_UNKNOWN_PLAYER = -11,
    THRONG_ERR_KEY = -12,           /* not a relay's public key */
    THRONG_ERR_UNSUPPORTED = -13    /* the relay is too old for the call */
} throng_result;

/* Both return static text. A reason's name is the one in logs and metrics, such as "too_slow". */
THRONG_API const char *throng_reason_name(throng_reason reason);
THRONG_API const char *throng_result_text(throng_result result);

#ifdef __cplusplus
}
#endif

#endif
