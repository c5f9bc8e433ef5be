/* Runs testdata/player.txt, whose head describes the steps. */
#include <stdarg.h>

#include "shared_file.h"

enum { MOST_LINES = 4096, MOST_WORDS = 12, MOST_CONNECTIONS = 8, TEXT_SIZE = 2048, SPAWN_INDEX = 3 };

typedef struct line {
    char text[512];
    const char *words[MOST_WORDS + 1]; /* those past the last are empty */
} line;

typedef struct text {
    char bytes[TEXT_SIZE];
} text;

static line lines[MOST_LINES];
static size_t line_count;

/* The case that is running. */
static struct run {
    throng_client *client;
    transport plain; /* the calls that those here wrap */
    scripted_connection *connections[MOST_CONNECTIONS];
    text seen, done[MOST_CONNECTIONS];
    uint8_t secrets[MOST_CONNECTIONS][SECRET_SIZE];
    size_t connection_count, secret_count;
} run;

__attribute__((format(printf, 2, 3))) static void add(text *to, const char *format, ...) {
    size_t used = strlen(to->bytes);
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(to->bytes + used, TEXT_SIZE - used, format, arguments);
    va_end(arguments);
    REQUIRE(size >= 0 && (size_t)size < TEXT_SIZE - used);
}

static void add_hex(text *to, throng_bytes bytes) {
    add(to, bytes.size ? " " : " -");
    for (size_t i = 0; i < bytes.size; i++) {
        add(to, "%02x", bytes.data[i]);
    }
}

static bool is(const char *a, const char *b) { return strcmp(a, b) == 0; }
static uint32_t number(const char *word) { return (uint32_t)strtoul(word, NULL, 10); }

/* Starts a line of what the player has done with a connection. */
static text *note(const connection *c, const char *what) {
    size_t i = 0;
    while (&run.connections[i]->shown != c) {
        i++;
    }
    add(&run.done[i], "\n%zu %s", i + 1, what);
    return &run.done[i];
}

static connection *noted_open(transport *t, const destination *to) {
    connection *c = run.plain.open(t, to);
    const uint8_t *ip = to->at.known.bytes + 12;
    REQUIRE(run.connection_count < MOST_CONNECTIONS);
    run.connections[run.connection_count++] = (scripted_connection *)c;
    if (to->at.host[0]) {
        add(note(c, "open"), " %s %u", to->at.host, to->at.port);
    } else {
        add(note(c, "open"), " %u.%u.%u.%u %u", ip[0], ip[1], ip[2], ip[3], to->at.port);
    }
    return c;
}

static size_t count_secret(const uint8_t *secret) {
    size_t i = 0;
    while (i < run.secret_count && memcmp(run.secrets[i], secret, SECRET_SIZE) != 0) {
        i++;
    }
    if (i == run.secret_count) {
        memcpy(run.secrets[run.secret_count++], secret, SECRET_SIZE);
    }
    return i + 1;
}

static void note_hello(const connection *c, throng_bytes bytes) {
    wire_reader r = wire_reader_of(bytes.data, bytes.size);
    REQUIRE(wire_equal(wire_read_fixed(&r, 6), BYTES(PACKET_HELLO, 'T', 'H', 'R', 'G', 1)));
    uint32_t capabilities = wire_read_var(&r), purpose = wire_read_u8(&r), attempt = wire_read_var(&r);
    text *to = note(c, "hello");
    add(to, " %u %u %zu", purpose, attempt, count_secret(wire_read_fixed(&r, SECRET_SIZE).data));
    for (int i = 0; i < 3; i++) {
        add_hex(to, wire_read_bytes(&r, bytes.size));
    }
    add(to, "%s", capabilities & PLAYER_NO_REDIRECT ? " no_redirect" : "");
}

static void noted_send(transport *t, connection *c, throng_bytes bytes, send_mode mode) {
    run.plain.send(t, c, bytes, mode);
    c->drained = c->drained && mode != SEND_RELIABLE;
    if (bytes.data[0] == PACKET_HELLO) {
        note_hello(c, bytes);
    } else {
        add_hex(note(c, mode == SEND_RELIABLE ? "reliable" : (mode == SEND_UNSEQUENCED ? "unsequenced" : "unreliable")), bytes);
    }
}

static void noted_leave(transport *t, connection *c) {
    run.plain.leave(t, c);
    c->state = c->drained ? CONNECTION_DELIVERED : c->state;
    note(c, "leave");
}

static void noted_close(transport *t, connection *c, bool hang_up) {
    run.plain.close(t, c, hang_up);
    if (c->state != CONNECTION_CLOSED) {
        note(c, hang_up && c->state != CONNECTION_OPENING ? "hangup" : "forget");
    }
}

static void dial(const char *const *words) {
    throng_client_options options = {0};
    uint32_t redial_ms = 0;
    for (const char *word; *(word = *words); words++) {
        if (strncmp(word, "token=", 6) == 0) {
            options.token = word + 6;
        } else if (strncmp(word, "data=", 5) == 0) {
            throng_bytes data = from_hex(word + 5);
            options.data = data.data;
            options.data_size = (uint32_t)data.size;
        } else if (strncmp(word, "redial=", 7) == 0) {
            redial_ms = number(word + 7);
        } else {
            REQUIRE(is(word, "hold_ready") || is(word, "no_redirect"));
            *(is(word, "hold_ready") ? &options.hold_ready : &options.no_redirect) = 1;
        }
    }
    run.client = scripted_client(&options);
    transport *t = run.client->transport;
    run.plain = *t;
    t->open = noted_open;
    t->send = noted_send;
    t->leave = noted_leave;
    t->close = noted_close;
    REQUIRE(throng_client_set_redial(run.client, redial_ms) == THRONG_OK && throng_client_connect(run.client, "127.0.0.1:4001") == THRONG_OK);
}

/* Returns whether the event's bytes follow. */
static bool add_event(text *to, const throng_client_event *e) {
    switch ((throng_client_event_kind)e->kind) {
    case THRONG_CLIENT_JOINED: add(to, "\njoined %u", e->player); return true;
    case THRONG_CLIENT_SPAWN: add(to, "\nspawn %u %u %u %u", e->object, e->type, e->scope, e->owner); return true;
    case THRONG_CLIENT_ENTER: add(to, "\nenter %u %u %u", e->object, e->tick, e->owner); return true;
    case THRONG_CLIENT_STATE: add(to, "\nstate %u %u", e->object, e->tick); return true;
    case THRONG_CLIENT_OWNER_STATE: add(to, "\nowner_state %u", e->object); return true;
    case THRONG_CLIENT_CALL: add(to, "\ncall %s %u %u", e->name, e->object, e->tick); return true;
    case THRONG_CLIENT_APPLIED: add(to, "\napplied %u %u %u", e->object, e->tick, throng_client_applied(run.client)); return true;
    case THRONG_CLIENT_QUEUED: add(to, "\nqueued %u", e->place); break;
    case THRONG_CLIENT_LEAVE: add(to, "\nleave %u", e->object); break;
    case THRONG_CLIENT_REMOVE: add(to, "\nremove %u %u", e->object, e->destroyed); break;
    case THRONG_CLIENT_OWNER: add(to, "\nowner %u %u", e->object, e->owner); break;
    case THRONG_CLIENT_RESET: add(to, "\nreset"); break;
    case THRONG_CLIENT_CELL_LOST: add(to, "\ncell_lost"); break;
    case THRONG_CLIENT_SETTINGS: add(to, "\nsettings %g %g %u", e->radius, e->sendrate, e->tick_interval_us); break;
    case THRONG_CLIENT_TRANSFERRED: add(to, "\ntransferred"); break;
    case THRONG_CLIENT_REDIAL: add(to, "\nredial %u", e->reason); break;
    case THRONG_CLIENT_CONTROL: add(to, "\ncontrol %u", e->object); break;
    case THRONG_CLIENT_CLOSED:
        add(to, "\nclosed %u", e->reason);
        if (e->reason == THRONG_REASON_KICKED || e->reason == THRONG_REASON_REFUSED) {
            add(to, " %.*s", (int)e->size, (const char *)e->data);
        }
        break;
    }
    return false;
}

/* Returns whether the player has done what the lines after this one say. */
static bool poll_and_compare(size_t at) {
    text want = {{0}};
    script_of(run.client)->now += number(lines[at].words[1]) * MILLISECOND;
    for (int round = 0; round < 3; round++) {
        for (throng_client_event e; throng_client_poll(run.client, &e);) {
            if (add_event(&run.seen, &e)) {
                add_hex(&run.seen, wire_bytes(e.data, e.size));
            }
        }
    }
    for (size_t i = 0; i < run.connection_count; i++) {
        add(&run.seen, "%s", run.done[i].bytes);
        run.done[i].bytes[0] = '\0';
    }
    for (const line *l = &lines[at + 1]; is(l->words[0], ">"); l++) {
        for (size_t i = 1; *l->words[i]; i++) {
            if (i != SPAWN_INDEX || !is(l->words[1], "spawn")) {
                add(&want, "%c%s", i == 1 ? '\n' : ' ', l->words[i]);
            }
        }
    }
    bool same = is(run.seen.bytes, want.bytes);
    if (!same) {
        (void)fprintf(stderr, "player.txt:%zu: got%s\nwant%s\n", at + 1, run.seen.bytes, want.bytes);
    }
    run.seen.bytes[0] = '\0';
    return same;
}

static void act_as_relay(const char *const *w) {
    REQUIRE(number(w[1]) - 1 < run.connection_count);
    connection *c = &run.connections[number(w[1]) - 1]->shown;
    if (is(w[0], "accept")) {
        c->state = CONNECTION_OPEN;
        c->remote = ip_from_v4((const uint8_t[]){127, 0, 0, 1});
    } else if (is(w[0], "give")) {
        REQUIRE(packets_push_copy(&c->packets, from_hex(w[2])));
        c->heard = true;
    } else if (is(w[0], "ack")) {
        c->drained = true;
    } else {
        REQUIRE(is(w[0], "refuse") || is(w[0], "lose") || is(w[0], "part"));
        c->state = CONNECTION_CLOSED;
        c->code = is(w[0], "refuse") ? WIRE_REASON_CODE | number(w[2]) : 0;
    }
}

static throng_result act(const char *const *w) {
    throng_client *c = run.client;
    if (is(w[0], "input") || is(w[0], "loose")) {
        throng_bytes payload = from_hex(w[2]);
        return (is(w[0], "input") ? throng_client_input : throng_client_input_unreliable)(c, w[1], payload.data, payload.size);
    }
    if (is(w[0], "command")) {
        throng_bytes payload = from_hex(w[1]);
        return throng_client_command(c, payload.data, payload.size);
    }
    if (is(w[0], "resync") || is(w[0], "away")) {
        return (is(w[0], "away") ? throng_client_away : throng_client_resync)(c);
    }
    if (is(w[0], "redial")) {
        return throng_client_redial(c, w[1]);
    }
    if (is(w[0], "dial")) {
        dial(w + 1);
    } else if (is(w[0], "ready")) {
        (void)throng_client_ready(c);
    } else if (is(w[0], "back") || is(w[0], "leave")) {
        (is(w[0], "back") ? throng_client_back : throng_client_leave)(c);
    } else {
        act_as_relay(w);
    }
    return THRONG_OK;
}

static size_t find_case(const char *name, size_t before) {
    size_t at = 0;
    while (!is(lines[at].words[0], "case") || !is(lines[at].words[1], name)) {
        REQUIRE(++at < before);
    }
    return at;
}

/* NOLINTNEXTLINE(misc-no-recursion): a case starts only from an earlier one */
static bool take_steps(size_t start) {
    bool passes = true;
    for (size_t at = start + 1; passes && at < line_count && !is(lines[at].words[0], "case"); at++) {
        const char *const *w = lines[at].words;
        if (is(w[0], "from")) {
            passes = take_steps(find_case(w[1], start));
        } else if (is(w[0], "poll")) {
            passes = poll_and_compare(at);
        } else if (*w[0] && !is(w[0], ">") && act(w) != THRONG_OK) {
            add(&run.seen, "\nfails");
        }
    }
    return passes;
}

static void split(line *l, const char *from) {
    size_t size = 0, count = 0;
    for (; *from && *from != '#'; from++) {
        if (*from != ',') {
            REQUIRE(size + 1 < sizeof l->text);
            l->text[size++] = *from;
        }
    }
    for (const char *word = strtok(l->text, " \r\n"); word; word = strtok(NULL, " \r\n")) {
        REQUIRE(count < MOST_WORDS);
        l->words[count++] = word;
    }
    while (count <= MOST_WORDS) {
        l->words[count++] = "";
    }
}

int main(int argc, char **argv) {
    static char read[LINE_SIZE];
    size_t cases = 0, failures = 0;
    for (FILE *file = open_shared(argc, argv, "player.txt"); next_line(read, &file, 1);) {
        REQUIRE(line_count + 1 < MOST_LINES);
        split(&lines[line_count++], read);
    }
    split(&lines[line_count], "");
    for (size_t at = 0; at < line_count; at++) {
        const char *const *w = lines[at].words;
        REQUIRE(!is(w[0], "version") || is(w[1], "1"));
        if (is(w[0], "case")) {
            run = (struct run){0};
            cases++;
            if (!take_steps(at)) {
                (void)fprintf(stderr, "FAIL %s\n\n", w[1]);
                failures++;
            }
            throng_client_close(run.client);
        }
    }
    printf("%zu of %zu cases pass\n", cases - failures, cases);
    return cases == 0 || failures > 0;
}
