/* Holds the cell library to the golden vectors, through its public functions. Usage: cell_vectors_test FILE */
#include "cell_check.h"
#include "shared_file.h"

static char line[LINE_SIZE];
static uint8_t arena[8192]; /* the line's fields, decoded */
static size_t arena_used;

static const char *find(const char *key) {
    char pattern[32];
    (void)snprintf(pattern, sizeof pattern, " %s=", key);
    const char *at = strstr(line, pattern);
    return at ? at + strlen(pattern) : NULL;
}

static uint32_t number(const char *key) { return find(key) ? (uint32_t)strtoul(find(key), NULL, 10) : 0; }
static float real(const char *key) { return find(key) ? strtof(find(key), NULL) : 0; }

/* The bytes are followed by a NUL. */
static throng_bytes unhex(const char *hex) {
    throng_bytes bytes = {arena + arena_used, hex ? strspn(hex, "0123456789abcdef") / 2 : 0};
    for (size_t i = 0; i < bytes.size; i++) {
        arena[arena_used++] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    }
    arena[arena_used++] = 0;
    return bytes;
}

static throng_bytes bytes(const char *key) { return unhex(find(key)); }
static const char *text(const char *key) { return (const char *)bytes(key).data; }
#define SPAN(key) bytes(key).data, bytes(key).size

static throng_audience audience(throng_player_id players[8]) {
    throng_audience to = {(throng_audience_kind)number("to"), number("to_room"), number("to_player"), number("to_group"), players, 0};
    for (const char *at = find("to_list"); at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
        players[to.count++] = (uint32_t)strtoul(at, NULL, 10);
    }
    return to;
}

static const char *name_with_id(throng_cell *cell, uint32_t id) {
    static char name[16];
    for (uint32_t i = 0; i <= id; i++) {
        (void)snprintf(name, sizeof name, "%u", i);
        EXPECT_OK(throng_cell_call(cell, name, 0, NULL, 0, NULL, 0));
    }
    cell->out.open.size = 0;
    return name;
}

static throng_result perform(throng_cell *c) {
    uint32_t player = number("player"), object = number("object"), room = number("room"), players[8];
    throng_position at = {real("x"), real("y"), real("height")};
    throng_audience to = audience(players);
    bool on = number("on") == 1;
    switch (number("kind")) {
    case OP_END_TICK: c->tick = number("tick"); return throng_cell_end_tick(c);
    case OP_ACCEPT: return throng_cell_accept(c, player, SPAN("data"));
    case OP_REFUSE: return throng_cell_refuse(c, player, number("code"), text("text"));
    case OP_KICK: return throng_cell_kick(c, player, number("code"), text("text"));
    case OP_SPAWN:
        return throng_cell_spawn(c, &(throng_object){object, number("type"), (throng_scope)number("scope"), number("owner"),
                                                     room, at, bytes("data"), bytes("leave"), bytes("state")});
    case OP_STATE: return throng_cell_set_state(c, object, at, SPAN("state"));
    case OP_DESTROY: return throng_cell_destroy(c, object);
    case OP_OWNER: return throng_cell_set_owner(c, object, number("owner"));
    case OP_OWNER_STATE: return throng_cell_set_owner_state(c, object, SPAN("state"));
    case OP_NAME:
        EXPECT_OK(throng_cell_call(c, text("name"), 1000, NULL, 0, NULL, 0));
        c->out.open.size = 1u + c->out.open.data[0]; /* the Name, without the Call */
        return THRONG_OK;
    case OP_CALL: return throng_cell_call(c, name_with_id(c, number("name")), object, &to, number("flags"), SPAN("payload"));
    case OP_UNBUFFER: return throng_cell_unbuffer(c, name_with_id(c, number("name")), object, room);
    case OP_FOCUS: return number("focus") == 2 ? throng_cell_focus_at(c, player, at) : throng_cell_focus(c, player, object);
    case OP_TUNE: return throng_cell_tune(c, player, (throng_setting)number("setting"), real("value"));
    case OP_PLAYER_ROOM: return throng_cell_set_player_room(c, player, room);
    case OP_OBJECT_ROOM: return throng_cell_set_object_room(c, object, room);
    case OP_MEMBER: return throng_cell_set_member(c, player, number("group"), on);
    case OP_SHARE: return throng_cell_share(c, object, number("group"), on);
    case OP_HIDE: return (number("from_group") ? throng_cell_hide_from_group : throng_cell_hide)(c, object, number("id"), on);
    case OP_IMPORTANCE: return throng_cell_set_importance(c, object, real("weight"));
    case OP_RESYNC: return throng_cell_resync(c, player);
    case OP_SUBSCRIBE: return throng_cell_subscribe(c, number("views") == 1, number("density_ms"));
    case OP_SEND: return throng_cell_send(c, (uint8_t)number("channel"), object, &to, number("flags"), SPAN("payload"));
    case OP_FORMAT: return throng_cell_format(c, (uint8_t)number("channel"), number("concatenate") == 1, SPAN("prefix"));
    case OP_TRANSFER: return throng_cell_transfer(c, player, text("destination"), SPAN("data"));
    case OP_ZONE_CALL: return throng_cell_call_zone(c, text("zone"), text("name"), SPAN("payload"));
    case OP_CONTROL: return throng_cell_control(c, player, object);
    case OP_APPLIED: ENCODE(&c->out.open, OP_APPLIED, player, number("number"), number("depth")); return THRONG_OK;
    case OP_ALLOW_AWAY: return throng_cell_allow_away(c, player, on ? (int32_t)number("away_ms") : -1);
    case OP_SIZE: return throng_cell_set_size(c, object, real("value"));
    case OP_RANGE: return throng_cell_set_range(c, object, real("value"));
    case OP_ATTACH: return throng_cell_attach(c, object, number("parent"));
    case OP_PRIVATE: return throng_cell_set_private(c, object, number("group"), on);
    case OP_NTH_FOCUS:
        return number("focus") == 2 ? throng_cell_set_focus_at(c, player, number("nth"), at) : throng_cell_set_focus(c, player, number("nth"), object);
    default: return THRONG_ERR_INVALID;
    }
}

static void check_op(throng_cell *cell, int relay, throng_bytes wanted) {
    know_player(cell, 7, 0);
    know_player(cell, 8, 0);
    know_player(cell, 200, 0);
    know_player(cell, 300, 0);
    cell->capabilities = UINT32_MAX;
    if (number("parent")) {
        EXPECT_OK(throng_cell_spawn(cell, &(throng_object){.id = number("parent")}));
    }
    if (number("kind") != OP_SPAWN) {
        EXPECT_OK(throng_cell_spawn(cell, &(throng_object){.id = number("object") ? number("object") : 1000}));
    }
    cell->out.open.size = 0;
    EXPECT_OK(perform(cell));
    uint8_t sent[64];
    ptrdiff_t size = stream_read(relay, sent, sizeof sent);
    EXPECT(wire_equal(wanted, size > 0 ? wire_bytes(sent, (size_t)size) : wire_bytes(cell->out.open.data, cell->out.open.size)));
}

static void check_fields(const throng_cell_event *e) {
    EXPECT(e->player == number("player") && e->object == number("object") && e->reason == number("reason"));
    EXPECT(e->code == number("code") && e->channels == number("channels") && e->channel == number("channel"));
    EXPECT(e->tick == number("tick") && e->rtt_ms == number("rtt_ms") && e->loss == real("loss"));
    EXPECT(e->kept == number("kept") && e->address.port == number("port"));
    EXPECT(!find("ip") || wire_equal(wire_bytes(e->address.ip, 16), bytes("ip")));
    EXPECT(e->flags == (find("reliable") ? 1 - number("reliable") : number("flags")));
    EXPECT(wire_equal(e->data, bytes(find("payload") ? "payload" : "data")));
    EXPECT(wire_equal(e->claims, bytes("claims")) && wire_equal(e->handover, bytes("handover")));
    EXPECT(strcmp(e->text, text("text")) == 0 && strcmp(e->zone, text("zone")) == 0);
    EXPECT(e->kind == THRONG_CELL_INPUT ? strtoul(e->name, NULL, 10) == number("name") : strcmp(e->name, text("name")) == 0);
    EXPECT(e->governor.level == number("level") && e->governor.far_rate == real("far_rate"));
    EXPECT(e->governor.max_visible == number("max_visible") && e->governor.radius == real("radius"));
    EXPECT(e->spot_count == number("count"));
    if (e->spot_count == 2) {
        EXPECT(e->spots[0].x == real("x0") && e->spots[0].y == real("y0") && e->spots[0].players == number("players0"));
        EXPECT(e->spots[1].room == number("room1") && e->spots[1].objects == number("objects1"));
    }
}

static void check_command(throng_cell *cell, int relay, throng_bytes message) {
    throng_cell_event e;
    throng_command c;
    cell->capabilities = LINK_INPUTS;
    EXPECT_OK(throng_cell_control(cell, number("player"), 0));
    command_buffer *buffer = &decode_find_player(&cell->events, number("player"))->commands->buffer;
    buffer->received = buffer->taken = number("number") - 1;
    tell(relay, message);
    EXPECT(!poll_cell(cell, &e) && throng_cell_commands(cell, &c) && c.number == number("number"));
    EXPECT(c.seen.tick == number("tick") && c.seen.fraction * 256 == number("fraction") && wire_equal(c.payload, bytes("payload")));
}

static void check_event(throng_cell *cell, int relay, throng_bytes message) {
    uint32_t kind = number("kind");
    throng_cell_event e;
    if (kind != RELAY_JOIN && find("player")) {
        know_player(cell, number("player"), kind == RELAY_NAME ? 0 : WIRE_MAX_INPUT_NAMES);
    }
    if (kind == RELAY_COMMAND) {
        check_command(cell, relay, message);
        return;
    }
    for (size_t i = 0; i < message.size; i++) { /* a byte at a time, as a stream may come */
        EXPECT(!poll_cell(cell, &e));
        tell(relay, wire_bytes(message.data + i, 1));
    }
    if (kind == RELAY_NAME) {
        tell(relay, unhex("050807000100"));
        EXPECT(poll_cell(cell, &e) && strcmp(e.name, text("name")) == 0);
        return;
    }
    /* Events are in the order of their messages, less Name, Command and one that is not used. */
    EXPECT(poll_cell(cell, &e) && e.kind == kind - (kind < RELAY_NAME ? 1 : kind < RELAY_COMMAND ? 2 : 4));
    check_fields(&e);
}

static void check_refused(throng_cell *cell, int relay, throng_bytes message) {
    throng_cell_event e;
    if (!strstr(line, " join")) {
        know_player(cell, 7, 0);
    }
    tell(relay, message);
    EXPECT(poll_cell(cell, &e) && e.kind == THRONG_CELL_DETACHED);
    EXPECT(e.reason == (strstr(line, "challenge.version") ? THRONG_REASON_VERSION : THRONG_REASON_PROTOCOL_ERROR));
}

static void check_handshake(throng_cell *cell, int relay, const char *name, throng_bytes message) {
    throng_cell_event e;
    if (strcmp(name, "hello") == 0) {
        encode_hello(&cell->out.sending, 0, bytes("nonce").data);
    } else if (strncmp(name, "proof", 5) == 0) {
        encode_proof(&cell->out.sending, bytes("mac"));
    } else if (strcmp(name, "challenge") == 0) {
        tell(relay, message);
        EXPECT(!poll_cell(cell, &e) && wire_equal(wire_bytes(cell->nonces[0], LINK_NONCE), bytes("nonce")));
        return;
    } else {
        tell(relay, message);
        EXPECT(poll_cell(cell, &e) && e.kind == THRONG_CELL_ATTACHED);
        EXPECT(e.plain == number("plain") && strcmp(e.zone, text("zone")) == 0);
        return;
    }
    EXPECT(wire_equal(ticks_next(&cell->out), message));
}

static void check_mac(throng_bytes wanted) {
    wire_writer message = {0};
    uint8_t mac[HMAC_SIZE];
    hmac_key key = hmac_key_of(bytes("secret"));
    wire_write_rest(&message, bytes("role"));
    wire_write_rest(&message, bytes("relay_nonce"));
    wire_write_rest(&message, bytes("cell_nonce"));
    hmac_sign(&key, wire_bytes(message.data, message.size), mac);
    EXPECT(hmac_equal(mac, wanted));
    wire_writer_free(&message);
}

/* Says whether the line is for a cell. */
static bool check_line(const char *family, const char *name, throng_bytes message) {
    bool handshake = strstr(line, "handshake") != NULL, known = true;
    link_phase early = strncmp(name, "attached", 8) == 0 ? LINK_PROVING : LINK_GREETING;
    throng_cell *cell = open_cell(NULL);
    int relay = pair_up(cell, handshake ? early : LINK_ATTACHED);
    if (strcmp(family, "op") == 0) {
        check_op(cell, relay, message);
    } else if (strcmp(family, "event") == 0) {
        check_event(cell, relay, message);
    } else if (strcmp(family, "handshake") == 0) {
        check_handshake(cell, relay, name, message);
    } else if (strcmp(family, "mac") == 0) {
        check_mac(message);
    } else if (strstr(line, "family=event") || (handshake && !strstr(name, "hello"))) {
        check_refused(cell, relay, message);
    } else {
        known = false;
    }
    throng_cell_close(cell);
    close(relay);
    return known;
}

int main(int argc, char **argv) {
    FILE *files[] = {open_shared(argc, argv, "vectors.txt"), open_shared(argc, argv, "interest.txt"),
                     open_shared(argc, argv, "inputs.txt")};
    int checked = 0;
    for (char family[32], name[64], hex[1024]; next_line(line, files, sizeof files / sizeof *files); arena_used = 0) {
        if (line[0] != '#' && sscanf(line, "%31s %63s %1023s", family, name, hex) == 3) {
            (void)fprintf(stderr, "%s %s\n", family, name);
            checked += check_line(family, name, unhex(hex));
        }
    }
    EXPECT(checked >= 90);
    printf("%d vectors\n", checked);
    return 0;
}
