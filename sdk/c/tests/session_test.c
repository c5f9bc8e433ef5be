/* Joins, redirects, resumes and portals, with the relay's packets and the time scripted. */
#include "client_offline.h"

#define TICKET 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16
#define WELCOME PACKET_STREAM, 10, RECORD_WELCOME, 7, 0, 100, 0

enum { HELLO_CAPABILITIES = 6, HELLO_PURPOSE = 7 }; /* offsets */

static const ip_address here = {.bytes = {[15] = 1}}, there = {.bytes = {[15] = 2}};

static void pass(throng_client *c, uint64_t time) { script_of(c)->now += time; }

static void give(scripted_connection *c, throng_bytes bytes) {
    REQUIRE(!c->closed && packets_push_copy(&c->shown.packets, bytes));
    c->shown.heard = true;
}

/* The kinds of the events of one round. Returns the last. */
static throng_client_event expect_events(throng_client *c, throng_bytes kinds) {
    throng_client_event event = {0}, none;
    for (size_t i = 0; i < kinds.size; i++) {
        REQUIRE(throng_client_poll(c, &event) && event.kind == kinds.data[i]);
    }
    REQUIRE(!throng_client_poll(c, &none));
    return event;
}

static void expect_quiet(throng_client *c) { expect_events(c, wire_bytes(NULL, 0)); }

static void expect_closed(throng_client *c, throng_reason reason) {
    REQUIRE(expect_events(c, BYTES(THRONG_CLIENT_CLOSED)).reason == (uint32_t)reason);
    throng_client_close(c);
}

static void expect_sent(scripted_connection *c, throng_bytes bytes) {
    packet *p = packets_pop(&c->sent);
    REQUIRE(p && wire_equal(packet_bytes(p), bytes));
    free(p);
}

/* Opens the latest connection, which must bring a Hello of this purpose. */
static scripted_connection *answer(throng_client *c, hello_purpose purpose, ip_address from) {
    scripted_connection *latest = script_of(c)->latest;
    latest->shown.state = CONNECTION_OPEN;
    latest->shown.remote = from;
    expect_quiet(c);
    packet *hello = packets_pop(&latest->sent);
    REQUIRE(hello && hello->data[0] == PACKET_HELLO && hello->data[HELLO_PURPOSE] == purpose);
    REQUIRE(((hello->data[HELLO_CAPABILITIES] & PLAYER_NO_REDIRECT) != 0) == c->no_redirect);
    free(hello);
    return latest;
}

static void refuse(scripted_connection *c, throng_reason reason) {
    c->shown.state = CONNECTION_CLOSED;
    c->shown.code = WIRE_REASON_CODE | reason;
}

static throng_client *dialled(const throng_client_options *options, bool sealed) {
    throng_client *c = scripted_client(options);
    c->relay.sealed = sealed;
    REQUIRE(throng_client_connect(c, "relay.test:4001") == THRONG_OK);
    return c;
}

static scripted_connection *join(throng_client *c) {
    scripted_connection *first = answer(c, PURPOSE_JOIN, here);
    give(first, BYTES(PACKET_ATTACHED, 1, 0, 0, 0));
    give(first, BYTES(WELCOME));
    expect_events(c, BYTES(THRONG_CLIENT_JOINED));
    expect_sent(first, BYTES(PACKET_STREAM, REQUEST_READY));
    return first;
}

static void a_redirect_moves_to_the_address_in_use(void) {
    throng_client *c = dialled(NULL, false);
    scripted_connection *first = join(c);
    give(first, BYTES(PACKET_STREAM, 10, RECORD_REDIRECT, 0, 99, TICKET));
    expect_quiet(c);
    scripted_connection *own = answer(c, PURPOSE_REDIRECT, here);
    REQUIRE(own->to.at.port == 99 && own->to.at.host[0] == '\0' && ip_equal(&own->to.at.known, &here));
    give(own, BYTES(PACKET_ATTACHED, 1, 0, 2, 1));
    expect_quiet(c);
    REQUIRE(throng_client_on_own_port(c) && first->closed && !first->hung_up && !own->sent.first);
    throng_client_close(c);

    c = dialled(&(throng_client_options){.no_redirect = 1}, false);
    first = join(c);
    give(first, BYTES(PACKET_STREAM, 10, RECORD_REDIRECT, 0, 99, TICKET));
    expect_quiet(c);
    REQUIRE(script_of(c)->latest == first);
    throng_client_close(c);
}

static void a_resume_repeats_and_skips_by_the_counts(void) {
    throng_client *c = dialled(NULL, false);
    scripted_connection *first = join(c);
    REQUIRE(throng_client_resync(c) == THRONG_OK);
    throng_client_wait(c, 5000);
    REQUIRE(script_of(c)->waited_until == script_of(c)->now + SECOND);
    pass(c, SECOND);
    expect_quiet(c);
    scripted_connection *second = answer(c, PURPOSE_RESUME, there);
    REQUIRE(strcmp(second->to.at.host, "relay.test") == 0 && ip_equal(&second->to.at.known, &here) && !first->closed);
    give(second, BYTES(PACKET_ATTACHED, 1, 0, 0, 1));
    give(second, BYTES(WELCOME));
    give(second, BYTES(PACKET_STREAM, 11, RECORD_QUEUED, 3));
    expect_events(c, BYTES(THRONG_CLIENT_QUEUED));
    expect_sent(second, BYTES(PACKET_STREAM, REQUEST_RESYNC));
    pass(c, 10 * SECOND);
    expect_closed(c, THRONG_REASON_TIMEOUT);
}

static void another_relay_of_the_name_does_not_end_the_session(void) {
    throng_client *c = dialled(NULL, false);
    join(c);
    pass(c, SECOND);
    expect_quiet(c);
    scripted_connection *other = answer(c, PURPOSE_RESUME, there);
    other->shown.has_siblings = true;
    refuse(other, THRONG_REASON_SESSION_UNKNOWN);
    pass(c, SECOND);
    expect_quiet(c);
    scripted_connection *home = answer(c, PURPOSE_RESUME, here);
    REQUIRE(ip_equal(&home->to.at.avoided[0], &there));
    refuse(home, THRONG_REASON_SESSION_UNKNOWN);
    expect_closed(c, THRONG_REASON_SESSION_UNKNOWN);
}

static void a_portal_takes_over_once_it_is_welcomed(void) {
    throng_client *c = dialled(NULL, true);
    scripted_connection *first = join(c);
    give(first, BYTES(PACKET_STREAM, 10, RECORD_SEALED_PORTAL, 3, ':', ':', '2', 99, TICKET, 32, TICKET, TICKET));
    expect_quiet(c);
    scripted_connection *abroad = answer(c, PURPOSE_PORTAL, there);
    REQUIRE(strcmp(abroad->to.at.host, "::2") == 0 && !ip_is_set(&abroad->to.at.known) && abroad->to.sealed && abroad->to.key[31] == 16);
    give(abroad, BYTES(PACKET_ATTACHED, 1, 0, 0, 0));
    give(abroad, BYTES(WELCOME));
    expect_quiet(c);
    give(first, BYTES(PACKET_STREAM, 10, RECORD_CLOSE, THRONG_REASON_TRANSFERRED, 0));
    expect_events(c, BYTES(THRONG_CLIENT_RESET, THRONG_CLIENT_TRANSFERRED, THRONG_CLIENT_JOINED));
    give(abroad, BYTES(PACKET_STREAM, 10, RECORD_PORTAL, 0, 99, TICKET)); /* which would lead into the clear */
    expect_closed(c, THRONG_REASON_PROTOCOL_ERROR);
}

static void a_refusal_counts_only_when_the_attempt_runs_out(void) {
    throng_client *c = dialled(NULL, true);
    script_of(c)->latest->shown.refusal = THRONG_REASON_WRONG_KEY;
    pass(c, 3 * SECOND - 1);
    expect_quiet(c);
    pass(c, 1);
    expect_closed(c, THRONG_REASON_WRONG_KEY);
}

static void leaving_tells_whether_all_arrived(void) {
    for (int delivered = 0; delivered <= 1; delivered++) {
        throng_client *c = dialled(NULL, false);
        scripted_connection *first = join(c);
        throng_client_leave(c);
        expect_quiet(c);
        REQUIRE(first->shown.state == CONNECTION_LEAVING);
        first->shown.state = delivered ? CONNECTION_DELIVERED : CONNECTION_LEAVING;
        pass(c, 3 * SECOND);
        expect_closed(c, delivered ? THRONG_REASON_LEFT : THRONG_REASON_TIMEOUT);
    }
}

static void a_lost_session_is_redialled_with_a_fresh_token_for_a_while(void) {
    throng_client *c = scripted_client(&(throng_client_options){.token = "old", .data = "d", .data_size = 1});
    REQUIRE(throng_client_set_redial(c, 20000) == THRONG_OK && throng_client_connect(c, "relay.test:4001") == THRONG_OK);
    REQUIRE(throng_client_redial(c, "early") == THRONG_ERR_INVALID);
    scripted_connection *first = join(c);
    refuse(first, THRONG_REASON_DRAINING);
    REQUIRE(expect_events(c, BYTES(THRONG_CLIENT_RESET, THRONG_CLIENT_REDIAL)).reason == THRONG_REASON_DRAINING);
    pass(c, SECOND);
    expect_quiet(c);
    REQUIRE(script_of(c)->latest == first && throng_client_redial(c, "new") == THRONG_OK);
    expect_quiet(c);
    REQUIRE(wire_equal(wire_bytes(c->session->token.data, c->session->token.size), wire_string("new")) && c->session->data.size == 1);
    refuse(join(c), THRONG_REASON_NO_CELL);
    expect_events(c, BYTES(THRONG_CLIENT_RESET, THRONG_CLIENT_REDIAL));

    REQUIRE(throng_client_redial(c, "newer") == THRONG_OK);
    pass(c, SECOND);
    expect_quiet(c);
    refuse(answer(c, PURPOSE_JOIN, here), THRONG_REASON_FULL);
    expect_events(c, BYTES(THRONG_CLIENT_REDIAL));
    pass(c, 19 * SECOND);
    expect_closed(c, THRONG_REASON_FULL);
}

static void the_clock_pings_once_it_is_read(void) {
    throng_client *c = dialled(NULL, false);
    scripted_connection *first = join(c);
    c->session->shared = PLAYER_TIME;
    expect_quiet(c);
    REQUIRE(!first->sent.first && throng_client_clock(c).now.tick == 10);
    expect_quiet(c);
    expect_sent(first, BYTES(PACKET_LOOSE, REQUEST_PING, 0x80, 0xad, 0xe2, 4)); /* at 10 s */
    pass(c, 200);
    give(first, BYTES(PACKET_PONG, 20, 0, 0x80, 0xad, 0xe2, 4, 80, 0, 100, 0));
    expect_quiet(c);
    REQUIRE(throng_client_clock(c).rtt_us == 120 && throng_client_clock(c).interval_us == 100);
    throng_client_close(c);
}

static void add_command(void *context, uint8_t *state, size_t size, throng_bytes command) {
    REQUIRE(!context && size == 1);
    state[0] += command.data[0];
}

static void commands_repeat_until_received_and_replay_until_applied(void) {
    throng_client *c = dialled(NULL, false);
    scripted_connection *first = join(c);
    throng_bytes state;
    REQUIRE(throng_client_command(c, "\1", 1) == THRONG_ERR_UNSUPPORTED);
    c->session->shared = PLAYER_INPUTS;
    REQUIRE(throng_client_command(c, "\1", 1) == THRONG_ERR_NOT_CONNECTED);
    give(first, BYTES(PACKET_STREAM, 10, RECORD_SPAWN, 5, 9, 2, 1, 7, 0, RECORD_ENTER, 5, 7, 1, 0, RECORD_CONTROL, 1, 9));
    REQUIRE(expect_events(c, BYTES(THRONG_CLIENT_SPAWN, THRONG_CLIENT_ENTER, THRONG_CLIENT_CONTROL)).object == 9);
    REQUIRE(throng_client_command(c, "\1", 1) == THRONG_OK && throng_client_command(c, "\2", 1) == THRONG_OK);
    REQUIRE(throng_client_input_unreliable(c, "a", NULL, 0) == THRONG_OK);
    throng_client_flush(c);
    expect_sent(first, BYTES(PACKET_STREAM, REQUEST_NAME, 0, 1, 'a'));
    expect_sent(first, BYTES(COMMANDS_PACKET_KIND, 1, 1, 10, 0, 1, 1, 10, 0, 1, 2));
    expect_sent(first, BYTES(PACKET_INPUTS, 1, 2, REQUEST_INPUT, 0, 10, 0));

    give(first, BYTES(PACKET_APPLIED, 12, 1, 1, 1, 0, 9, 5, 40));
    give(first, BYTES(PACKET_APPLIED, 11, 1, 0, 0, 0, 9, 5, 0)); /* overtaken */
    REQUIRE(expect_events(c, BYTES(THRONG_CLIENT_APPLIED)).index == 5 && throng_client_applied(c) == 1);
    REQUIRE(throng_client_predict(c, add_command, NULL, &state) && state.data[0] == 42);
    pass(c, MILLISECOND);
    expect_quiet(c);
    expect_sent(first, BYTES(COMMANDS_PACKET_KIND, 1, 2, 10, 0, 1, 2));
    give(first, BYTES(PACKET_APPLIED, 13, 1, 3, 3, 0, 9, 5, 40)); /* of one that was never made */
    expect_closed(c, THRONG_REASON_PROTOCOL_ERROR);
}

static void an_absence_is_silent_and_has_a_limit(void) {
    throng_client *c = dialled(NULL, false);
    scripted_connection *first = join(c);
    c->session->shared = PLAYER_AWAY;
    REQUIRE(throng_client_away(c) == THRONG_ERR_INVALID);
    give(first, BYTES(PACKET_STREAM, 10, RECORD_AWAY, 0xe0, 0xd4, 3));
    expect_quiet(c);
    REQUIRE(throng_client_away_allowed(c) == 60000 && throng_client_away(c) == THRONG_OK);
    expect_sent(first, BYTES(PACKET_STREAM, REQUEST_AWAY, 1));
    pass(c, 69 * SECOND);
    expect_quiet(c);
    REQUIRE(first->closed && !first->hung_up && script_of(c)->latest == first);

    throng_client_back(c);
    expect_quiet(c);
    scripted_connection *second = answer(c, PURPOSE_RESUME, here);
    give(second, BYTES(PACKET_ATTACHED, 1, PLAYER_AWAY, 2, 2));
    expect_quiet(c);
    expect_sent(second, BYTES(PACKET_STREAM, REQUEST_AWAY, 0));
    pass(c, 70 * SECOND);
    expect_closed(c, THRONG_REASON_AWAY);
}

int main(void) {
    commands_repeat_until_received_and_replay_until_applied();
    an_absence_is_silent_and_has_a_limit();
    a_lost_session_is_redialled_with_a_fresh_token_for_a_while();
    the_clock_pings_once_it_is_read();
    a_redirect_moves_to_the_address_in_use();
    a_resume_repeats_and_skips_by_the_counts();
    another_relay_of_the_name_does_not_end_the_session();
    a_portal_takes_over_once_it_is_welcomed();
    a_refusal_counts_only_when_the_attempt_runs_out();
    leaving_tells_whether_all_arrived();
    return 0;
}
