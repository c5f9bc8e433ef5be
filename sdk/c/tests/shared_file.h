/* Reads the files of vectors in testdata. */
#ifndef THRONG_TESTS_SHARED_FILE_H
#define THRONG_TESTS_SHARED_FILE_H

#include "client_offline.h"

#define LINE_SIZE 16384

/* Opens a file beside the one that the test's argument names. */
static inline FILE *open_shared(int argc, char **argv, const char *name) {
    char path[4096];
    REQUIRE(argc > 1);
    const char *slash = strrchr(argv[1], '/');
    (void)snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - argv[1]) : 0, argv[1], name);
    FILE *file = fopen(path, "r");
    REQUIRE(file != NULL);
    return file;
}

/* Reads the files one after another, and closes each at its end. */
static inline bool next_line(char line[LINE_SIZE], FILE **files, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (files[i] && fgets(line, LINE_SIZE, files[i])) {
            return true;
        }
        if (files[i]) {
            (void)fclose(files[i]);
            files[i] = NULL;
        }
    }
    return false;
}

/* The bytes last until the next call. */
static inline throng_bytes from_hex(const char *hex) {
    static uint8_t bytes[LINE_SIZE / 2];
    size_t size = strlen(hex) / 2;
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    }
    return wire_bytes(bytes, size);
}

static inline void require_text(const char *got, const char *want) {
    if (strcmp(got, want) != 0) {
        (void)fprintf(stderr, " got %s\nwant %s\n", got, want);
        abort();
    }
}

#endif
