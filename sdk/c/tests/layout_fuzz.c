/* A layout is refused in short ASCII, or is whole, and then its normal form is the same layout. */
#include "client_offline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    layout l, again;
    char error[LAYOUT_ERROR_SIZE];
    if (!layout_parse(wire_bytes(data, size), &l, error)) {
        REQUIRE(strlen(error) < sizeof error - 1);
        for (const char *c = error; *c; c++) {
            REQUIRE(*c >= ' ' && *c <= '~');
        }
        return 0;
    }
    wire_writer normal = {0};
    layout_normalize(wire_bytes(data, size), &normal);
    REQUIRE(layout_parse(wire_bytes(normal.data, normal.size), &again, error) && again.count == l.count);
    uint32_t end = 0;
    for (uint32_t i = 0; i < l.count; i++) {
        const layout_field *f = &l.fields[i], *same = &again.fields[i];
        REQUIRE(f->offset == end && f->size > 0 && f->kind == same->kind && f->n == same->n && f->step == same->step);
        end += f->size;
    }
    REQUIRE(end == l.size && end <= LAYOUT_MAX_SIZE);
    wire_writer_free(&normal);
    return 0;
}
