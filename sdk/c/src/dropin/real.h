/* libenet's own versions of the functions that the drop-in replaces. */
#ifndef THRONG_DROPIN_REAL_H
#define THRONG_DROPIN_REAL_H

#include <enet/enet.h>

#define REPLACED_FUNCTIONS(X) \
    X(host_create) \
    X(host_destroy) \
    X(host_connect) \
    X(host_service) \
    X(host_check_events) \
    X(host_flush) \
    X(host_broadcast) \
    X(peer_send) \
    X(peer_receive) \
    X(peer_ping) \
    X(peer_throttle_configure) \
    X(peer_reset) \
    X(peer_disconnect) \
    X(peer_disconnect_now) \
    X(peer_disconnect_later) \
    X(socket_get_address) \
    X(socket_set_option) \
    X(socket_send)

#define REAL_FIELD(name) __typeof__(enet_##name) *(name);

typedef struct real_functions {
    REPLACED_FUNCTIONS(REAL_FIELD)
} real_functions;

const real_functions *real(void);

/* A line on standard error: a libenet server has no other way to hear from us. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
