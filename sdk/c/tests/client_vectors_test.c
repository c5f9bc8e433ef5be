/* Holds the player's codec to the golden vectors. */
#include "client/records.h"
#include "shared_file.h"

typedef struct vector {
    char line[LINE_SIZE], family[16], name[64];
    throng_bytes bytes;
    uint8_t storage[4096];
    size_t stored;
} vector;

static throng_bytes unhex(vector *v, const char *hex) {
    throng_bytes bytes = {v->storage + v->stored, strcspn(hex, " \n") / 2};
    REQUIRE(v->stored + bytes.size <= sizeof v->storage);
    for (size_t i = 0; i < bytes.size; i++) {
        char digits[3] = {hex[2 * i], hex[2 * i + 1], 0};
        v->storage[v->stored++] = (uint8_t)strtoul(digits, NULL, 16);
    }
    return bytes;
}

static const char *field(const vector *v, const char *key) {
    char wanted[32];
    (void)snprintf(wanted, sizeof wanted, " %s=", key);
    const char *at = strstr(v->line, wanted);
    return at ? at + strlen(wanted) : NULL;
}

/* A field that the line lacks is zero, or empty. */
static double real(const vector *v, const char *key) { return field(v, key) ? strtod(field(v, key), NULL) : 0; }
static uint32_t number(const vector *v, const char *key) { return (uint32_t)real(v, key); }
static throng_bytes bytes(vector *v, const char *key) { return unhex(v, field(v, key) ? field(v, key) : ""); }

static bool read_one_record(const vector *v, record *out) {
    record_cursor cursor = {.reader = wire_reader_of(v->bytes.data, v->bytes.size), .kind = PACKET_STREAM};
    return records_next(&cursor, out) && cursor.reader.left == 0;
}

static void check_record(vector *v) {
    record r;
    REQUIRE(read_one_record(v, &r));
    const char *name_key = r.kind == RECORD_NAME ? "id" : "name";
    const struct {
        const char *key;
        double got;
    } numbers[] = {
        {"kind", r.kind},     {"place", r.place},       {"player", r.player},       {"timeout_ms", r.timeout_ms},
        {"port", r.port},     {"reason", r.reason},     {"received", r.received},   {"max_input", r.max_input},
        {"radius", r.radius}, {"sendrate", r.sendrate}, {"tick_us", r.tick_us},     {name_key, r.name},
        {"slot", r.slot},     {"object", r.object},     {"type", r.type},           {"scope", r.scope},
        {"owner", r.owner},   {"age", r.age},           {"destroyed", r.destroyed}, {"epoch", r.epoch},
        {"cause", r.cause},   {"layout", r.layout},     {"stream", r.stream},       {"away_ms", r.away_ms},
    };
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        REQUIRE(numbers[i].got == real(v, numbers[i].key));
    }
    const char *const keys[] = {"data", "host", "text", "state", "payload", r.kind == RECORD_NAME ? "name" : "none"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        REQUIRE(!field(v, keys[i]) || wire_equal(r.bytes, bytes(v, keys[i])));
    }
    REQUIRE(wire_equal(r.ticket, bytes(v, "ticket")) && wire_equal(r.key, bytes(v, "key")));
}

static void check_written(const vector *v, wire_writer *w) {
    REQUIRE(wire_equal(wire_bytes(w->data, w->size), v->bytes));
    wire_writer_free(w);
}

static void check_request(vector *v) {
    wire_writer w = {0};
    if (strcmp(v->name, "name") == 0) {
        records_write_name(&w, number(v, "id"), bytes(v, "name"));
    } else if (strcmp(v->name, "input") == 0) {
        records_write_input(&w, number(v, "name"), number(v, "tick"), bytes(v, "payload"));
    } else if (strcmp(v->name, "received") == 0) {
        records_write_received(&w, number(v, "sequence"), number(v, "missing"));
    } else if (strcmp(v->name, "ping") == 0) {
        records_write_ping(&w, number(v, "stamp"));
    } else if (strcmp(v->name, "epoch") == 0) {
        wire_write_rest(&w, BYTES(REQUEST_EPOCH, (uint8_t)number(v, "epoch")));
    } else if (strcmp(v->name, "away") == 0) {
        wire_write_rest(&w, BYTES(REQUEST_AWAY, (uint8_t)number(v, "on")));
    } else {
        wire_write_u8(&w, strcmp(v->name, "ready") == 0 ? REQUEST_READY : REQUEST_RESYNC);
    }
    check_written(v, &w);
}

static void check_packet_to_player(vector *v) {
    record_cursor cursor = records_open(v->bytes.data, v->bytes.size);
    REQUIRE(cursor.kind == number(v, "kind") && cursor.tick == number(v, "tick"));
    bool states = cursor.kind >= PACKET_STATES;
    REQUIRE(states || wire_equal(wire_bytes(cursor.reader.at, cursor.reader.left), bytes(v, "records")));
    char slot[16] = "slot0", state[16] = "state0";
    for (record r; records_next(&cursor, &r); slot[4]++, state[5]++) {
        REQUIRE(!states || (field(v, slot) && r.slot == number(v, slot) && wire_equal(r.bytes, bytes(v, state))));
    }
    REQUIRE(!cursor.reader.failed && !field(v, slot));
}

static void check_pong(const vector *v) {
    record_cursor cursor = records_open(v->bytes.data, v->bytes.size);
    pong p;
    REQUIRE(records_read_pong(&cursor, &p) && p.tick == number(v, "tick") && p.epoch == number(v, "epoch") && p.stamp == number(v, "stamp"));
    REQUIRE(p.held_us == number(v, "held_us") && p.age_us == number(v, "age_us") && p.tick_us == number(v, "tick_us"));
    REQUIRE(p.upstream_us == number(v, "upstream_us"));
}

static void check_applied(vector *v) {
    record_cursor cursor = records_open(v->bytes.data, v->bytes.size);
    record r;
    REQUIRE(records_next(&cursor, &r) && r.kind == RECORD_APPLIED && r.tick == number(v, "tick") && r.stream == number(v, "stream"));
    REQUIRE(r.received == number(v, "received") && r.number == number(v, "number") && r.depth == number(v, "depth"));
    REQUIRE(r.object == number(v, "object") && r.slot == number(v, "slot") && wire_equal(r.bytes, bytes(v, "state")));
}

static bool check_packet(vector *v) {
    if (number(v, "kind") == PACKET_HELLO) {
        wire_writer w = {0};
        hello_packet hello = {(hello_purpose)number(v, "purpose"), number(v, "attempt"), bytes(v, "secret").data, {0}, {0}, {0}, 0};
        hello.ticket = bytes(v, "ticket");
        hello.token = bytes(v, "token");
        hello.data = bytes(v, "data");
        records_write_hello(&w, &hello);
        check_written(v, &w);
    } else if (number(v, "kind") == PACKET_ATTACHED) {
        attached_packet a;
        REQUIRE(records_read_attached(v->bytes.data, v->bytes.size, &a));
        REQUIRE(a.version == number(v, "version") && a.from == number(v, "from") && a.received == number(v, "received"));
    } else if (number(v, "kind") == PACKET_PONG) {
        check_pong(v);
    } else if (strcmp(v->name, "applied") == 0) {
        check_applied(v);
    } else if (field(v, "tick")) {
        check_packet_to_player(v);
    } else {
        return false;
    }
    return true;
}

static bool check_bad(const vector *v) {
    record r;
    attached_packet attached;
    if (strstr(v->line, " family=record")) {
        REQUIRE(!read_one_record(v, &r));
        return true;
    }
    if (strstr(v->line, " family=packet")) {
        record_cursor cursor = records_open(v->bytes.data, v->bytes.size);
        REQUIRE(cursor.kind != PACKET_PONG || !records_read_pong(&cursor, &(pong){.tick = 0}));
        while (records_next(&cursor, &r)) {
        }
        REQUIRE(cursor.reader.failed && !records_read_attached(v->bytes.data, v->bytes.size, &attached));
        return true;
    }
    return false;
}

int main(int argc, char **argv) {
    static vector v;
    FILE *files[] = {open_shared(argc, argv, "vectors.txt"), open_shared(argc, argv, "deltas.txt"),
                     open_shared(argc, argv, "sealed-portal.txt"), open_shared(argc, argv, "time.txt"), open_shared(argc, argv, "inputs.txt")};
    int records = 0, requests = 0, packets = 0, bad = 0;
    for (int hex_at; next_line(v.line, files, sizeof files / sizeof *files);) {
        if (v.line[0] == '#' || sscanf(v.line, "%15s %63s %n", v.family, v.name, &hex_at) != 2) {
            continue;
        }
        v.stored = 0;
        v.bytes = unhex(&v, v.line + hex_at);
        if (strcmp(v.family, "record") == 0) {
            check_record(&v);
            records++;
        } else if (strcmp(v.family, "request") == 0) {
            check_request(&v);
            requests++;
        } else if (strcmp(v.family, "packet") == 0) {
            packets += check_packet(&v);
        } else if (strcmp(v.family, "bad") == 0) {
            bad += check_bad(&v);
        }
    }
    printf("%d records, %d requests, %d packets and %d bad ones\n", records, requests, packets, bad);
    REQUIRE(records >= RECORD_LAYOUT && requests >= REQUEST_RECEIVED && packets > 0 && bad > 0);
    return 0;
}
