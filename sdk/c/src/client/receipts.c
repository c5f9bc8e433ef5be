#include "client/receipts.h"

/* A confirmation rides on an input if it can, because a datagram costs the relay about as much as 25 states. */
enum { MAX_WAIT_US = 200000, MAX_TICKS = 8, MAX_PACKETS = 16 };

void receipts_add(receipts *r, uint32_t sequence, uint32_t tick, uint64_t now) {
    uint32_t ahead = sequence - r->newest, behind = r->newest - sequence;
    if (!r->started || wire_tick_newer(sequence, r->newest)) {
        r->missing = r->started && ahead <= 32 ? ~((~r->missing << 1 | 1) << (ahead - 1)) : UINT32_MAX;
        r->newest = sequence;
        r->started = true;
    } else if (behind >= 1 && behind <= 32) {
        r->missing &= ~(UINT32_C(1) << (behind - 1));
    }
    if (r->waiting == 0) {
        r->first_at = now;
        r->first_tick = tick;
    }
    r->waiting++;
    r->last_tick = tick;
}

bool receipts_full(const receipts *r) { return r->waiting >= MAX_PACKETS; }

bool receipts_overdue(const receipts *r, uint64_t now) {
    return r->waiting > 0 && (now - r->first_at >= MAX_WAIT_US || wire_tick_newer(r->last_tick, r->first_tick + MAX_TICKS - 1));
}

uint64_t receipts_deadline(const receipts *r) { return r->waiting > 0 ? r->first_at + MAX_WAIT_US : NEVER; }
