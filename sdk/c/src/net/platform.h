/* The system's own socket headers and types, for the files of this folder alone. */
#ifndef THRONG_NET_PLATFORM_H
#define THRONG_NET_PLATFORM_H

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>

#include <afunix.h>
#else
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#endif

#include "net/address.h"

typedef union system_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
} system_address;

/* Returns the port. */
uint16_t system_address_read(const system_address *from, ip_address *ip);

#endif
