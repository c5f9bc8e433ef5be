/* Sockets that never block, never raise SIGPIPE and are not inherited, on POSIX and on Windows. */
#ifndef THRONG_NET_SOCKET_H
#define THRONG_NET_SOCKET_H

#include "net/address.h"

#ifdef _WIN32
typedef uintptr_t socket_handle;
#else
typedef int socket_handle;
#endif

#define NO_SOCKET ((socket_handle)-1)
#define SOCKET_MAX_WATCHED 64

/* Call it before any other function here. It may be called again. */
bool sockets_start(void);

/* The cause of the thread's latest failure, which is 0 for the orderly end of a stream. */
int socket_error(void);
void socket_error_text(int error, char *out, size_t room);

/* Takes NO_SOCKET too. */
void socket_close(socket_handle s);

/* Sleeps until one of them can be read, or written if `writing`, or for timeout_ms at most. */
void sockets_wait(const socket_handle *sockets, size_t count, bool writing, uint32_t timeout_ms);

/* ---- Streams ---- */

bool stream_path_fits(const char *path);

/* Both start to connect, and return NO_SOCKET on failure. */
socket_handle stream_dial(const ip_address *ip, uint16_t port);
socket_handle stream_dial_unix(const char *path);

typedef enum stream_progress { STREAM_CONNECTING, STREAM_CONNECTED, STREAM_FAILED } stream_progress;
stream_progress stream_check(socket_handle s);

/* Both return the count of bytes, which is 0 if the socket is not ready, or -1 once the stream is over. */
ptrdiff_t stream_read(socket_handle s, uint8_t *into, size_t room);
ptrdiff_t stream_write(socket_handle s, const uint8_t *data, size_t size);

/* ---- Datagrams ---- */

/* Opens a socket of the address's family. */
socket_handle datagram_open(const ip_address *like);

/* Fails if there is no route. A datagram that finds the buffer full is lost, which is no failure. */
bool datagram_send(socket_handle s, const ip_address *to, uint16_t port, throng_bytes data);

/* Returns the size, which is 0 for one that could not be read, or -1 if there are no more. */
ptrdiff_t datagram_receive(socket_handle s, ip_address *from, uint16_t *port, uint8_t *into, size_t room);

#endif
