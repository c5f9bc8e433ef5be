#include "wire/system.h"

#ifdef _WIN32

#include <windows.h>

#include <bcrypt.h>

uint64_t system_now_us(void) {
    LARGE_INTEGER count, rate;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&rate);
    return (uint64_t)(count.QuadPart / rate.QuadPart * 1000000 + count.QuadPart % rate.QuadPart * 1000000 / rate.QuadPart);
}

bool system_random(void *out, size_t size) { return BCryptGenRandom(NULL, out, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG) == 0; }

#else

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

uint64_t system_now_us(void) {
    struct timespec now = {0, 0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

bool system_random(void *out, size_t size) {
#if defined(__APPLE__) || defined(__ANDROID__) /* iOS and older Androids lack getentropy */
    arc4random_buf(out, size);
    return true;
#else
    return getentropy(out, size) == 0;
#endif
}

#endif
