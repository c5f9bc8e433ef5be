/* Stream sockets that never block and never raise SIGPIPE. */
#ifndef THRONG_CELL_STREAM_H
#define THRONG_CELL_STREAM_H

#include <sys/socket.h>

#include "throng/common.h"

#define STREAM_MAX_ADDRESSES 8

/* A URL's addresses, which are dialled in turn. */
typedef struct stream_target {
    struct sockaddr_storage addresses[STREAM_MAX_ADDRESSES];
    socklen_t sizes[STREAM_MAX_ADDRESSES];
    size_t count;
} stream_target;

throng_result stream_resolve(const char *url, stream_target *target);

/* Starts to connect, and returns the socket, or -1 with errno set. */
int stream_dial(const stream_target *target, size_t index);

/* Both return the count of bytes, which is 0 if the socket is not ready. They return -1 once the
 * stream is over, with errno set, or 0 at an orderly end. */
ptrdiff_t stream_read(int fd, uint8_t *into, size_t room);
ptrdiff_t stream_write(int fd, const uint8_t *data, size_t size);

#endif
