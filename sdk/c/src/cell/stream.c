#include "cell/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#ifndef MSG_NOSIGNAL
#define MSG_NOSIGNAL 0 /* SO_NOSIGPIPE stands in */
#endif
#ifndef SOCK_CLOEXEC
#define SOCK_CLOEXEC 0
#endif

#define DEAD_HOST_SECONDS 10
#define UNIX_BUFFER (4 << 20) /* TCP sizes its own */

static throng_result resolve_unix(const char *path, stream_target *target) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t size = strlen(path);
    if (size == 0 || size >= sizeof address.sun_path) {
        return THRONG_ERR_ADDRESS;
    }
    memcpy(address.sun_path, path, size + 1);
    memcpy(&target->addresses[0], &address, sizeof address);
    target->sizes[0] = sizeof address;
    target->count = 1;
    return THRONG_OK;
}

static bool is_port(const char *text) {
    size_t digits = strspn(text, "0123456789");
    long port = digits <= 5 && text[digits] == '\0' ? strtol(text, NULL, 10) : 0;
    return port >= 1 && port <= 65535;
}

static throng_result resolve_tcp(const char *host_port, stream_target *target) {
    const char *colon = strrchr(host_port, ':');
    if (!colon || !is_port(colon + 1)) {
        return THRONG_ERR_ADDRESS;
    }
    char host[256] = "";
    size_t size = (size_t)(colon - host_port);
    bool bracketed = size >= 2 && host_port[0] == '[' && colon[-1] == ']';
    if (size >= sizeof host || (!bracketed && strchr(host_port, ':') != colon)) {
        return THRONG_ERR_ADDRESS;
    }
    memcpy(host, host_port + bracketed, bracketed ? size - 2 : size);

    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *found = NULL;
    if (getaddrinfo(host[0] ? host : NULL, colon + 1, &hints, &found) != 0) {
        return THRONG_ERR_ADDRESS;
    }
    for (struct addrinfo *a = found; a && target->count < STREAM_MAX_ADDRESSES; a = a->ai_next) {
        memcpy(&target->addresses[target->count], a->ai_addr, a->ai_addrlen);
        target->sizes[target->count++] = a->ai_addrlen;
    }
    freeaddrinfo(found);
    return THRONG_OK;
}

throng_result stream_resolve(const char *url, stream_target *target) {
    target->count = 0;
    if (strncmp(url, "tcp://", 6) == 0) {
        return resolve_tcp(url + 6, target);
    }
    return strncmp(url, "unix://", 7) == 0 ? resolve_unix(url + 7, target) : THRONG_ERR_ADDRESS;
}

/* The link works without any of its options. */
static void set_option(int fd, int level, int name, int value) {
    (void)setsockopt(fd, level, name, &value, sizeof value);
}

static bool is_loopback(const struct sockaddr_storage *address) {
    if (address->ss_family == AF_INET) {
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == 127;
    }
    return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

static void tune_tcp(int fd, bool loopback) {
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    if (loopback) {
        return; /* where no host can vanish */
    }
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
#ifdef __linux__
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, DEAD_HOST_SECONDS / 2);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, 1);
    set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, DEAD_HOST_SECONDS * 1000);
#endif
}

int stream_dial(const stream_target *target, size_t index) {
    const struct sockaddr_storage *address = &target->addresses[index];
    int fd = socket(address->ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return -1;
    }
#ifdef SO_NOSIGPIPE
    set_option(fd, SOL_SOCKET, SO_NOSIGPIPE, 1);
#endif
    if (address->ss_family == AF_UNIX) {
        set_option(fd, SOL_SOCKET, SO_SNDBUF, UNIX_BUFFER);
    } else {
        tune_tcp(fd, is_loopback(address));
    }
    if (fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 && fcntl(fd, F_SETFL, O_NONBLOCK) == 0 &&
        (connect(fd, (const struct sockaddr *)address, target->sizes[index]) == 0 || errno == EINPROGRESS)) {
        return fd;
    }
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

/* Some systems say ENOTCONN of a socket that is still connecting. */
static ptrdiff_t count_or_end(ptrdiff_t count) {
    bool later = count < 0 && (errno == EAGAIN || errno == EWOULDBLOCK || errno == EINTR || errno == ENOTCONN);
    return later ? 0 : count;
}

ptrdiff_t stream_read(int fd, uint8_t *into, size_t room) {
    ptrdiff_t count = recv(fd, into, room, 0);
    if (count == 0) {
        errno = 0;
        return -1;
    }
    return count_or_end(count);
}

ptrdiff_t stream_write(int fd, const uint8_t *data, size_t size) {
    return count_or_end(send(fd, data, size, MSG_NOSIGNAL));
}
