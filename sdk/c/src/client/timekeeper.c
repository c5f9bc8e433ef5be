#include "client/state.h"

static void restart(timekeeper *k, uint32_t tick, uint64_t now) {
    k->newest = k->sample = tick;
    k->started = true;
    k->unheard = false;
    clock_restart(&k->clock);
    clock_hear(&k->clock, tick, now);
}

void timekeeper_hear(timekeeper *k, bool reliable, uint32_t tick, uint64_t now) {
    if (!k->started || (reliable && !k->settled && wire_tick_newer(k->newest, tick))) {
        restart(k, tick, now);
    }
    k->newest = wire_tick_newer(tick, k->newest) ? tick : k->newest;
    /* A reliable packet may have been resent, or sent between ticks. It is used only where nothing better will come. */
    if (wire_tick_newer(tick, k->sample) && (!reliable || !k->clock.pings || k->clock.interval == 0)) {
        k->sample = tick;
        k->unheard = true;
    }
}

void timekeeper_take_pong(timekeeper *k, const pong *p, uint64_t now) {
    bool tells_of_past_stall = wire_tick_newer(k->newest, p->tick) && p->age_us / 3 > p->tick_us;
    uint32_t elapsed = (uint32_t)now - p->stamp;
    if (!tells_of_past_stall && elapsed <= INT32_MAX) {
        clock_take_pong(&k->clock, p, elapsed, now);
    }
}

static void measure_path(throng_client *c) {
    const client_session *s = c->session;
    c->stay.time.clock.pings = (s->shared & PLAYER_TIME) != 0;
    if (s->current.connection) {
        clock_set_rtt(&c->stay.time.clock, s->current.connection->rtt);
    }
}

void client_start_clock(throng_client *c, uint32_t tick) {
    measure_path(c);
    restart(&c->stay.time, tick, c->now);
}

void client_keep_time(throng_client *c) {
    timekeeper *k = &c->stay.time;
    measure_path(c);
    if (k->unheard) {
        k->unheard = false;
        clock_hear(&k->clock, k->sample, c->now);
    }
    if (client_playing(c) && clock_ping_due(&k->clock, c->shown.wants_pings, c->now)) {
        wire_writer *w = outbox_reserve(c->session, false, 1 + WIRE_MAX_VAR);
        if (w) {
            records_write_ping(w, (uint32_t)client_now(c));
        }
    }
    if (c->shown.interpolate) {
        c->stay.render = clock_read(&k->clock, c->now).render;
    }
}

static uint32_t microseconds(double seconds) { return (uint32_t)lesser(seconds * 1e6 + 0.5, UINT32_MAX); }

throng_clock throng_client_clock(throng_client *c) {
    if (!c) {
        return (throng_clock){.arrival = 0};
    }
    cell_clock *k = &c->stay.time.clock;
    clock_reading r = clock_read(k, client_now(c));
    c->shown.wants_pings = true;
    return (throng_clock){r.now, r.render, r.arrival.tick + 1, microseconds(k->rtt), microseconds(k->jitter), microseconds(k->interval)};
}

uint32_t throng_client_tick(const throng_client *c) {
    if (!c) {
        return 0;
    }
    cell_clock copy = c->stay.time.clock; /* reading it slews it */
    return clock_read(&copy, client_now(c)).now.tick;
}
