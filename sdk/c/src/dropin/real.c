#include "dropin/real.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static real_functions functions;

static void find(void *function, const char *name) {
    void *found = dlsym(RTLD_NEXT, name);
    if (!found) {
        say("%s is not in any library after this one; link with -lthrong-enet before -lenet", name);
        abort();
    }
    memcpy(function, &found, sizeof found);
}

#define FIND(name) find((void *)&functions.name, "enet_" #name);

static void find_all(void) { REPLACED_FUNCTIONS(FIND) }

const real_functions *real(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_all);
    return &functions;
}

void say(const char *format, ...) {
    char line[1400];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *c = line; *c != '\0'; c++) {
        if ((unsigned char)*c < ' ' || (unsigned char)*c > '~') {
            *c = '?'; /* the relay's text must not steer a terminal */
        }
    }
    (void)fprintf(stderr, "throng: %s\n", line);
}
