/* What the cell library's tests share: a cell whose relay is the other end of a socket pair. */
#ifndef THRONG_TESTS_CELL_CHECK_H
#define THRONG_TESTS_CELL_CHECK_H

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cell/cell.h"

#define EXPECT(condition) \
    ((condition) ? (void)0 : ((void)fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))
#define EXPECT_OK(call) EXPECT((call) == THRONG_OK)

/* Puts the cell at a step of the handshake, and returns the relay's end. */
static inline int pair_up(throng_cell *cell, link_phase phase) {
    int ends[2];
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    EXPECT(fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 && fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0);
    cell->fd = ends[0];
    cell->phase = phase;
    cell->deadline_us = UINT64_MAX;
    cell->drained = false;
    if (phase == LINK_ATTACHED) {
        ticks_start(&cell->out);
    }
    return ends[1];
}

static inline throng_cell *open_cell(const char *secret) {
    throng_cell *cell = NULL;
    EXPECT_OK(throng_cell_dial("unix://unused", secret, &cell));
    cell->deadline_us = UINT64_MAX;
    return cell;
}

/* A poll after which the cell does not dial. */
static inline bool poll_cell(throng_cell *cell, throng_cell_event *event) {
    bool got = throng_cell_poll(cell, event);
    cell->deadline_us = UINT64_MAX;
    return got;
}

static inline void tell(int relay, throng_bytes bytes) {
    EXPECT(stream_write(relay, bytes.data, bytes.size) == (ptrdiff_t)bytes.size);
}

/* Makes the cell know a player, and so many names of its inputs: "0", "1" and so on. */
static inline void know_player(throng_cell *cell, throng_player_id player, uint32_t names) {
    throng_cell_event event;
    uint8_t message[40] = {RELAY_JOIN};
    size_t size = (size_t)(wire_store_var(message + 1, player) - message) + 24;
    EXPECT(decode_event(&cell->events, wire_bytes(message, size), &event) == DECODED_EVENT);
    message[0] = RELAY_NAME;
    for (uint32_t id = 0; id < names; id++) {
        uint8_t *text = wire_store_var(wire_store_var(message + 1, player), id);
        size = (size_t)(text - message) + (size_t)snprintf((char *)text, 12, "%u", id);
        EXPECT(decode_event(&cell->events, wire_bytes(message, size), &event) == DECODED_NOTHING);
    }
}

static inline uint32_t random_below(uint64_t *seed, uint32_t limit) {
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(*seed >> 33) % limit;
}

#endif
