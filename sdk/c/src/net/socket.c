#include "net/socket.h"

#include <limits.h>
#include <stdio.h>

#include "net/platform.h"

#ifndef MSG_NOSIGNAL
#define MSG_NOSIGNAL 0 /* SO_NOSIGPIPE stands in, and Windows has no such signal */
#endif
#ifndef SOCK_CLOEXEC
#define SOCK_CLOEXEC 0
#endif

#define DEAD_HOST_SECONDS 10
#define UNIX_BUFFER (4 << 20) /* TCP sizes its own */
#define DATAGRAM_BUFFER (1 << 20)

/* A socket works without any of its options. */
static void set_option(socket_handle s, int level, int name, int value) {
    (void)setsockopt(s, level, name, (const char *)&value, sizeof value);
}

#ifdef _WIN32

#define CAUSE(name) WSA##name
typedef int io_size;

/* Winsock is never stopped, because a look-up may outlive its caller. */
bool sockets_start(void) {
    WSADATA unused;
    return WSAStartup(MAKEWORD(2, 2), &unused) == 0;
}

int socket_error(void) { return WSAGetLastError(); }
static void set_error(int error) { WSASetLastError(error); }
static void release(socket_handle s) { closesocket(s); }

void socket_error_text(int error, char *out, size_t room) {
    DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    /* English is ASCII, where another language would come in the system's code page. */
    if (FormatMessageA(flags, NULL, (DWORD)error, MAKELANGID(LANG_ENGLISH, SUBLANG_ENGLISH_US), out, (DWORD)room, NULL) == 0) {
        (void)snprintf(out, room, "Winsock error %d", error);
    }
}

static socket_handle open_socket(int family, int type) {
    SOCKET s = WSASocketW(family, type, 0, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (s != INVALID_SOCKET && ioctlsocket(s, (long)FIONBIO, &(u_long){1}) != 0) {
        socket_close(s);
        return NO_SOCKET;
    }
    return s;
}

static int poll_sockets(struct pollfd *watched, size_t count, int timeout_ms) {
    if (count == 0) {
        Sleep((DWORD)timeout_ms);
        return 0;
    }
    return WSAPoll(watched, (ULONG)count, timeout_ms);
}

#else

#define CAUSE(name) name
typedef size_t io_size;

bool sockets_start(void) { return true; }
int socket_error(void) { return errno; }
static void set_error(int error) { errno = error; }
static void release(socket_handle s) { close(s); }
void socket_error_text(int error, char *out, size_t room) { (void)snprintf(out, room, "%s", strerror(error)); }

static socket_handle open_socket(int family, int type) {
    int s = socket(family, type | SOCK_CLOEXEC, 0);
    if (s < 0 || fcntl(s, F_SETFD, FD_CLOEXEC) != 0 || fcntl(s, F_SETFL, O_NONBLOCK) != 0) {
        socket_close(s);
        return NO_SOCKET;
    }
#ifdef SO_NOSIGPIPE
    set_option(s, SOL_SOCKET, SO_NOSIGPIPE, 1);
#endif
    return s;
}

static int poll_sockets(struct pollfd *watched, size_t count, int timeout_ms) { return poll(watched, (nfds_t)count, timeout_ms); }

#endif

void socket_close(socket_handle s) {
    if (s != NO_SOCKET) {
        int error = socket_error();
        release(s);
        set_error(error);
    }
}

void sockets_wait(const socket_handle *sockets, size_t count, bool writing, uint32_t timeout_ms) {
    struct pollfd watched[SOCKET_MAX_WATCHED];
    size_t used = 0;
    for (size_t i = 0; i < count && used < SOCKET_MAX_WATCHED; i++) {
        if (sockets[i] != NO_SOCKET) {
            watched[used++] = (struct pollfd){.fd = sockets[i], .events = writing ? POLLIN | POLLOUT : POLLIN};
        }
    }
    (void)poll_sockets(watched, used, timeout_ms < INT_MAX ? (int)timeout_ms : INT_MAX);
}

static bool try_later(void) { return socket_error() == CAUSE(EWOULDBLOCK) || socket_error() == CAUSE(EINTR); }

static socklen_t write_address(system_address *out, const ip_address *ip, uint16_t port) {
    memset(out, 0, sizeof *out);
    if (ip_is_v4(ip)) {
        out->v4.sin_family = AF_INET;
        out->v4.sin_port = htons(port);
        memcpy(&out->v4.sin_addr, ip->bytes + 12, 4);
        return sizeof out->v4;
    }
    out->v6.sin6_family = AF_INET6;
    out->v6.sin6_port = htons(port);
    out->v6.sin6_scope_id = ip->scope;
    memcpy(&out->v6.sin6_addr, ip->bytes, sizeof ip->bytes);
    return sizeof out->v6;
}

uint16_t system_address_read(const system_address *from, ip_address *ip) {
    if (from->any.sa_family == AF_INET) {
        *ip = ip_from_v4(&from->v4.sin_addr);
        return ntohs(from->v4.sin_port);
    }
    memcpy(ip->bytes, &from->v6.sin6_addr, sizeof ip->bytes);
    ip->scope = from->v6.sin6_scope_id;
    return ntohs(from->v6.sin6_port);
}

static void detect_dead_host(socket_handle s) {
    set_option(s, SOL_SOCKET, SO_KEEPALIVE, 1);
#if defined(TCP_KEEPIDLE)
    set_option(s, IPPROTO_TCP, TCP_KEEPIDLE, DEAD_HOST_SECONDS / 2);
#elif defined(TCP_KEEPALIVE)
    set_option(s, IPPROTO_TCP, TCP_KEEPALIVE, DEAD_HOST_SECONDS / 2);
#endif
#ifdef TCP_KEEPINTVL
    set_option(s, IPPROTO_TCP, TCP_KEEPINTVL, 1);
#endif
#ifdef TCP_USER_TIMEOUT
    set_option(s, IPPROTO_TCP, TCP_USER_TIMEOUT, DEAD_HOST_SECONDS * 1000);
#endif
}

static socket_handle start_connecting(socket_handle s, const system_address *to, socklen_t size) {
    /* Winsock says of a connection under way what Linux says of a Unix socket whose backlog is full. */
#ifdef _WIN32
    const int under_way = WSAEWOULDBLOCK;
#else
    const int under_way = EINPROGRESS;
#endif
    if (connect(s, &to->any, size) == 0 || socket_error() == under_way) {
        return s;
    }
    socket_close(s);
    return NO_SOCKET;
}

socket_handle stream_dial(const ip_address *ip, uint16_t port) {
    system_address to;
    socklen_t size = write_address(&to, ip, port);
    socket_handle s = open_socket(to.any.sa_family, SOCK_STREAM);
    if (s == NO_SOCKET) {
        return s;
    }
    set_option(s, IPPROTO_TCP, TCP_NODELAY, 1);
    if (!ip_is_loopback(ip)) {
        detect_dead_host(s);
    }
    return start_connecting(s, &to, size);
}

bool stream_path_fits(const char *path) { return path[0] != '\0' && strlen(path) < sizeof((system_address *)NULL)->local.sun_path; }

socket_handle stream_dial_unix(const char *path) {
    system_address to = {.local = {.sun_family = AF_UNIX}};
    memcpy(to.local.sun_path, path, strlen(path) + 1);
    socket_handle s = open_socket(AF_UNIX, SOCK_STREAM);
    if (s == NO_SOCKET) {
        return s;
    }
    set_option(s, SOL_SOCKET, SO_SNDBUF, UNIX_BUFFER);
    return start_connecting(s, &to, sizeof to.local);
}

/* The error is read last, and even if poll shows nothing: WSAPoll long kept quiet about a refused connection. */
stream_progress stream_check(socket_handle s) {
    struct pollfd watched = {.fd = s, .events = POLLOUT};
    bool ready = poll_sockets(&watched, 1, 0) > 0;
    int error = 0;
    if (getsockopt(s, SOL_SOCKET, SO_ERROR, (char *)&error, &(socklen_t){sizeof error}) != 0) {
        return STREAM_FAILED;
    }
    if (error != 0) {
        set_error(error);
        return STREAM_FAILED;
    }
    return ready ? STREAM_CONNECTED : STREAM_CONNECTING;
}

static io_size at_most_int(size_t size) { return (io_size)(size < INT_MAX ? size : INT_MAX); }

ptrdiff_t stream_read(socket_handle s, uint8_t *into, size_t room) {
    ptrdiff_t count = recv(s, (char *)into, at_most_int(room), 0);
    if (count == 0) {
        set_error(0);
        return -1;
    }
    return count < 0 && try_later() ? 0 : count;
}

ptrdiff_t stream_write(socket_handle s, const uint8_t *data, size_t size) {
    ptrdiff_t count = send(s, (const char *)data, at_most_int(size), MSG_NOSIGNAL);
    return count < 0 && try_later() ? 0 : count;
}

socket_handle datagram_open(const ip_address *like) {
    socket_handle s = open_socket(ip_is_v4(like) ? AF_INET : AF_INET6, SOCK_DGRAM);
    if (s != NO_SOCKET) {
        set_option(s, SOL_SOCKET, SO_RCVBUF, DATAGRAM_BUFFER);
    }
    return s;
}

bool datagram_send(socket_handle s, const ip_address *to, uint16_t port, throng_bytes data) {
    system_address address;
    socklen_t size = write_address(&address, to, port);
    return sendto(s, (const char *)data.data, at_most_int(data.size), MSG_NOSIGNAL, &address.any, size) >= 0 || try_later() ||
           socket_error() == CAUSE(ENOBUFS);
}

ptrdiff_t datagram_receive(socket_handle s, ip_address *from, uint16_t *port, uint8_t *into, size_t room) {
    system_address address;
    memset(&address, 0, sizeof address);
    ptrdiff_t size = recvfrom(s, (char *)into, at_most_int(room), 0, &address.any, &(socklen_t){sizeof address});
    if (size < 0) {
        /* Windows reports ICMP errors and oversized datagrams here, and more may wait behind them. */
        int error = socket_error();
        return error == CAUSE(ECONNRESET) || error == CAUSE(ENETRESET) || error == CAUSE(EMSGSIZE) ? 0 : -1;
    }
    *port = system_address_read(&address, from);
    return size;
}
