/* Connects to a relay's URL without blocking, racing the addresses of its host. */
#ifndef THRONG_CELL_DIALER_H
#define THRONG_CELL_DIALER_H

#include "net/race.h"
#include "net/socket.h"

typedef struct dialer {
    char path[THRONG_MAX_TEXT + 1]; /* of a Unix socket, or empty */
    host host;
    uint16_t port;

    race race;
    socket_handle sockets[RACE_MAX_ATTEMPTS];
    size_t count;
    int error; /* of the latest attempt that failed, or 0 */
} dialer;

/* The dialer must be zeroed. */
throng_result dialer_init(dialer *d, const char *url);
void dialer_free(dialer *d);

void dialer_start(dialer *d, uint64_t now);

/* With STREAM_CONNECTED, it hands over the socket. */
stream_progress dialer_step(dialer *d, uint64_t now, socket_handle *out);

/* Closes the attempts that are under way. */
void dialer_stop(dialer *d);

#endif
