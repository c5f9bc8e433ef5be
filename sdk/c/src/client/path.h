/* A path is one ENet connection on a socket of its own, so that a new one gets a new source port. */
#ifndef THRONG_CLIENT_PATH_H
#define THRONG_CLIENT_PATH_H

#include <enet/enet.h>

#include "wire/wire.h"

#define MILLISECOND UINT64_C(1000)
#define SECOND (1000 * MILLISECOND)

/* Zeroed, it is closed. */
typedef struct client_path {
    ENetHost *host;
    ENetPeer *peer;
    uint64_t opened_at;
    bool greeted;     /* its Hello is sent */
    uint32_t next_in; /* the number of the next Stream packet that it will bring */
} client_path;

/* Packets in order, linked through userData. The queue holds a reference, so ENet can share them. */
typedef struct packet_queue {
    ENetPacket *first, *last;
    size_t bytes;
    uint32_t count;
} packet_queue;

/* The host is an IPv4 address or a name. */
bool path_resolve(throng_bytes host, uint32_t port, ENetAddress *out);

bool path_open(client_path *path, const ENetAddress *to, uint64_t now);

/* Says nothing to the relay. */
void path_forget(client_path *path);

/* Sends what is queued and one DISCONNECT, and waits for nothing. */
void path_hang_up(client_path *path);

/* Reports whether the relay has sent anything since the last call. */
bool path_heard(client_path *path);

/* Sends a copy of the bytes. */
bool path_send(client_path *path, const wire_writer *bytes, bool reliable);

void packets_push(packet_queue *queue, ENetPacket *packet);
void packets_drop_first(packet_queue *queue);
void packets_clear(packet_queue *queue);

#endif
