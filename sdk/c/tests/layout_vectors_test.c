/* Holds the layout parser to testdata/layouts.txt. */
#include <inttypes.h>

#include "client/rounded.h"
#include "shared_file.h"

static void check_good(throng_bytes text) {
    layout l;
    char error[LAYOUT_ERROR_SIZE], got[128];
    REQUIRE(layout_parse(text, &l, error));
    for (const layout_field *f = l.fields; f < l.fields + l.count; f++) {
        double step = rounded_step(f);
        uint64_t bits;
        memcpy(&bits, &step, sizeof bits);
        (void)snprintf(got, sizeof got, "%.*s,%d,%u,%u,%u,%016" PRIx64, f->name_size, (const char *)text.data + f->name_at, (int)f->kind,
                       f->offset, f->size, f->n, bits);
        require_text(got, strtok(NULL, " \n"));
    }
    REQUIRE(strtok(NULL, " \n") == NULL);
}

static void check_bad(throng_bytes text) {
    layout l;
    char error[LAYOUT_ERROR_SIZE];
    REQUIRE(!layout_parse(text, &l, error));
    require_text(error, strtok(NULL, "\n"));
}

int main(int argc, char **argv) {
    static char line[LINE_SIZE];
    FILE *file = open_shared(argc, argv, "layouts.txt");
    int good = 0, bad = 0;
    while (fgets(line, sizeof line, file)) {
        const char *family = strtok(line, " ");
        if (strcmp(family, "good") == 0) {
            check_good(from_hex(strtok(NULL, " ")));
            good++;
        } else if (strcmp(family, "bad") == 0) {
            check_bad(from_hex(strtok(NULL, " ")));
            bad++;
        }
    }
    (void)fclose(file);
    printf("%d good layouts and %d bad ones\n", good, bad);
    REQUIRE(good > 0 && bad > 0);
    return 0;
}
