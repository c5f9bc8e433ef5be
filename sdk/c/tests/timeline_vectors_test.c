/* Holds the clock, tracks and blending to testdata/timeline.txt. */
#include <math.h>

#include "shared_file.h"
#include "timeline/blend.h"

static char *word(void) {
    char *next = strtok(NULL, " \n");
    return next && strcmp(next, "=") == 0 ? strtok(NULL, " \n") : next;
}

static double real(void) { return strtod(word(), NULL); }
static uint32_t whole(void) { return (uint32_t)real(); }
static void expect_near(double got) { REQUIRE(fabs(got - real()) <= 0.001); }

static throng_time moment(void) {
    uint32_t tick = whole();
    return (throng_time){tick, real()};
}

static void expect_time(throng_time got) { REQUIRE(fabs(throng_time_sub(got, moment())) <= 0.001); }

static void check_pong(cell_clock *c, uint64_t now) {
    uint64_t elapsed = whole();
    pong p = {.tick = whole()};
    p.held_us = whole();
    p.age_us = whole();
    p.tick_us = whole();
    p.upstream_us = whole();
    clock_take_pong(c, &p, elapsed, now);
}

static void check_timed_call(cell_clock *c, const char *call, uint64_t now) {
    if (strcmp(call, "interval") == 0) {
        clock_set_interval(c, whole(), now);
    } else if (strcmp(call, "hear") == 0) {
        clock_hear(c, whole(), now);
    } else if (strcmp(call, "ping") == 0) {
        bool due = clock_ping_due(c, whole(), now);
        REQUIRE(due == whole());
    } else if (strcmp(call, "pong") == 0) {
        check_pong(c, now);
    } else {
        require_text(call, "read");
        clock_reading r = clock_read(c, now);
        expect_time(r.now);
        expect_time(r.arrival);
        expect_time(r.render);
        expect_near(c->rtt * 1e3);
        expect_near(c->jitter * 1e3);
    }
}

static void check_clock(const char *call) {
    static cell_clock c;
    if (strcmp(call, "clock") == 0) {
        c = (cell_clock){.pings = whole()};
    } else if (strcmp(call, "restart") == 0) {
        clock_restart(&c);
    } else if (strcmp(call, "sendrate") == 0) {
        c.sendrate = real();
    } else if (strcmp(call, "rtt") == 0) {
        clock_set_rtt(&c, whole());
    } else {
        check_timed_call(&c, call, (uint64_t)real());
    }
}

static bool check_track(const char *call) {
    static track t;
    static pace p;
    static size_t limit;
    if (strcmp(call, "track") == 0) {
        track_free(&t);
        limit = whole();
        double interval = real() / 1e6;
        p = pace_of(interval, real());
        expect_near(p.least);
        expect_near(p.most);
    } else if (strcmp(call, "add") == 0) {
        uint32_t tick = whole();
        track_add(&t, tick, from_hex(word()), p, limit);
    } else if (strcmp(call, "teleport") == 0 || strcmp(call, "rest") == 0) {
        (call[0] == 't' ? track_teleport : track_rest)(&t, whole());
    } else if (strcmp(call, "sample") == 0 || strcmp(call, "play") == 0) {
        throng_time at = moment();
        track_sample s = call[0] == 's' ? track_at(&t, at, real()) : track_play(&t, at, p, real());
        REQUIRE(wire_equal(s.from, from_hex(word())) && wire_equal(s.to, from_hex(word())));
        expect_near(s.fraction);
        expect_time(s.at);
        expect_near(s.starved);
    } else {
        return false;
    }
    return true;
}

static void check_blend(void) {
    char *text = word(), error[LAYOUT_ERROR_SIZE];
    for (char *comma; (comma = strchr(text, ',')) != NULL;) {
        *comma = ' ';
    }
    layout l;
    wire_writer scratch = {0};
    packet *from = packet_new(from_hex(word()));
    throng_bytes to = from_hex(word());
    REQUIRE(layout_parse(wire_string(text), &l, error));
    throng_bytes got = blend(&l, packet_bytes(from), to, real(), &scratch);
    for (wire_reader r = wire_reader_of(got.data, got.size); r.left > 0;) {
        expect_near(wire_read_f32(&r));
    }
    free(from);
    wire_writer_free(&scratch);
}

int main(int argc, char **argv) {
    static char line[LINE_SIZE];
    FILE *file = open_shared(argc, argv, "timeline.txt");
    int lines = 0;
    while (fgets(line, sizeof line, file)) {
        const char *call = strtok(line, " \n");
        if (!call || call[0] == '#') {
            continue;
        }
        if (strcmp(call, "blend") == 0) {
            check_blend();
        } else if (!check_track(call)) {
            check_clock(call);
        }
        REQUIRE(word() == NULL);
        lines++;
    }
    (void)fclose(file);
    printf("%d calls\n", lines);
    REQUIRE(lines > 0);
    return 0;
}
