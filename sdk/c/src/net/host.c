#include "net/host.h"

#include "wire/times.h"

#define FRESH_FOR SECOND
#define LOOKUP_PATIENCE (5 * SECOND)

void host_set(host *h, const char *name) {
    if (strcmp(h->name, name) == 0) {
        return;
    }
    host_free(h);
    memcpy(h->name, name, strlen(name) + 1);
    ip_address ip;
    if (lookup_literal(name, &ip)) {
        h->families[ip_is_v4(&ip) ? FAMILY_V4 : FAMILY_V6].answer = (lookup_answer){.addresses = {ip}, .count = 1};
    } else {
        h->is_name = name[0] != '\0';
    }
}

void host_free(host *h) {
    for (int family = 0; family < FAMILIES; family++) {
        lookup_free(h->families[family].lookup);
    }
    memset(h, 0, sizeof *h);
}

static void translate(lookup_answer *samples, const ip_address *v4) {
    size_t count = 0;
    for (size_t i = 0; i < samples->count; i++) {
        ip_address ip;
        if (ip_through_nat64(&samples->addresses[i], v4, &ip)) {
            samples->addresses[count++] = ip;
        }
    }
    samples->count = count;
}

void host_collect(host *h, uint64_t now) {
    for (int family = 0; family < FAMILIES; family++) {
        host_family *f = &h->families[family];
        lookup_answer answer = {.failed = true, .at = f->asked_at}; /* if it is given up, and so stale at once */
        if (!f->pending || (!lookup_take(f->lookup, &answer) && now < f->asked_at + LOOKUP_PATIENCE)) {
            continue;
        }
        lookup_free(f->lookup);
        f->lookup = NULL;
        f->pending = false;
        if (family == FAMILY_NAT64) {
            translate(&answer, &h->unroutable);
        }
        if (answer.failed) {
            f->answer.failed = true;
            f->answer.at = answer.at;
        } else {
            f->answer = answer;
        }
    }
}

static bool is_stale(const host_family *f, uint64_t now) { return !f->pending && (f->answer.at == 0 || now >= f->answer.at + FRESH_FOR); }

static void ask(host_family *f, const char *name, bool v4, uint64_t now) {
    f->lookup = lookup_start(name, v4);
    f->pending = f->lookup != NULL;
    f->answer.failed = !f->pending;
    f->asked_at = now;
}

void host_refresh(host *h, uint64_t now) {
    host_collect(h, now);
    for (int family = FAMILY_V6; h->is_name && family <= FAMILY_V4; family++) {
        if (is_stale(&h->families[family], now)) {
            ask(&h->families[family], h->name, family == FAMILY_V4, now);
        }
    }
}

void host_note_unroutable(host *h, const ip_address *ip, uint64_t now) {
    host_family *f = &h->families[FAMILY_NAT64];
    if (h->name[0] != '\0' && ip_is_v4(ip) && !ip_is_loopback(ip) && is_stale(f, now)) {
        h->unroutable = *ip;
        ask(f, "ipv4only.arpa", false, now);
    }
}

bool host_pending(const host *h) {
    return h->families[FAMILY_V6].pending || h->families[FAMILY_V4].pending || h->families[FAMILY_NAT64].pending;
}

bool host_lists(const host *h, const ip_address *ip) {
    const lookup_answer *answer = &h->families[ip_is_v4(ip) ? FAMILY_V4 : FAMILY_V6].answer;
    for (size_t i = 0; h->is_name && i < answer->count; i++) {
        if (ip_equal(&answer->addresses[i], ip)) {
            return true;
        }
    }
    return false;
}

static bool lacks_addresses(const host *h) {
    return h->is_name && h->families[FAMILY_V6].answer.count == 0 && h->families[FAMILY_V4].answer.count == 0;
}

bool host_unknown(const host *h) {
    return lacks_addresses(h) && !host_pending(h) && !h->families[FAMILY_V6].answer.failed && !h->families[FAMILY_V4].answer.failed;
}

const char *host_fault(const host *h) {
    if (!lacks_addresses(h)) {
        return NULL;
    }
    return host_unknown(h) ? "the host name has no address" : "the host name could not be looked up";
}
