#include "net/race.h"

#define ATTEMPT_DELAY (250 * MILLISECOND)
#define RESOLUTION_DELAY (50 * MILLISECOND) /* that IPv4 waits for the answer on IPv6 */
#define STALE_AFTER SECOND                  /* of waiting for an answer, the one before it is used */

static bool is_ruled_out(const race *r, const ip_address *ip) {
    for (size_t i = 0; i < r->count; i++) {
        if (ip_equal(&r->tried[i], ip)) {
            return true;
        }
    }
    for (size_t i = 0; r->hints && i < ENDPOINT_MAX_AVOIDED; i++) {
        if (ip_is_set(ip) && ip_equal(&r->hints->avoided[i], ip)) {
            return true;
        }
    }
    return false;
}

static bool has_known(const race *r) { return r->hints && ip_is_set(&r->hints->known); }
static bool known_is_next(const race *r) { return r->count == 0 && has_known(r); }

static const ip_address *first_untried(const race *r, const host_family *f) {
    for (size_t i = 0; i < f->answer.count; i++) {
        if (!is_ruled_out(r, &f->answer.addresses[i])) {
            return &f->answer.addresses[i];
        }
    }
    return NULL;
}

static const ip_address *first_usable(const race *r, const host_family *f, uint64_t now) {
    return !has_known(r) && f->pending && now < f->asked_at + STALE_AFTER ? NULL : first_untried(r, f);
}

static const ip_address *choose(race *r, const host *h, uint64_t now) {
    if (known_is_next(r)) {
        return &r->hints->known;
    }
    const ip_address *v6 = first_usable(r, &h->families[FAMILY_V6], now), *v4 = first_usable(r, &h->families[FAMILY_V4], now);
    if (r->count > 0) {
        v6 = v6 ? v6 : first_untried(r, &h->families[FAMILY_NAT64]);
        return v4 && (!v6 || !ip_is_v4(&r->tried[r->count - 1])) ? v4 : v6;
    }
    if (v6 || !v4) {
        return v6;
    }
    r->v4_since = r->v4_since ? r->v4_since : now;
    return h->families[FAMILY_V6].pending && now < r->v4_since + RESOLUTION_DELAY ? NULL : v4;
}

const ip_address *race_next(race *r, const host *h, uint64_t now) {
    const ip_address *ip = now >= r->next_at && r->count < RACE_MAX_ATTEMPTS ? choose(r, h, now) : NULL;
    if (!ip) {
        return NULL;
    }
    r->next_at = now + ATTEMPT_DELAY;
    r->tried[r->count] = *ip;
    return &r->tried[r->count++];
}

bool race_exhausted(const race *r, const host *h) {
    bool more = known_is_next(r) || host_pending(h) || first_untried(r, &h->families[FAMILY_V6]) ||
                first_untried(r, &h->families[FAMILY_V4]) || (r->count > 0 && first_untried(r, &h->families[FAMILY_NAT64]));
    return !more || r->count == RACE_MAX_ATTEMPTS;
}

uint64_t race_deadline(const race *r, const host *h, uint64_t now) {
    if (race_exhausted(r, h)) {
        return NEVER;
    }
    return time_max(r->next_at, host_pending(h) ? now + RACE_POLL_INTERVAL : now);
}
