#include "peer/peer.h"

#define CONNECT_INTERVAL (250 * MILLISECOND)
#define PING_INTERVAL (500 * MILLISECOND)
#define PROBE_INTERVAL (5 * SECOND)

enum { ACK_SIZE = 8, MAX_ACKS = 8192, RESENDS_BEFORE_PROBING = 4, CONNECT_SEQUENCE = 1, ANY_SESSION = 0xff };

void peer_dial(peer *p, uint16_t id, uint32_t connect_id, size_t mtu, size_t overhead) {
    *p = (peer){.connect_id = connect_id, .in_address = id, .out_address = PEER_NO_ID, .agreed_mtu = mtu, .mtu = PEER_MIN_MTU};
    p->overhead = overhead;
    p->acks.limit = (size_t)MAX_ACKS * ACK_SIZE;
    p->out.control_sequence = CONNECT_SEQUENCE;
}

void peer_free(peer *p) {
    wire_writer_free(&p->acks);
    sender_free(&p->out);
    receiver_free(&p->in);
}

/* ---- Receiving ---- */

static void write_ack(uint8_t ack[ACK_SIZE], const uint8_t *command, uint16_t sent_time) {
    uint16_t sequence = command_sequence(command);
    store16(store16(store_command(ack, COMMAND_ACK, command[1], sequence), sequence), sent_time);
}

/* Past the limit it is dropped, and the server repeats itself. */
static void queue_ack(peer *p, const uint8_t ack[ACK_SIZE]) {
    wire_write_fixed(&p->acks, ack, ACK_SIZE);
    wire_truncate(&p->acks, p->acks.size);
}

static void queue_control(peer *p, command_kind kind) {
    if (!sender_queue_control(&p->out, kind)) {
        p->state = PEER_BROKEN;
    }
}

static void start_probing(peer *p) { probe_start(&p->probe, p->agreed_mtu, (uint16_t)(p->out.control_sequence + 0x8000), p->now); }

static bool take_verify(peer *p, const uint8_t *verify, uint16_t sent_time) {
    uint32_t id = load16(verify + 4), mtu = load32(verify + 8);
    if (load32(verify + 40) != p->connect_id || id >= PEER_NO_ID || load32(verify + 16) == 0) {
        return false;
    }
    if (p->state != PEER_CONNECTING) {
        return true;
    }
    p->state = PEER_CONNECTED;
    p->in_address |= (uint16_t)((verify[6] & 3) << HEADER_SESSION_SHIFT);
    p->out_address = (uint16_t)(id | (verify[7] & 3u) << HEADER_SESSION_SHIFT);
    mtu = mtu > PEER_MIN_MTU ? mtu : PEER_MIN_MTU;
    p->agreed_mtu = mtu < p->agreed_mtu ? mtu : p->agreed_mtu;
    if (p->connects == 1) {
        sender_measure(&p->out, p->now - p->connect_at);
    }
    write_ack(p->verify_ack, verify, sent_time);
    p->unproven = true;
    p->proved_at = p->now;
    queue_control(p, COMMAND_PING);
    start_probing(p);
    return true;
}

static void note_verdict(peer *p) {
    if (p->probe.verdict == PROBE_FAILED) {
        p->state = PEER_TOO_WIDE;
    } else if (p->probe.verdict == PROBE_PASSED) {
        p->probe.verdict = PROBE_IDLE;
        p->mtu = p->agreed_mtu;
        p->probed_at = p->now;
        p->resends_when_probed = p->out.resends;
    }
}

static void take_ack(peer *p, const uint8_t *ack) {
    command_kind kind = sender_take_ack(&p->out, ack, p->now);
    p->unproven = p->unproven && kind == COMMAND_PADDING;
    if (kind == COMMAND_DISCONNECT) {
        p->state = PEER_DISCONNECTED;
    } else if (kind == COMMAND_PADDING && ack[1] == CONTROL_CHANNEL) {
        probe_take_ack(&p->probe, load16(ack + 4), sender_timeout(&p->out), p->now);
        note_verdict(p);
    }
}

static receipt take_command(peer *p, throng_bytes command, uint16_t sent_time, packet_queue *out) {
    command_kind kind = command_kind_of(command.data);
    if (kind == COMMAND_VERIFY) {
        return take_verify(p, command.data, sent_time) ? RECEIPT_TAKEN : RECEIPT_REFUSED;
    }
    if (kind == COMMAND_DISCONNECT) {
        bool had_connected = p->state != PEER_CONNECTING;
        p->state = PEER_DISCONNECTED;
        p->code = load32(command.data + 4);
        wire_truncate(&p->acks, 0); /* libenet, once it disconnects, drops a datagram at any other acknowledgement */
        return had_connected ? RECEIPT_TAKEN : RECEIPT_REFUSED;
    }
    if (p->state == PEER_CONNECTING || kind == COMMAND_CONNECT) {
        return RECEIPT_REFUSED;
    }
    if (kind == COMMAND_ACK) {
        take_ack(p, command.data);
    } else if (command_has_payload(kind)) {
        return command.data[1] == 0 ? receiver_take(&p->in, command, out) : RECEIPT_REFUSED;
    }
    return RECEIPT_TAKEN;
}

/* It is empty at the end, at padding, and at a command that is malformed. */
static throng_bytes next_command(wire_reader *r) {
    size_t fixed = r->left > 0 ? command_fixed_size(command_kind_of(r->at)) : 0;
    return fixed == 0 || fixed > r->left ? wire_bytes(NULL, 0) : wire_read_fixed(r, fixed + command_payload(r->at).size);
}

bool peer_receive(peer *p, throng_bytes bytes, uint64_t now, packet_queue *out) {
    if (bytes.size < HEADER_SIZE || bytes.size > PEER_MAX_MTU) {
        return false;
    }
    uint16_t word = load16(bytes.data), sent_time = load16(bytes.data + 2);
    bool timed = (word & HEADER_TIMED) != 0, heard = false;
    uint16_t address = word & (p->state == PEER_CONNECTING ? PEER_NO_ID | HEADER_COMPRESSED : ~HEADER_TIMED);
    if (address != p->in_address) {
        return false;
    }
    p->now = time_max(p->now, now);
    wire_reader r = wire_reader_of(bytes.data, bytes.size);
    (void)wire_read_fixed(&r, timed ? HEADER_SIZE : 2);
    while (!peer_closed(p)) {
        throng_bytes command = next_command(&r);
        if (command.size == 0 || (command_wants_ack(command.data) && !timed)) {
            break;
        }
        heard = true;
        receipt result = take_command(p, command, sent_time, out);
        if (result == RECEIPT_BROKEN) {
            p->state = PEER_BROKEN;
        } else if (result == RECEIPT_TAKEN && command_wants_ack(command.data)) {
            uint8_t ack[ACK_SIZE];
            write_ack(ack, command.data, sent_time);
            queue_ack(p, ack);
        }
    }
    return heard;
}

/* ---- Sending ---- */

void peer_send(peer *p, throng_bytes bytes, send_mode mode) {
    if (p->state == PEER_CONNECTED && (bytes.size > PEER_MAX_PACKET || !sender_queue(&p->out, bytes, mode, p->mtu - p->overhead))) {
        p->state = PEER_BROKEN;
    }
}

void peer_leave(peer *p) {
    if (p->state == PEER_CONNECTED) {
        p->state = PEER_LEAVING;
    }
}

void peer_hang_up(peer *p) {
    p->owes_farewell = p->state != PEER_CONNECTING && p->state != PEER_DISCONNECTED;
    p->state = PEER_DISCONNECTED;
}

static uint64_t connect_due(const peer *p) { return p->connects > 0 ? p->connect_at + CONNECT_INTERVAL : 0; }

static void fill_connect(peer *p, datagram *d) {
    /* A throttle that never slows down, so that libenet does not drop its own unreliable packets. */
    const uint32_t fields[] = {(uint32_t)p->agreed_mtu, PEER_WINDOW, 1, 0, 0, 5000, 32, 0, p->connect_id, 0};
    uint8_t connect[48];
    uint8_t *at = store16(store_command(connect, COMMAND_CONNECT | COMMAND_ACKNOWLEDGE, CONTROL_CHANNEL, CONNECT_SEQUENCE), p->in_address);
    at = store16(at, ANY_SESSION << 8 | ANY_SESSION);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        at = store32(at, fields[i]);
    }
    (void)datagram_add(d, connect, sizeof connect);
    p->connects++;
    p->connect_at = p->now;
}

static void fill_acks(peer *p, datagram *d) {
    size_t done = 0;
    while (done < p->acks.size && datagram_add(d, p->acks.data + done, ACK_SIZE)) {
        done += ACK_SIZE;
    }
    if (done > 0) {
        memmove(p->acks.data, p->acks.data + done, p->acks.size - done);
        p->acks.size -= done;
    }
}

static void fill_closed(peer *p, datagram *d) {
    uint8_t farewell[8] = {COMMAND_DISCONNECT | COMMAND_UNORDERED, CONTROL_CHANNEL};
    fill_acks(p, d);
    p->owes_farewell = p->owes_farewell && !datagram_add(d, farewell, sizeof farewell);
}

/* When a connection with nothing to send pings, or disconnects. */
static uint64_t control_due(const peer *p) {
    if (!sender_idle(&p->out)) {
        return NEVER;
    }
    return p->state == PEER_LEAVING ? 0 : p->out.sent_at + PING_INTERVAL;
}

/* Resends may mean that the path has shrunk. */
static bool suspects_size(const peer *p) {
    return p->probe.verdict == PROBE_IDLE && p->out.resends - p->resends_when_probed >= RESENDS_BEFORE_PROBING &&
           p->now >= p->probed_at + PROBE_INTERVAL;
}

static void fill_open(peer *p, datagram *d) {
    if (p->now >= control_due(p)) {
        p->state = p->state == PEER_LEAVING ? PEER_DISCONNECTING : p->state;
        queue_control(p, p->state == PEER_DISCONNECTING ? COMMAND_DISCONNECT : COMMAND_PING);
    }
    /* A server that lacks this acknowledgement takes nothing else, so it leads whatever is sent. */
    if (p->unproven && p->acks.size == 0 && p->now >= sender_deadline(&p->out) && p->now > p->proved_at) {
        p->proved_at = p->now;
        queue_ack(p, p->verify_ack);
    }
    fill_acks(p, d);
    sender_fill(&p->out, d, p->now);
    if (d->size == 0 && p->state == PEER_CONNECTED) {
        if (suspects_size(p)) {
            start_probing(p);
        }
        probe_fill(&p->probe, d, sender_timeout(&p->out), p->now);
        note_verdict(p);
    }
}

size_t peer_next_datagram(peer *p, uint64_t now, uint8_t out[PEER_MAX_MTU]) {
    datagram d = {.commands = out + HEADER_SIZE, .room = p->mtu - p->overhead - HEADER_SIZE, .overhead = p->overhead};
    p->now = time_max(p->now, now);
    if (peer_closed(p)) {
        fill_closed(p, &d);
    } else if (p->state != PEER_CONNECTING) {
        fill_open(p, &d);
    } else if (p->now >= connect_due(p)) {
        fill_connect(p, &d);
    }
    if (d.size == 0) {
        return 0;
    }
    if (d.timed) {
        store16(store16(out, p->out_address | HEADER_TIMED), header_time(p->now));
        return HEADER_SIZE + d.size;
    }
    memmove(store16(out, p->out_address), d.commands, d.size);
    return 2 + d.size;
}

uint64_t peer_deadline(const peer *p) {
    if (p->acks.size > 0 || p->owes_farewell) {
        return 0;
    }
    if (peer_closed(p)) {
        return NEVER;
    }
    if (p->state == PEER_CONNECTING) {
        return connect_due(p);
    }
    uint64_t probe_at = p->state == PEER_CONNECTED && p->probe.verdict == PROBE_SEARCHING ? p->probe.due_at : NEVER;
    return time_min(time_min(sender_deadline(&p->out), control_due(p)), probe_at);
}
