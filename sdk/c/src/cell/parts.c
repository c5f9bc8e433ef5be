#include "cell/parts.h"

#include "cell/encode.h"
#include "wire/system.h"

#define FIRST_GAP_US UINT64_C(50000)
#define MAX_DOUBLINGS 3
#define CATCH_UP_US 200000 /* so that a game which polls once a tick keeps the pace */

void parts_cut(part_queue *q, wire_writer *messages) {
    if (messages->failed || !LIST_RESERVE(wire_writer, q->parts)) {
        messages->failed = true;
        return;
    }
    LIST_PUSH(wire_writer, q->parts, *messages);
    *messages = (wire_writer){.limit = messages->limit};
}

bool parts_number(part_queue *q, uint32_t last_tick) {
    size_t count = LIST_COUNT(wire_writer, q->parts);
    for (size_t i = 0; i < count; i++) {
        wire_writer *part = &LIST_ITEMS(wire_writer, q->parts)[i];
        ENCODE(part, OP_END_TICK, last_tick - (uint32_t)(count - 1 - i));
        if (part->failed) {
            return false;
        }
        q->bytes += part->size;
    }
    q->due_us = system_now_us();
    return true;
}

bool parts_take(part_queue *q, wire_writer *sending) {
    uint64_t now = system_now_us();
    if (now < q->due_us) {
        return false;
    }
    q->due_us = (now - q->due_us > CATCH_UP_US ? now - CATCH_UP_US : q->due_us) + (FIRST_GAP_US << q->doublings);
    wire_writer_free(sending);
    *sending = LIST_ITEMS(wire_writer, q->parts)[q->next++];
    q->bytes -= sending->size;
    if (parts_left(q) == 0) {
        parts_free(q);
    }
    return true;
}

void parts_free(part_queue *q) {
    for (; parts_left(q) > 0; q->next++) {
        wire_writer_free(&LIST_ITEMS(wire_writer, q->parts)[q->next]);
    }
    wire_writer_free(&q->parts);
    *q = (part_queue){.doublings = q->doublings};
}

void parts_adjust_gap(part_queue *q) {
    if (parts_left(q) == 0) {
        q->doublings = 0;
    } else if (q->doublings < MAX_DOUBLINGS) {
        q->doublings++;
    }
}
