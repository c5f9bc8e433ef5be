/* The life of a link: dial, greet, prove, replay the world, carry ticks and events, end, dial again.
 *
 * A link ends only inside throng_cell_poll, so no other call takes away what an event points to. */
#include <stdlib.h>

#include "cell/cell.h"
#include "cell/interest.h"
#include "wire/system.h"

#define HANDSHAKE_US 5000000
#define FIRST_RETRY_MS 50
#define LAST_RETRY_MS 1000
#define READ_SIZE (256 << 10)
#define MAX_BURST (4 << 20) /* lets the game's poll loop end however fast events come */

typedef enum step { STEP_AGAIN, STEP_EVENT, STEP_IDLE } step;

static void hang_up(throng_cell *cell) {
    if (cell->phase == LINK_ATTACHED) {
        parts_adjust_gap(&cell->out.parts);
    }
    dialer_stop(&cell->dialer);
    socket_close(cell->fd);
    cell->fd = NO_SOCKET;
    cell->phase = LINK_DOWN;
    cell->write_error = 0;
    cell->consumed = 0;
    wire_truncate(&cell->in, 0);
    ticks_reset(&cell->out);
}

/* Ends the link or the attempt. The game hears of a failure once, not at each retry. */
static step fail(throng_cell *cell, throng_reason reason, const char *text, throng_cell_event *event) {
    hang_up(cell);
    cell->deadline_us = system_now_us() + (uint64_t)cell->retry_ms * 1000;
    cell->retry_ms = cell->retry_ms * 2 < LAST_RETRY_MS ? cell->retry_ms * 2 : LAST_RETRY_MS;
    if (cell->failing && cell->failure == reason) {
        return STEP_IDLE;
    }
    cell->failing = true;
    cell->failure = reason;
    decode_blank(event);
    event->kind = THRONG_CELL_DETACHED;
    event->reason = reason;
    event->text = text;
    return STEP_EVENT;
}

static step fail_with_error(throng_cell *cell, int cause, throng_cell_event *event) {
    throng_reason reason = cell->phase == LINK_ATTACHED ? THRONG_REASON_RELAY_LOST : THRONG_REASON_UNREACHABLE;
    char text[256] = "the relay closed the link";
    if (cause != 0) {
        socket_error_text(cause, text, sizeof text);
    }
    return fail(cell, reason, decode_keep_text(&cell->events, wire_string(text)), event);
}

static step fail_as_silent(throng_cell *cell, throng_cell_event *event) {
    return fail(cell, THRONG_REASON_UNREACHABLE, "the relay did not answer within 5 s", event);
}

static step fail_as_malformed(throng_cell *cell, throng_cell_event *event) {
    return fail(cell, THRONG_REASON_PROTOCOL_ERROR, "a malformed message came from the relay's address", event);
}

static void transmit(throng_cell *cell) {
    while (cell->write_error == 0) {
        throng_bytes next = ticks_next(&cell->out);
        ptrdiff_t count = next.size > 0 ? stream_write(cell->fd, next.data, next.size) : 0;
        if (count < 0) {
            cell->write_error = socket_error();
            return;
        }
        ticks_advance(&cell->out, (size_t)count);
        if (count == 0 || (size_t)count < next.size) {
            return;
        }
    }
}

static step dial(throng_cell *cell, throng_cell_event *event) {
    cell->attempts++;
    if (!system_random(cell->nonces[1], LINK_NONCE)) {
        return fail(cell, THRONG_REASON_INTERNAL_ERROR, "the system gave no random bytes", event);
    }
    cell->phase = LINK_CONNECTING;
    cell->deadline_us = system_now_us() + HANDSHAKE_US;
    dialer_start(&cell->dialer, system_now_us());
    return STEP_AGAIN;
}

static step step_while_connecting(throng_cell *cell, throng_cell_event *event) {
    uint64_t now = system_now_us();
    stream_progress progress = dialer_step(&cell->dialer, now, &cell->fd);
    if (progress == STREAM_CONNECTING && now < cell->deadline_us) {
        return STEP_IDLE;
    }
    if (progress != STREAM_CONNECTED) {
        const char *fault = host_fault(&cell->dialer.host);
        if (fault) {
            return fail(cell, THRONG_REASON_UNREACHABLE, fault, event);
        }
        return progress == STREAM_FAILED ? fail_with_error(cell, cell->dialer.error, event) : fail_as_silent(cell, event);
    }
    cell->phase = LINK_GREETING;
    cell->deadline_us = now + HANDSHAKE_US;
    encode_hello(&cell->out.sending, LINK_LAYOUTS | LINK_INTEREST | LINK_INPUTS | LINK_AWAY | LINK_TIME, cell->nonces[1]);
    if (!cell->has_secret) {
        encode_proof(&cell->out.sending, wire_bytes(NULL, 0));
    }
    return STEP_AGAIN;
}

/* The players of the old link leave first, since a new relay may give their ids to others. */
static step step_while_down(throng_cell *cell, throng_cell_event *event) {
    decode_blank(event);
    if (decode_drop_player(&cell->events, &event->player)) {
        event->kind = THRONG_CELL_LEAVE;
        event->reason = THRONG_REASON_RELAY_LOST;
        return STEP_EVENT;
    }
    return cell->drained || system_now_us() < cell->deadline_us ? STEP_IDLE : dial(cell, event);
}

static void sign(const throng_cell *cell, const char *role, uint8_t mac[HMAC_SIZE]) {
    uint8_t message[8 + sizeof cell->nonces];
    throng_bytes prefix = wire_string(role);
    memcpy(message, prefix.data, prefix.size);
    memcpy(message + prefix.size, cell->nonces, sizeof cell->nonces);
    hmac_sign(&cell->key, wire_bytes(message, prefix.size + sizeof cell->nonces), mac);
}

static step on_challenge(throng_cell *cell, wire_reader *r, throng_cell_event *event) {
    if (wire_read_var(r) != WIRE_VERSION && !r->failed) {
        return fail(cell, THRONG_REASON_VERSION, "the relay speaks another version of the protocol", event);
    }
    cell->capabilities = wire_read_var(r);
    throng_bytes nonce = wire_read_fixed(r, LINK_NONCE);
    if (r->failed || r->left > 0) {
        return fail_as_malformed(cell, event);
    }
    memcpy(cell->nonces[0], nonce.data, LINK_NONCE);
    if (cell->has_secret) {
        uint8_t mac[HMAC_SIZE];
        sign(cell, "cell", mac);
        encode_proof(&cell->out.sending, wire_bytes(mac, sizeof mac));
        transmit(cell);
    }
    cell->phase = LINK_PROVING;
    return STEP_AGAIN;
}

/* The world joins the tick that the game is making, so the relay never shows half of that tick.
 * A large one goes in parts before it, which no player sees, because every Accept comes after them. */
static step on_attached(throng_cell *cell, wire_reader *r, throng_cell_event *event) {
    uint8_t plain = wire_read_u8(r), expected[HMAC_SIZE];
    throng_bytes mac = wire_read_bytes(r, HMAC_SIZE);
    throng_bytes zone = wire_read_text(r, THRONG_MAX_TEXT);
    if (r->failed || r->left > 0 || plain > 1) {
        return fail_as_malformed(cell, event);
    }
    sign(cell, "relay", expected);
    if (cell->has_secret && !hmac_equal(expected, mac)) {
        return fail(cell, THRONG_REASON_WRONG_SECRET, "the relay does not know the cell's secret", event);
    }
    ticks_start(&cell->out);
    mirror_replay(&cell->world, cell->capabilities, &cell->out);
    ticks_end_replay(&cell->out, cell->tick);
    if (cell->out.open.failed) {
        return fail(cell, THRONG_REASON_TOO_LARGE, "the world does not fit in memory", event);
    }
    cell->phase = LINK_ATTACHED;
    cell->plain = plain == 1;
    if (!(cell->capabilities & LINK_INTEREST) && interest_is_used(&cell->world)) {
        cell->warning = "the relay is too old for sizes, ranges and riders, and has not been sent the private objects";
    }
    cell->failing = false;
    cell->retry_ms = FIRST_RETRY_MS;
    decode_blank(event);
    event->kind = THRONG_CELL_ATTACHED;
    event->plain = plain == 1;
    event->zone = decode_keep_text(&cell->events, zone);
    return STEP_EVENT;
}

static step on_handshake(throng_cell *cell, throng_bytes message, throng_cell_event *event) {
    wire_reader r = wire_reader_of(message.data, message.size);
    uint8_t kind = wire_read_u8(&r);
    if (cell->phase == LINK_GREETING && kind == RELAY_CHALLENGE) {
        return on_challenge(cell, &r, event);
    }
    if (cell->phase == LINK_PROVING && kind == RELAY_ATTACHED) {
        return on_attached(cell, &r, event);
    }
    return fail_as_malformed(cell, event);
}

static step on_message(throng_cell *cell, throng_bytes message, throng_cell_event *event) {
    if (cell->phase != LINK_ATTACHED && message.data[0] != RELAY_CLOSE) {
        return on_handshake(cell, message, event);
    }
    switch (decode_event(&cell->events, message, event)) {
    case DECODED_EVENT:
        return event->kind == THRONG_CELL_DETACHED ? fail(cell, event->reason, event->text, event) : STEP_EVENT;
    case DECODED_NOTHING:
        return STEP_AGAIN;
    case DECODED_NO_MEMORY:
        return fail(cell, THRONG_REASON_INTERNAL_ERROR, "out of memory", event);
    default:
        return fail_as_malformed(cell, event);
    }
}

static step receive(throng_cell *cell, throng_cell_event *event) {
    transmit(cell);
    list_cut(&cell->in, 0, cell->consumed);
    cell->consumed = 0;
    if (!wire_reserve(&cell->in, READ_SIZE / 2)) {
        return fail(cell, THRONG_REASON_INTERNAL_ERROR, "out of memory", event);
    }
    size_t room = cell->in.capacity - cell->in.size;
    ptrdiff_t count = stream_read(cell->fd, cell->in.data + cell->in.size, room);
    if (count < 0 || (count == 0 && cell->write_error != 0)) {
        return fail_with_error(cell, cell->write_error != 0 ? cell->write_error : socket_error(), event);
    }
    if (count == 0 && cell->phase != LINK_ATTACHED && system_now_us() >= cell->deadline_us) {
        return fail_as_silent(cell, event);
    }
    cell->in.size += (size_t)count;
    cell->burst += (size_t)count;
    cell->drained = (size_t)count < room || cell->burst >= MAX_BURST;
    return STEP_AGAIN;
}

static step step_while_up(throng_cell *cell, throng_cell_event *event) {
    if (cell->warning) {
        decode_blank(event);
        event->kind = THRONG_CELL_WARNING;
        event->text = cell->warning;
        cell->warning = NULL;
        return STEP_EVENT;
    }
    size_t waiting = cell->in.size - cell->consumed;
    wire_reader r = wire_reader_of(cell->in.data + cell->consumed, waiting);
    uint32_t length = wire_read_var(&r);
    if (r.failed ? waiting >= WIRE_MAX_VAR : length == 0 || length > LINK_MAX_MESSAGE) {
        return fail_as_malformed(cell, event);
    }
    if (!r.failed && length <= r.left) {
        cell->consumed += waiting - r.left + length;
        return on_message(cell, wire_bytes(r.at, length), event);
    }
    if (cell->phase == LINK_ATTACHED && cell->out.open.failed) {
        return fail(cell, THRONG_REASON_TOO_SLOW, "ticks for the relay passed 64 MiB, or the memory", event);
    }
    return cell->drained ? STEP_IDLE : receive(cell, event);
}

bool throng_cell_poll(throng_cell *cell, throng_cell_event *event) {
    if (!cell || !event) {
        return false;
    }
    step next = STEP_AGAIN;
    while (next == STEP_AGAIN) {
        if (cell->phase == LINK_DOWN) {
            next = step_while_down(cell, event);
        } else {
            next = cell->phase == LINK_CONNECTING ? step_while_connecting(cell, event) : step_while_up(cell, event);
        }
    }
    if (next == STEP_IDLE) {
        cell->drained = false;
        cell->burst = 0;
    }
    return next == STEP_EVENT;
}

throng_result throng_cell_end_tick(throng_cell *cell) {
    CHECK(check_that(cell));
    if (cell->phase == LINK_ATTACHED) {
        if (ticks_backlog(&cell->out) > 0) {
            transmit(cell); /* a link that has caught up needs no merge */
        }
        cell_note_applied(cell);
        ticks_end_tick(&cell->out, cell->tick);
        transmit(cell);
    }
    if (cell->history.ticks > 0) {
        history_end_tick(&cell->history, system_now_us());
    }
    cell->events.next_stream = 0;
    cell->tick++;
    return THRONG_OK;
}

uint32_t throng_cell_tick(const throng_cell *cell) { return cell ? cell->tick : 0; }

size_t throng_cell_backlog(const throng_cell *cell) {
    return cell && cell->phase == LINK_ATTACHED ? ticks_backlog(&cell->out) : 0;
}

bool cell_wants_to_write(const throng_cell *cell) { return ticks_backlog(&cell->out) > 0 && ticks_pause_end(&cell->out) == 0; }

uint64_t cell_deadline(const throng_cell *cell) {
    if (cell->phase == LINK_CONNECTING) {
        return system_now_us() + RACE_POLL_INTERVAL;
    }
    return cell->phase == LINK_ATTACHED ? ticks_pause_end(&cell->out) : cell->deadline_us;
}

void throng_cell_wait(throng_cell *cell, uint32_t timeout_ms) {
    if (!cell || cell->drained || cell->burst > 0) {
        return; /* the game has not polled to the end */
    }
    if (cell->phase == LINK_ATTACHED && cell->out.open.failed) {
        return;
    }
    uint64_t deadline = cell_deadline(cell);
    uint32_t due_ms = deadline != 0 ? time_ms_until(deadline, system_now_us()) : timeout_ms;
    sockets_wait(&cell->fd, 1, cell_wants_to_write(cell), due_ms < timeout_ms ? due_ms : timeout_ms);
}

throng_result throng_cell_dial(const char *url, const char *secret, throng_cell **cell) {
    CHECK(check_that(cell));
    *cell = NULL;
    CHECK(check_that(url));
    throng_cell *made = calloc(1, sizeof *made);
    throng_result result = made ? dialer_init(&made->dialer, url) : THRONG_ERR_MEMORY;
    if (result != THRONG_OK || !wire_reserve(&made->in, READ_SIZE)) {
        free(made);
        return result != THRONG_OK ? result : THRONG_ERR_MEMORY;
    }
    made->has_secret = secret && secret[0] != '\0';
    made->key = hmac_key_of(wire_string(secret));
    made->tick = 1;
    made->retry_ms = FIRST_RETRY_MS;
    made->deadline_us = system_now_us();
    made->fd = NO_SOCKET;
    ticks_reset(&made->out);
    *cell = made;
    return THRONG_OK;
}

/* Closing a socket that has unread bytes resets it, which would discard the last ticks. */
static void discard_input(throng_cell *cell) {
    for (size_t total = 0; total < MAX_BURST;) {
        ptrdiff_t count = stream_read(cell->fd, cell->in.data, cell->in.capacity);
        if (count <= 0) {
            return;
        }
        total += (size_t)count;
    }
}

void throng_cell_close(throng_cell *cell) {
    if (!cell) {
        return;
    }
    if (cell->phase == LINK_ATTACHED) {
        transmit(cell);
        discard_input(cell);
    }
    hang_up(cell);
    dialer_free(&cell->dialer);
    wire_writer_free(&cell->in);
    decode_free(&cell->events);
    mirror_free(&cell->world);
    wire_writer_free(&cell->history.scratch);
    free(cell);
}
