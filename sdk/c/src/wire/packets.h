/* Packets on the heap, and queues of them. */
#ifndef THRONG_WIRE_PACKETS_H
#define THRONG_WIRE_PACKETS_H

#include "wire/wire.h"

/* The last two may be lost. An unsequenced packet that needs fragments goes as a sequenced one. */
typedef enum send_mode { SEND_RELIABLE, SEND_SEQUENCED, SEND_UNSEQUENCED } send_mode;

typedef struct packet {
    struct packet *next;
    size_t size;
    uint8_t data[];
} packet;

/* Zeroed, it is empty. It owns its packets. */
typedef struct packet_queue {
    packet *first, *last;
    size_t bytes;
    uint32_t count;
} packet_queue;

/* Returns a copy, for free(), or NULL without memory. */
packet *packet_new(throng_bytes bytes);

static inline throng_bytes packet_bytes(const packet *p) { return wire_bytes(p->data, p->size); }

void packets_push(packet_queue *queue, packet *p);
bool packets_push_copy(packet_queue *queue, throng_bytes bytes);

/* Hands over the first packet, or returns NULL. */
packet *packets_pop(packet_queue *queue);
void packets_clear(packet_queue *queue);

/* Whether it holds as much as may wait to be read. */
static inline bool packets_full(const packet_queue *queue) { return queue->bytes >= 8 << 20 || queue->count >= 16384; }

#endif
