#include "net/lookup.h"

#include <stdlib.h>

#include "net/platform.h"
#include "wire/system.h"

#ifndef _WIN32
#include <pthread.h>
#include <signal.h>
#endif

enum { MAX_THREADS = 64 };

struct lookup {
    volatile long holders; /* the thread and the caller; the last to let go frees it */
    bool v4;
    char host[THRONG_MAX_TEXT + 1];
    lookup_answer answer; /* the thread's, until it lets go */
};

static volatile long threads;

/* Returns the sum. */
static long add_atomically(volatile long *to, long n) {
#ifdef _WIN32
    return InterlockedExchangeAdd(to, n) + n;
#else
    return __atomic_add_fetch(to, n, __ATOMIC_ACQ_REL);
#endif
}

bool lookup_literal(const char *host, ip_address *out) {
    uint8_t four[4];
    if (inet_pton(AF_INET, host, four) == 1) {
        *out = ip_from_v4(four);
        return true;
    }
    out->scope = 0;
    return inet_pton(AF_INET6, host, out->bytes) == 1;
}

static bool may_pass(int error) {
#ifdef EAI_SYSTEM
    if (error == EAI_SYSTEM) {
        return true;
    }
#endif
    return error == EAI_AGAIN || error == EAI_FAIL || error == EAI_MEMORY;
}

static void ask(lookup *l) {
    struct addrinfo hints = {.ai_family = l->v4 ? AF_INET : AF_INET6, .ai_socktype = SOCK_DGRAM}, *found = NULL;
    lookup_answer *answer = &l->answer;
    int error = getaddrinfo(l->host, NULL, &hints, &found);
    if (error == 0) {
        for (const struct addrinfo *a = found; a && answer->count < LOOKUP_MAX_ADDRESSES; a = a->ai_next) {
            system_address address;
            memset(&address, 0, sizeof address);
            memcpy(&address, a->ai_addr, (size_t)a->ai_addrlen < sizeof address ? (size_t)a->ai_addrlen : sizeof address);
            (void)system_address_read(&address, &answer->addresses[answer->count++]);
        }
        freeaddrinfo(found);
    }
    answer->failed = may_pass(error);
    answer->at = system_now_us();
    (void)add_atomically(&threads, -1);
    lookup_free(l);
}

#ifdef _WIN32

static DWORD WINAPI run(void *l) {
    ask(l);
    return 0;
}

/* The library is pinned, so that a game which unloads it cannot pull the code from under the thread. */
static bool start_thread(lookup *l) {
    HMODULE library;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, (LPCWSTR)(uintptr_t)&threads, &library);
    HANDLE thread = CreateThread(NULL, 0, run, l, 0, NULL);
    return thread && (CloseHandle(thread), true);
}

#else

static void *run(void *l) {
    ask(l);
    return NULL;
}

/* The thread is born with all signals blocked, so that the game's handlers stay on the game's threads. */
static bool start_thread(lookup *l) {
    sigset_t all, before;
    pthread_t thread;
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, run, l) == 0;
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        (void)pthread_detach(thread);
    }
    return started;
}

#endif

lookup *lookup_start(const char *host, bool v4) {
    lookup *l = calloc(1, sizeof *l);
    if (!l) {
        return NULL;
    }
    l->holders = 2;
    l->v4 = v4;
    memcpy(l->host, host, strlen(host) + 1);
    if (add_atomically(&threads, 1) > MAX_THREADS || !start_thread(l)) {
        (void)add_atomically(&threads, -1);
        free(l);
        return NULL;
    }
    return l;
}

bool lookup_take(lookup *l, lookup_answer *out) {
    bool done = add_atomically(&l->holders, 0) == 1;
    if (done) {
        *out = l->answer;
    }
    return done;
}

void lookup_free(lookup *l) {
    if (l && add_atomically(&l->holders, -1) == 0) {
        free(l);
    }
}
