/* The two ends of a player's command stream, as "Inputs and commands" in docs/protocol.md has them. No I/O.
 * Commands count from 1. None is ever dropped, so the player's replay matches what the cell will do. */
#ifndef THRONG_COMMANDS_COMMANDS_H
#define THRONG_COMMANDS_COMMANDS_H

#include "wire/wire.h"

enum { COMMANDS_WINDOW = 64, COMMANDS_PACKET_KIND = 9, COMMANDS_MAX_PACKETS = 6 };

typedef struct kept_command {
    uint32_t tick;
    uint8_t fraction, size; /* in 256ths; of the payload */
    uint8_t payload[THRONG_MAX_COMMAND];
} kept_command;

static inline throng_bytes kept_payload(const kept_command *c) { return wire_bytes(c->payload, c->size); }

/* ---- The player keeps its commands until the cell has applied them. Zeroed, it is ready. ---- */

typedef struct command_sender {
    uint8_t stream;
    uint32_t made, received, applied; /* the latest numbers */
    kept_command window[COMMANDS_WINDOW];
} command_sender;

static inline uint32_t commands_room(const command_sender *s) { return COMMANDS_WINDOW - (s->made - s->applied); }

/* There must be room, and the payload must fit. */
void commands_make(command_sender *s, throng_time seen, throng_bytes payload);

/* Writes a packet of the commands after `last`, and returns the number of the last one in it. */
uint32_t commands_write_packet(const command_sender *s, uint32_t last, wire_writer *w);

/* Takes the numbers of the newest Applied packet, or returns false if they cannot be. */
bool commands_confirm(command_sender *s, uint32_t received, uint32_t applied);

/* The nth, from 0, after the last that was applied, or NULL. */
const kept_command *commands_unapplied(const command_sender *s, uint32_t nth);

/* ---- One command a tick, a little faster or slower, so that the cell's buffer just covers the jitter. ---- */

typedef struct pacer {
    double mean, spread; /* of the depth */
    double trim, owed;
} pacer;

/* Its first commands are due together, and fill the buffer. */
static inline pacer pacer_new(void) { return (pacer){.mean = 3, .spread = 0.5, .owed = 3}; }

void pacer_observe(pacer *p, uint32_t depth);

/* How many have become due in so many ticks since the last call. */
uint32_t pacer_due(pacer *p, double ticks);

/* ---- The cell's jitter buffer gives one a tick, and two only for ticks that had none. Zeroed, it is ready. ---- */

typedef struct command_buffer {
    uint32_t received, taken; /* the latest numbers */
    uint32_t depth;           /* how many waited when the tick started */
    uint32_t credit;          /* ticks that had none */
    kept_command window[COMMANDS_WINDOW];
} command_buffer;

/* Returns false for one that is not the next, or is past the window. The payload must fit. */
bool buffer_add(command_buffer *b, uint32_t number, uint32_t tick, uint8_t fraction, throng_bytes payload);

/* Returns how many the tick must take. If that is 0 once the first has come, one is missing. */
uint32_t buffer_start_tick(command_buffer *b);

static inline const kept_command *buffer_take(command_buffer *b) { return &b->window[++b->taken % COMMANDS_WINDOW]; }

#endif
