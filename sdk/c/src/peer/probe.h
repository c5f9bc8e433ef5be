/* Finds out whether a path silently drops large datagrams. A probe is a PING, alone in a datagram that zeros pad to
 * the size on trial. Each round ends with one that is not padded, and counts against the size only if that one is
 * answered, so an outage proves nothing. A size fails after 18 of its probes are lost in such rounds. */
#ifndef THRONG_PEER_PROBE_H
#define THRONG_PEER_PROBE_H

#include "peer/command.h"

typedef enum probe_verdict { PROBE_IDLE, PROBE_SEARCHING, PROBE_PASSED, PROBE_FAILED } probe_verdict;

typedef struct prober {
    probe_verdict verdict;
    uint16_t target, passed; /* the size on trial, and the largest below it that has arrived */
    uint16_t base;           /* of the probes' sequence numbers */
    uint8_t rounds, misses, step;
    bool answered; /* the latest round's small probe */
    uint64_t due_at;
} prober;

/* `base` must be far from the sequence numbers of other control commands. */
void probe_start(prober *p, size_t target, uint16_t base, uint64_t now);

/* Fills an empty datagram with a probe, if one is due. */
void probe_fill(prober *p, datagram *d, uint64_t timeout, uint64_t now);

void probe_take_ack(prober *p, uint16_t sequence, uint64_t timeout, uint64_t now);

#endif
