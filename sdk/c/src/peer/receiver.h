/* The receiving half of a connection's one channel: order, duplicates and fragments. */
#ifndef THRONG_PEER_RECEIVER_H
#define THRONG_PEER_RECEIVER_H

#include "peer/command.h"

enum { RECEIVER_GROUPS = 1024, RECEIVER_PARTIALS = 4 };

/* An unreliable packet of which some fragments have come. */
typedef struct partial_packet {
    uint8_t *bytes; /* the packet, and then a bit for each fragment; NULL if there is none */
    uint32_t total, count, missing;
    uint16_t unreliable_sequence;
} partial_packet;

/* Zeroed, it is ready. */
typedef struct receiver {
    uint16_t sequence, unreliable_sequence; /* the latest that were taken */
    packet_queue early;                     /* commands that wait for a reliable one, in the order of their turns */

    wire_writer assembly; /* the fragments so far of a reliable packet */
    uint32_t assembly_total;
    partial_packet partials[RECEIVER_PARTIALS];

    uint16_t newest_group;
    uint8_t groups_seen[RECEIVER_GROUPS / 8];
} receiver;

typedef enum receipt {
    RECEIPT_TAKEN,
    RECEIPT_REFUSED, /* it must not be acknowledged, so that the sender repeats it */
    RECEIPT_BROKEN   /* the reliable stream cannot go on */
} receipt;

/* Takes a whole command that has a payload, and adds the packets that it completes to `out`. */
receipt receiver_take(receiver *r, throng_bytes command, packet_queue *out);

void receiver_free(receiver *r);

#endif
