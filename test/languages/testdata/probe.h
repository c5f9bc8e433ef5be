/* Prints whether the relay serves a call. */
#include <stdio.h>

#include <throng/common.h>

static void probe(const char *name, throng_result result) {
    if (result == THRONG_OK || result == THRONG_ERR_UNSUPPORTED) {
        printf("%s %s\n", name, result == THRONG_OK ? "ok" : "unsupported");
    } else {
        printf("failed %s\n", name);
    }
}
