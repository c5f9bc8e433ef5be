#include <stdio.h>

#include "cell/cell.h"

static throng_result check_new_layout(throng_cell *cell, unsigned type, bool had_another) {
    char *error = cell->layout_error;
    if (had_another) {
        (void)snprintf(error, sizeof cell->layout_error, "type %u has another layout; give this one a new type", type);
        return THRONG_ERR_INVALID;
    }
    if (LIST_COUNT(mirror_layout, cell->world.layouts) >= LAYOUT_MAX_COUNT) {
        (void)snprintf(error, sizeof cell->layout_error, "a cell has at most %d layouts; let objects that are alike share a type",
                       LAYOUT_MAX_COUNT);
        return THRONG_ERR_LIMIT;
    }
    if (mirror_count_alive(&cell->world, type) > 0) {
        (void)snprintf(error, sizeof cell->layout_error, "objects of type %u are alive; set its layout before the first Spawn", type);
        return THRONG_ERR_INVALID;
    }
    return THRONG_OK;
}

static throng_result add_layout(throng_cell *cell, uint32_t type, throng_bytes text) {
    throng_bytes had = mirror_find_layout(&cell->world, type);
    if (wire_equal(had, text)) {
        return THRONG_OK;
    }
    CHECK(check_new_layout(cell, type, had.size > 0));
    CHECK(mirror_add_layout(&cell->world, type, text));
    if (cell->capabilities & LINK_LAYOUTS) {
        ENCODE_REST(&cell->out.open, OP_LAYOUT, text, type);
    }
    return THRONG_OK;
}

throng_result throng_cell_set_layout(throng_cell *cell, uint32_t type, const char *text) {
    CHECK(check_that(cell));
    layout parsed;
    char cause[LAYOUT_ERROR_SIZE];
    cell->layout_error[0] = '\0';
    if (!layout_parse(wire_string(text), &parsed, cause)) {
        (void)snprintf(cell->layout_error, sizeof cell->layout_error, "layout of type %u: %s", (unsigned)type, cause);
        return THRONG_ERR_INVALID;
    }
    wire_writer normal = {0};
    layout_normalize(wire_string(text), &normal);
    throng_result result = normal.failed ? THRONG_ERR_MEMORY : add_layout(cell, type, wire_bytes(normal.data, normal.size));
    wire_writer_free(&normal);
    if (result == THRONG_ERR_MEMORY) {
        (void)snprintf(cell->layout_error, sizeof cell->layout_error, "%s", throng_result_text(result));
    }
    return result;
}

const char *throng_cell_layout_error(const throng_cell *cell) { return cell ? cell->layout_error : ""; }
