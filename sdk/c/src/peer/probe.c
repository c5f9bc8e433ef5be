#include "peer/probe.h"

#define GRACE (40 * MILLISECOND) /* for a large probe to catch up with the small one */

static const uint16_t fallbacks[] = {1400, 1200, 1000, 800}; /* the least MTU is taken on trust */

enum {
    QUIET_MISSES = 3, /* after which a round has more copies, and the fallbacks */
    MAX_MISSES = 8,
    MAX_ROUNDS = 48, /* after which the server is taken to answer no probe */

    /* The steps of a round, which also number its probes. The small one adds the round. */
    STEP_FALLBACKS = 3,
    STEP_SMALL = STEP_FALLBACKS + sizeof fallbacks / sizeof *fallbacks
};

void probe_start(prober *p, size_t target, uint16_t base, uint64_t now) {
    probe_verdict verdict = target > PEER_MIN_MTU ? PROBE_SEARCHING : PROBE_PASSED;
    *p = (prober){.verdict = verdict, .target = (uint16_t)target, .passed = PEER_MIN_MTU, .base = base, .due_at = now};
}

/* The size of the padded probe of a step, or 0 if this round has none. */
static size_t size_at(const prober *p, unsigned step) {
    if (step > 0 && p->misses < QUIET_MISSES) {
        return 0;
    }
    if (step < STEP_FALLBACKS) {
        return p->target;
    }
    size_t size = fallbacks[step - STEP_FALLBACKS];
    return size > p->passed && size < p->target ? size : 0;
}

/* A size of 0 is no padding. */
static void write_probe(datagram *d, uint16_t sequence, size_t size) {
    d->size = size > 0 ? size - d->overhead - HEADER_SIZE : command_fixed_size(COMMAND_PING);
    d->timed = true;
    memset(d->commands, 0, d->size);
    store_command(d->commands, COMMAND_PING | COMMAND_ACKNOWLEDGE, CONTROL_CHANNEL, sequence);
}

void probe_fill(prober *p, datagram *d, uint64_t timeout, uint64_t now) {
    if (p->verdict != PROBE_SEARCHING || now < p->due_at) {
        return;
    }
    if (p->misses >= MAX_MISSES || p->rounds >= MAX_ROUNDS) {
        p->verdict = p->misses >= MAX_MISSES ? PROBE_FAILED : PROBE_PASSED;
        return;
    }
    while (p->step < STEP_SMALL) {
        unsigned step = p->step++;
        if (size_at(p, step) > 0) {
            write_probe(d, (uint16_t)(p->base + step), size_at(p, step));
            return;
        }
    }
    p->rounds++;
    p->step = 0;
    p->answered = false;
    p->due_at = now + timeout;
    write_probe(d, (uint16_t)(p->base + STEP_SMALL + p->rounds), 0);
}

void probe_take_ack(prober *p, uint16_t sequence, uint64_t timeout, uint64_t now) {
    uint16_t number = (uint16_t)(sequence - p->base);
    if (p->verdict != PROBE_SEARCHING) {
        return;
    }
    if (number < STEP_FALLBACKS) {
        p->verdict = PROBE_PASSED;
    } else if (number < STEP_SMALL) {
        p->passed = size_at(p, number) > 0 ? (uint16_t)size_at(p, number) : p->passed;
    } else if (number == STEP_SMALL + p->rounds && !p->answered) {
        p->answered = true;
        p->misses++;
        p->due_at = now + (p->misses < MAX_MISSES ? GRACE : timeout);
    }
}
