#include "wire/packets.h"

#include <stdlib.h>

packet *packet_new(throng_bytes bytes) {
    packet *p = malloc(sizeof *p + bytes.size);
    if (!p) {
        return NULL;
    }
    p->next = NULL;
    p->size = bytes.size;
    if (bytes.size > 0) {
        memcpy(p->data, bytes.data, bytes.size);
    }
    return p;
}

void packets_push(packet_queue *queue, packet *p) {
    p->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = p;
    queue->last = p;
    queue->bytes += p->size;
    queue->count++;
}

bool packets_push_copy(packet_queue *queue, throng_bytes bytes) {
    packet *p = packet_new(bytes);
    if (p) {
        packets_push(queue, p);
    }
    return p != NULL;
}

packet *packets_pop(packet_queue *queue) {
    packet *p = queue->first;
    if (p) {
        queue->first = p->next;
        queue->bytes -= p->size;
        queue->count--;
    }
    return p;
}

void packets_clear(packet_queue *queue) {
    while (queue->first) {
        free(packets_pop(queue));
    }
}
