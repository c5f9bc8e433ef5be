/* A game's own socket, for both families, on POSIX. It prints the size of the largest datagram so far. */
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>

#include <throng/client.h>

static void note_size(size_t size) {
    static size_t largest;
    if (size > largest) {
        printf("largest %zu\n", largest = size);
    }
}

static bool send_datagram(void *fd, const throng_address *to, const uint8_t *data, size_t size) {
    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_port = htons(to->port)};
    memcpy(&address.sin6_addr, to->ip, sizeof to->ip);
    note_size(size);
    return sendto(*(int *)fd, data, size, 0, (struct sockaddr *)&address, sizeof address) >= 0;
}

static size_t receive_datagram(void *fd, throng_address *from, uint8_t *into, size_t room) {
    struct sockaddr_in6 address;
    ssize_t size = recvfrom(*(int *)fd, into, room, MSG_DONTWAIT, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    if (size <= 0) {
        return 0;
    }
    memcpy(from->ip, &address.sin6_addr, sizeof from->ip);
    from->port = ntohs(address.sin6_port);
    note_size((size_t)size);
    return (size_t)size;
}

static throng_result use_own_socket(throng_client *client) {
    static int fd;
    fd = socket(AF_INET6, SOCK_DGRAM, 0);
    setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    return throng_client_set_socket(client, &(throng_socket){&fd, send_datagram, receive_datagram});
}
