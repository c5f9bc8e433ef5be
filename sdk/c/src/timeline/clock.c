#include "timeline/clock.h"

#define AVERAGING 0.5 /* a sample moves the estimate by the share of this that has passed since the one before */
#define PONG_GAIN 0.25
#define SILENCE 0.4 /* after which a late sample is believed, if the relay answers no pings */
#define SLEW_RATE 0.1
#define FIRST_SLEW_RATE 0.5
#define FIRST_SLEW_FOR 1.0
#define MAX_SLEW 0.2
#define STALL_SLACK 0.05
#define PING_EVERY (250 * MILLISECOND)
#define PING_SOON (100 * MILLISECOND)

enum { LATE_SAMPLES = 3, MAX_SAMPLES = 64, STALL_TICKS = 3, FIRST_PINGS = 8 };

static double seconds(uint64_t us) { return (double)us / 1e6; }
static double between(uint64_t from, uint64_t to) { return (double)(int64_t)(to - from) / 1e6; }

static throng_time estimate(const cell_clock *c, uint64_t now) {
    return c->interval == 0 || c->stalled || !c->started ? c->heard : throng_time_add(c->heard, between(c->heard_at, now) / c->interval);
}

void clock_restart(cell_clock *c) {
    c->started = c->stalled = false;
    c->late = 0;
}

void clock_set_interval(cell_clock *c, uint32_t interval_us, uint64_t now) {
    if (interval_us > 0 && c->interval > 0) {
        c->heard = estimate(c, now);
        c->heard_at = now;
    }
    c->interval = interval_us > 0 ? seconds(interval_us) : c->interval;
}

void clock_set_rtt(cell_clock *c, uint64_t rtt) { c->rtt = c->pongs == 0 ? seconds(rtt) : c->rtt; }

/* How far behind the arriving ticks the world is drawn: one state may be lost, and the next one late. */
static double wanted_backlog(const cell_clock *c) { return 2 * clock_pace(c).least * c->interval + 3 * c->jitter; }

static double approach(double value, double target, double step) {
    return magnitude(target - value) > MAX_SLEW ? target : lesser(greater(target, value - step), value + step);
}

static void slew(cell_clock *c, uint64_t now) {
    double rate = between(c->started_at, c->slewed_at) < FIRST_SLEW_FOR ? FIRST_SLEW_RATE : SLEW_RATE;
    double step = rate * greater(between(c->slewed_at, now), 0);
    c->slewed_at = time_max(c->slewed_at, now);
    c->offset = approach(c->offset, 0, step);
    c->trip = approach(c->trip, c->rtt, step);
    c->backlog = approach(c->backlog, wanted_backlog(c), step);
}

static void start(cell_clock *c, throng_time at, uint64_t now) {
    clock_restart(c);
    c->started = true;
    c->samples = 1;
    c->heard = at;
    c->heard_at = c->sampled_at = c->started_at = c->slewed_at = now;
    c->offset = 0;
    c->trip = c->rtt;
    c->backlog = wanted_backlog(c);
}

static void sample(cell_clock *c, throng_time at, double max_gain, uint64_t now) {
    if (!c->started || c->stalled || c->interval == 0) {
        start(c, at, now);
        return;
    }
    slew(c, now);
    throng_time expected = estimate(c, now);
    double since = between(c->sampled_at, now), early = throng_time_sub(at, expected) * c->interval, limit = c->interval + 3 * c->jitter;
    c->sampled_at = now;
    c->jitter += (lesser(magnitude(early), limit) - c->jitter) / 16;
    c->late += early < -limit;
    if (early < -limit && c->late < LATE_SAMPLES && c->samples > 1 && (c->pings || since < SILENCE)) {
        return;
    }
    c->samples = magnitude(early) > limit ? 1 : c->samples + (c->samples < MAX_SAMPLES);
    c->late = 0;
    double move = early * greater(1.0 / c->samples, lesser(since / AVERAGING, max_gain));
    c->heard = throng_time_add(expected, move / c->interval);
    c->heard_at = now;
    c->offset -= move;
}

void clock_hear(cell_clock *c, uint32_t tick, uint64_t now) {
    if (!c->stalled || wire_tick_newer(tick, c->heard.tick)) {
        sample(c, end_of(tick), 1, now);
    }
}

uint64_t clock_next_ping(const cell_clock *c, bool wanted) {
    if (!c->pings || (!wanted && c->late == 0 && !c->stalled)) {
        return NEVER;
    }
    return c->pinged ? c->pinged_at + (c->late > 0 || c->pongs < FIRST_PINGS ? PING_SOON : PING_EVERY) : 0;
}

bool clock_ping_due(cell_clock *c, bool wanted, uint64_t now) {
    if (now < clock_next_ping(c, wanted)) {
        return false;
    }
    c->pinged = true;
    c->pinged_at = now;
    return true;
}

void clock_take_pong(cell_clock *c, const pong *p, uint64_t elapsed, uint64_t now) {
    slew(c, now);
    double rtt = greater(seconds(elapsed) - seconds(p->held_us), 0) + seconds(p->upstream_us), age = seconds(p->age_us);
    c->rtt = c->pongs == 0 ? rtt : c->rtt;
    c->pongs += c->pongs < FIRST_PINGS;
    /* A pong that waited for the game to poll is far too late, but none is ever early. */
    c->rtt = lesser(c->rtt + lesser(rtt - c->rtt, c->rtt / 2 + 0.02) / c->pongs, rtt + 0.1);

    clock_set_interval(c, p->tick_us, now);
    if (c->interval == 0) {
        return;
    }
    if (age > STALL_TICKS * c->interval + STALL_SLACK) {
        if (c->started) {
            c->heard = end_of(p->tick);
            c->stalled = true;
            c->late = 0;
        }
    } else if (!c->stalled || wire_tick_newer(p->tick, c->heard.tick)) {
        sample(c, throng_time_add(end_of(p->tick), age / c->interval), PONG_GAIN, now);
    }
}

clock_reading clock_read(cell_clock *c, uint64_t now) {
    slew(c, now);
    throng_time at = estimate(c, now);
    if (c->interval == 0 || !c->started || c->stalled) {
        return (clock_reading){at, at, at};
    }
    return (clock_reading){throng_time_add(at, (c->offset + c->trip / 2) / c->interval), throng_time_add(at, (c->offset + c->trip) / c->interval),
                           throng_time_add(at, (c->offset - c->backlog) / c->interval)};
}
