/* The bytes between a native player and the relay, as laid out in docs/protocol.md. */
#ifndef THRONG_CLIENT_RECORDS_H
#define THRONG_CLIENT_RECORDS_H

#include "timeline/clock.h"

#define SECRET_SIZE 16
#define TICKET_SIZE 16
#define RELAY_KEY_SIZE 32
#define MAX_SLOTS 2097152

enum { PACKET_HELLO = 1, PACKET_ATTACHED, PACKET_STREAM, PACKET_LOOSE, PACKET_DELTAS, PACKET_PONG, PACKET_INPUTS = 8, PACKET_APPLIED,
       PACKET_STATES = 128 };
enum { REQUEST_READY = 1, REQUEST_NAME, REQUEST_INPUT, REQUEST_EPOCH, REQUEST_RESYNC, REQUEST_RECEIVED, REQUEST_PING,
       REQUEST_AWAY = 11 };
enum { PLAYER_DELTAS = 1, PLAYER_NO_REDIRECT = 2, PLAYER_TIME = 4, PLAYER_INPUTS = 8, PLAYER_AWAY = 16 }; /* capability bits */

enum { RESET_RESYNC, RESET_CELL_LOST };

typedef enum hello_purpose { PURPOSE_JOIN, PURPOSE_RESUME, PURPOSE_REDIRECT, PURPOSE_PORTAL } hello_purpose;

typedef struct hello_packet {
    hello_purpose purpose;
    uint32_t attempt;
    const uint8_t *secret;
    throng_bytes ticket, token, data;
    uint32_t capabilities;
} hello_packet;

typedef struct attached_packet {
    uint32_t version, capabilities, from, received;
} attached_packet;

typedef struct deltas_header {
    uint32_t tick, sequence;
    uint8_t epoch, keep;
} deltas_header;

typedef enum record_kind {
    RECORD_QUEUED = 1,
    RECORD_WELCOME,
    RECORD_REDIRECT,
    RECORD_CLOSE,
    RECORD_CONFIRM,
    RECORD_SETTINGS,
    RECORD_NAME,
    RECORD_SPAWN,
    RECORD_ENTER,
    RECORD_LEAVE,
    RECORD_REMOVE,
    RECORD_STATE,
    RECORD_OWNER,
    RECORD_OWNER_STATE,
    RECORD_CALL,
    RECORD_RESET,
    RECORD_PORTAL,
    RECORD_PORTAL_CANCEL,
    RECORD_LAYOUT,
    RECORD_CONTROL = 22,
    RECORD_AWAY = 24,
    RECORD_SEALED_PORTAL = 27,
    RECORD_APPLIED = 256 /* not on the wire: an Applied packet comes out as one */
} record_kind;

typedef struct record {
    record_kind kind;
    uint32_t tick; /* of its packet */
    bool reliable;
    uint8_t scope, destroyed, epoch, cause, stream;
    uint32_t slot, object, type, owner, age, name, layout;
    uint32_t place, player, timeout_ms, max_input, port, reason, received, tick_us, number, depth, away_ms;
    float radius, sendrate;
    throng_bytes bytes; /* its data, state, payload, text or host */
    throng_bytes ticket, key;
} record;

/* Walks a Stream, Loose or States packet. The entries of the last come out as State records.
 * Of a Deltas packet or a Pong it reads only the kind and the tick. */
typedef struct record_cursor {
    wire_reader reader;
    uint8_t kind;
    uint32_t tick;
} record_cursor;

record_cursor records_open(const uint8_t *packet, size_t size);

/* Returns false at the end, or on a malformed record, after which reader.failed is set. */
bool records_next(record_cursor *cursor, record *out);

/* Leaves the cursor of a Deltas packet at its entries. */
bool records_read_deltas_header(record_cursor *cursor, deltas_header *out);

/* Reads the rest of a Pong. */
bool records_read_pong(record_cursor *cursor, pong *out);

bool records_read_attached(const uint8_t *packet, size_t size, attached_packet *out);
void records_write_hello(wire_writer *w, const hello_packet *hello);
void records_write_name(wire_writer *w, uint32_t id, throng_bytes name);
void records_write_input(wire_writer *w, uint32_t name, uint32_t tick, throng_bytes payload);
void records_write_ping(wire_writer *w, uint32_t stamp);
void records_write_received(wire_writer *w, uint32_t sequence, uint32_t missing);

#endif
