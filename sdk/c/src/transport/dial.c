/* The calls that put a client on the real network. */
#include "client/state.h"
#include "peer/command.h"
#include "seal/tunnel.h"
#include "transport/udp.h"

throng_result throng_client_new(const throng_client_options *options, throng_client **client) {
    if (!client) {
        return THRONG_ERR_INVALID;
    }
    *client = NULL;
    transport *t;
    throng_result result = udp_new(&t);
    return result == THRONG_OK ? client_new(t, options, client) : result;
}

static bool may_set(const throng_client *c) { return c && !c->session->started; }

throng_result throng_client_set_relay_key(throng_client *c, const char *key) {
    if (!may_set(c)) {
        return THRONG_ERR_INVALID;
    }
    destination *relay = &c->relay;
    /* A game that overlooks the failure must not play in clear. */
    relay->sealed = true;
    c->lacks_key = !key || !tunnel_parse_key(key, relay->key);
    return c->lacks_key ? THRONG_ERR_KEY : THRONG_OK;
}

throng_result throng_client_set_mtu(throng_client *c, uint32_t mtu) {
    if (!may_set(c) || mtu < PEER_MIN_MTU || mtu > PEER_MAX_MTU) {
        return THRONG_ERR_INVALID;
    }
    udp_set_mtu(c->transport, mtu);
    return THRONG_OK;
}

throng_result throng_client_set_socket(throng_client *c, const throng_socket *socket) {
    if (!may_set(c) || !socket || !socket->send || !socket->receive) {
        return THRONG_ERR_INVALID;
    }
    udp_set_socket(c->transport, socket);
    return THRONG_OK;
}

throng_result throng_client_dial(const char *address, const throng_client_options *options, throng_client **client) {
    throng_result result = throng_client_new(options, client);
    if (result != THRONG_OK) {
        return result;
    }
    result = throng_client_connect(*client, address);
    if (result != THRONG_OK) {
        throng_client_close(*client);
        *client = NULL;
    }
    return result;
}
