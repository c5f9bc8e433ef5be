/* Feeds the decoder Deltas packets, each without its kind and after a byte of length. It starts with a baseline of
 * every kind of field, which mutations would take long to build. */
#include "client_offline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const layouts[] = {"a:u8 b:i8 c:u16 d:i16 e:u32 f:i32 g:f32 h:bytes/3", "x:f32/0.01 d:deg/3 r:rad/16777216",
                                      "p:quat/4 q:quat/24 far:f32/999999999999999"};
enum { LAYOUTS = sizeof layouts / sizeof *layouts };

static void check_bounds(const baselines *b) {
    size_t bytes = 0;
    for (const baseline_frame *f = b->frames; f <= &b->frames[BASELINE_MAX_AGE]; f++) {
        REQUIRE(frame_count(f) == 0 || b->newest - f->tick <= b->span);
        bytes += f->entries.size + f->rounded.size;
    }
    REQUIRE(bytes == b->bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint8_t zeros[39];
    client_view view = {0};
    delta_decoder *d = &view.deltas;
    for (uint32_t id = 0; id <= LAYOUTS; id++) {
        REQUIRE(id == 0 || deltas_define(d, id, wire_string(layouts[id - 1])) == THRONG_OK);
        REQUIRE(baselines_add(&d->baselines, baselines_frame(&d->baselines, 0), id, id, wire_bytes(zeros, sizeof zeros)) != NULL);
    }
    for (wire_reader r = wire_reader_of(data, size); r.left > 0;) {
        size_t length = wire_read_u8(&r);
        throng_bytes packet = wire_read_fixed(&r, length < r.left ? length : r.left), state;
        record_cursor cursor = {.reader = wire_reader_of(packet.data, packet.size)};
        cursor.tick = wire_read_var(&cursor.reader);
        deltas_header header;
        if (records_read_deltas_header(&cursor, &header) && deltas_decode(d, &header, cursor.reader) == DELTAS_COMPLETE) {
            receipts_add(&view.receipts, header.sequence, header.tick, 0);
        }
        for (uint32_t slot, least = 0; deltas_next(d, &slot, &state); least = slot + 1) {
            REQUIRE(slot >= least && slot < MAX_SLOTS && state.size <= LAYOUT_MAX_SIZE);
        }
        check_bounds(&d->baselines);
    }
    view_clear(&view);
    return 0;
}
