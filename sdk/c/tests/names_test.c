/* Names and addresses. The resolver is this file's own, players send into a function, and cells dial loopback. */
#include <pthread.h>

#include "client_offline.h"
#include "net/platform.h"
#include "net/race.h"
#include "net/socket.h"
#include "throng/cell.h"
#include "wire/system.h"

/* While the test holds it, the resolver hangs. */
static pthread_mutex_t resolver = PTHREAD_MUTEX_INITIALIZER;
static const char *answers[FAMILIES]; /* for "relay.test", and for "ipv4only.arpa" */

static void set_answers(const char *v6, const char *v4, const char *nat64) {
    pthread_mutex_lock(&resolver);
    memcpy((void *)answers, (const char *[]){v6, v4, nat64}, sizeof answers);
    pthread_mutex_unlock(&resolver);
}

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **out) {
    bool v4 = hints->ai_family == AF_INET;
    (void)service;
    pthread_mutex_lock(&resolver);
    const char *text = answers[strcmp(name, "ipv4only.arpa") == 0 ? FAMILY_NAT64 : v4 ? FAMILY_V4 : FAMILY_V6];
    pthread_mutex_unlock(&resolver);
    if (!text) {
        return EAI_NONAME;
    }
    *out = calloc(1, sizeof **out + sizeof(system_address));
    system_address *address = (system_address *)(*out + 1);
    address->any.sa_family = (sa_family_t)hints->ai_family;
    REQUIRE(inet_pton(hints->ai_family, text, v4 ? (void *)&address->v4.sin_addr : (void *)&address->v6.sin6_addr) == 1);
    (*out)->ai_addr = &address->any;
    (*out)->ai_addrlen = v4 ? sizeof address->v4 : sizeof address->v6;
    return 0;
}

void freeaddrinfo(struct addrinfo *found) { free(found); }

static ip_address ip(const char *text) {
    ip_address out;
    REQUIRE(lookup_literal(text, &out));
    return out;
}

static bool is(const ip_address *got, const char *text) {
    ip_address want = ip(text);
    return got && ip_equal(got, &want);
}

static void the_families_take_turns(void) {
    host h = {.families = {{.answer = {{ip("::a"), ip("::b")}, 2, false, 0}}, {.answer = {{ip("127.0.0.2"), ip("127.0.0.3")}, 2, false, 0}}}};
    race r = {.count = 0};
    REQUIRE(is(race_next(&r, &h, SECOND), "::a") && race_deadline(&r, &h, SECOND) == 1250 * MILLISECOND);
    REQUIRE(!race_next(&r, &h, 1249 * MILLISECOND) && is(race_next(&r, &h, 1250 * MILLISECOND), "127.0.0.2"));
    race_failed(&r);
    REQUIRE(is(race_next(&r, &h, 1251 * MILLISECOND), "::b") && !race_exhausted(&r, &h));
    REQUIRE(is(race_next(&r, &h, 2 * SECOND), "127.0.0.3") && race_exhausted(&r, &h));

    endpoint hints = {.known = ip("127.0.0.3"), .avoided = {ip("::a")}};
    r = (race){.hints = &hints};
    REQUIRE(is(race_next(&r, &h, SECOND), "127.0.0.3") && is(race_next(&r, &h, 2 * SECOND), "::b"));
    REQUIRE(is(race_next(&r, &h, 3 * SECOND), "127.0.0.2") && race_exhausted(&r, &h));
}

static void ipv4_waits_a_little_for_ipv6(void) {
    host h = {.families = {{.pending = true, .asked_at = SECOND}, {.answer = {{ip("127.0.0.2")}, 1, false, 0}}}};
    race r = {.count = 0};
    REQUIRE(!race_next(&r, &h, SECOND) && !race_next(&r, &h, 1049 * MILLISECOND));
    REQUIRE(is(race_next(&r, &h, 1050 * MILLISECOND), "127.0.0.2") && !race_exhausted(&r, &h));
    h.families[FAMILY_V6] = (host_family){.answer = {{ip("::a")}, 1, false, 0}};
    REQUIRE(is(race_next(&r, &h, 2 * SECOND), "::a"));
}

/* The examples of RFC 6052, for 192.0.2.33. */
static void nat64_prefixes_of_every_length_are_found(void) {
    static const char *const pairs[][2] = {
        {"2001:db8:c000:aa::", "2001:db8:c000:221::"},
        {"2001:db8:1c0:0:aa::", "2001:db8:1c0:2:21::"},
        {"2001:db8:122:c000:0:ab00::", "2001:db8:122:c000:2:2100::"},
        {"2001:db8:122:3c0:0:aa::", "2001:db8:122:3c0:0:221::"},
        {"2001:db8:122:344:c0:0:aa00::", "2001:db8:122:344:c0:2:2100::"},
        {"2001:db8:122:344::192.0.0.170", "2001:db8:122:344::192.0.2.33"},
    };
    ip_address v4 = ip("192.0.2.33"), other = ip("2001:db8::1"), out;
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        ip_address sample = ip(pairs[i][0]);
        REQUIRE(ip_through_nat64(&sample, &v4, &out) && is(&out, pairs[i][1]));
    }
    REQUIRE(!ip_through_nat64(&other, &v4, &out));
}

/* A network with IPv6 alone, which swallows what is sent. */
static bool send_on_ipv6(void *latest, const throng_address *to, const uint8_t *data, size_t size) {
    ip_address address = {{0}, 0};
    memcpy(address.bytes, to->ip, sizeof to->ip);
    REQUIRE(to->port == 4001 && data && size > 0);
    if (!ip_is_v4(&address)) {
        *(ip_address *)latest = address;
    }
    return !ip_is_v4(&address);
}

static size_t receive_nothing(void *context, throng_address *from, uint8_t *into, size_t room) {
    REQUIRE(context && from && into && room > 0);
    return 0;
}

static throng_client *dial(const char *address, ip_address *latest) {
    throng_client *c;
    REQUIRE(throng_client_new(&(throng_client_options){.timeout_ms = 60000}, &c) == THRONG_OK);
    REQUIRE(throng_client_set_socket(c, &(throng_socket){latest, send_on_ipv6, receive_nothing}) == THRONG_OK);
    REQUIRE(throng_client_connect(c, address) == THRONG_OK);
    return c;
}

/* The client's time-out bounds it. */
static void poll_until_sent_to(throng_client *c, const ip_address *latest, const char *address) {
    for (throng_client_event event; !is(latest, address); throng_client_wait(c, 100)) {
        REQUIRE(!throng_client_poll(c, &event));
    }
}

static void a_player_never_waits_for_the_resolver_and_asks_again(void) {
    ip_address latest = {{0}, 0};
    throng_client_event event;
    set_answers("2001:db8::1", "127.0.0.1", NULL);
    pthread_mutex_lock(&resolver);
    throng_client_close(dial("relay.test:4001", &latest));
    throng_client *c = dial("relay.test:4001", &latest);
    REQUIRE(!throng_client_poll(c, &event) && !ip_is_set(&latest));
    pthread_mutex_unlock(&resolver);
    poll_until_sent_to(c, &latest, "2001:db8::1");
    set_answers("2001:db8::2", NULL, NULL);
    poll_until_sent_to(c, &latest, "2001:db8::2");
    throng_client_close(c);
}

static void a_look_up_is_given_up_after_five_seconds(void) {
    host h = {.is_name = false};
    host_set(&h, "relay.test");
    pthread_mutex_lock(&resolver);
    host_refresh(&h, SECOND);
    host_collect(&h, 6 * SECOND - 1);
    REQUIRE(host_pending(&h));
    host_collect(&h, 6 * SECOND);
    REQUIRE(!host_pending(&h) && strcmp(host_fault(&h), "the host name could not be looked up") == 0);
    host_refresh(&h, 6 * SECOND);
    REQUIRE(host_pending(&h));
    host_free(&h);
    pthread_mutex_unlock(&resolver);
}

static void a_player_reaches_an_ipv4_address_through_nat64(void) {
    ip_address latest = {{0}, 0};
    set_answers(NULL, NULL, "64:ff9b::192.0.0.170");
    throng_client *c = dial("192.0.2.33:4001", &latest);
    poll_until_sent_to(c, &latest, "64:ff9b::192.0.2.33");
    throng_client_close(c);
}

static void a_player_is_told_of_a_name_with_no_address(void) {
    ip_address latest = {{0}, 0};
    throng_client_event event;
    set_answers(NULL, NULL, NULL);
    throng_client *c = dial("relay.test:4001", &latest);
    while (!throng_client_poll(c, &event)) {
        throng_client_wait(c, 100);
    }
    REQUIRE(event.kind == THRONG_CLIENT_CLOSED && event.reason == THRONG_REASON_UNREACHABLE);
    REQUIRE(wire_equal(wire_bytes(event.data, event.size), wire_string("the host name has no address")));
    throng_client_close(c);
}

/* The name gains an IPv6 address that refuses, and an IPv4 one that listens. */
static void a_cell_follows_its_name(void) {
    system_address address = {.v4 = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), link = -1;
    REQUIRE(bind(listener, &address.any, sizeof address.v4) == 0 && listen(listener, 1) == 0);
    REQUIRE(getsockname(listener, &address.any, &(socklen_t){sizeof address}) == 0);
    char url[64];
    (void)snprintf(url, sizeof url, "tcp://relay.test:%d", ntohs(address.v4.sin_port));

    throng_cell *cell;
    throng_cell_event event;
    set_answers(NULL, NULL, NULL);
    REQUIRE(throng_cell_dial(url, NULL, &cell) == THRONG_OK);
    while (!throng_cell_poll(cell, &event)) {
        throng_cell_wait(cell, 100);
    }
    REQUIRE(event.reason == THRONG_REASON_UNREACHABLE && strcmp(event.text, "the host name has no address") == 0);
    set_answers("::1", "127.0.0.1", NULL);
    for (uint64_t deadline = system_now_us() + 60 * SECOND; link < 0; link = accept(listener, NULL, NULL)) {
        REQUIRE(!throng_cell_poll(cell, &event) && system_now_us() < deadline);
        throng_cell_wait(cell, 10);
    }
    throng_cell_close(cell);
    close(link);
    close(listener);
}

int main(void) {
    the_families_take_turns();
    ipv4_waits_a_little_for_ipv6();
    nat64_prefixes_of_every_length_are_found();
    a_player_never_waits_for_the_resolver_and_asks_again();
    a_look_up_is_given_up_after_five_seconds();
    a_player_reaches_an_ipv4_address_through_nat64();
    a_player_is_told_of_a_name_with_no_address();
    a_cell_follows_its_name();
    return 0;
}
