/* The inside of a cell. link.c runs the link; objects.c, players.c, calls.c and their like check the game's
 * calls, note them in the mirror, and write them to the open tick. */
#ifndef THRONG_CELL_CELL_H
#define THRONG_CELL_CELL_H

#include "cell/decode.h"
#include "cell/dialer.h"
#include "cell/history.h"
#include "cell/hmac.h"
#include "cell/mirror.h"
#include "cell/ticks.h"
#include "wire/layout.h"

typedef enum link_phase {
    LINK_DOWN,     /* until the deadline */
    LINK_CONNECTING,
    LINK_GREETING, /* waiting for Challenge */
    LINK_PROVING,  /* waiting for Attached */
    LINK_ATTACHED
} link_phase;

struct throng_cell {
    tick_queue out;
    mirror world;
    history history;
    uint32_t tick;
    char layout_error[LAYOUT_ERROR_SIZE + 32]; /* a parser's error, after the type */

    link_phase phase;
    socket_handle fd; /* from LINK_GREETING on */
    uint32_t capabilities; /* the relay's */
    bool plain;
    const char *warning; /* for the game, after ATTACHED */
    uint64_t deadline_us; /* of the next attempt, or of the handshake */
    uint32_t retry_ms;
    uint32_t attempts; /* since the cell was opened */
    int write_error;   /* the link ends once what has arrived is read, which may say why */
    bool failing;      /* the game has been told `failure`, and no link has been up since */
    throng_reason failure;

    wire_writer in;
    size_t consumed;
    size_t burst;  /* bytes read since poll last returned false */
    bool drained;  /* the socket had no more, or the burst is long enough */
    decoder events;

    dialer dialer;
    bool has_secret;
    hmac_key key;
    uint8_t nonces[2][LINK_NONCE]; /* the relay's, then the cell's */

    /* Lets the drop-in put the packets that it holds ahead of one sent through the cell. */
    void (*before_send)(void *context);
    void *context;
};

/* What the link waits for, besides bytes on cell->fd: room to write there, and a time, which is 0 if there is none. */
bool cell_wants_to_write(const throng_cell *cell);
uint64_t cell_deadline(const throng_cell *cell);

/* Notes, for the end of the tick, how far each player's commands have been applied. */
void cell_note_applied(throng_cell *cell);

static inline void cell_remember(throng_cell *cell, const mirror_object *o) {
    if (cell->history.ticks > 0) {
        history_add(&cell->history, o, cell->tick);
    }
}

/* ---- Checks of arguments ---- */

#define CHECK(call) \
    do { \
        throng_result failure_ = (call); \
        if (failure_ != THRONG_OK) { \
            return failure_; \
        } \
    } while (0)

static inline throng_result check_that(bool holds) { return holds ? THRONG_OK : THRONG_ERR_INVALID; }

/* With no link, the next relay may serve it. */
static inline throng_result check_served(const throng_cell *cell, uint32_t capability) {
    return cell->phase != LINK_ATTACHED || (cell->capabilities & capability) ? THRONG_OK : THRONG_ERR_UNSUPPORTED;
}

static inline throng_result check_bytes(const void *data, size_t size, size_t most) {
    return size > most ? THRONG_ERR_TOO_LARGE : check_that(data || size == 0);
}

static inline throng_result check_text(throng_bytes text, size_t least, size_t most) {
    return text.size > most ? THRONG_ERR_TOO_LARGE : check_that(text.size >= least && wire_is_utf8(text));
}

/* By its bits, so that a game's -ffast-math cannot let a NaN through. */
static inline bool is_within(float value, float limit) {
    uint32_t bits = 0, limit_bits = 0;
    memcpy(&bits, &value, 4);
    memcpy(&limit_bits, &limit, 4);
    return (bits & 0x7fffffff) <= limit_bits;
}

static inline bool is_position(throng_position at) {
    return is_within(at.x, 1e7f) && is_within(at.y, 1e7f) && is_within(at.height, 1e7f);
}

static inline throng_result check_player(const throng_cell *cell, throng_player_id player) {
    if (!cell || player == 0) {
        return THRONG_ERR_INVALID;
    }
    return table_get(&cell->events.player_index, player) == TABLE_NONE ? THRONG_ERR_UNKNOWN_PLAYER : THRONG_OK;
}

static inline throng_result check_optional_player(const throng_cell *cell, throng_player_id player) {
    return player == 0 ? check_that(cell) : check_player(cell, player);
}

static inline throng_result check_object(throng_cell *cell, throng_object_id id, mirror_object **found) {
    if (!cell || id == 0) {
        return THRONG_ERR_INVALID;
    }
    *found = mirror_find(&cell->world, id);
    return *found ? THRONG_OK : THRONG_ERR_UNKNOWN_OBJECT;
}

/* Object 0 passes, and is found as NULL. */
static inline throng_result check_optional_object(throng_cell *cell, throng_object_id id, mirror_object **found) {
    *found = NULL;
    return id == 0 ? check_that(cell) : check_object(cell, id, found);
}

#endif
