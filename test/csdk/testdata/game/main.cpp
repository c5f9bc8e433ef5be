#include <cstdio>

#include <throng/cell.h>

int main() {
    throng_cell *cell = nullptr;
    throng_object door{};
    door.id = 1;
    throng_cell_dial("unix://never-polled", nullptr, &cell);
    std::printf("%s, ", throng_result_text(throng_cell_spawn(cell, &door)));
    std::puts(throng_result_text(throng_cell_spawn(cell, &door)));
    throng_cell_close(cell);
}
