#include "dropin/server.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "wire/system.h"

#define CLOSE_US 1000000 /* for flushed packets to reach the relay */

/* host->socket is an epoll descriptor that is readable when the link has work, for servers that wait on it
 * in a loop of their own. This keeps it up to date, with no system call while nothing changes. */
static void watch(server *s) {
    const throng_cell *cell = s->cell;
    short events = cell_interest(cell);
    bool fresh = cell->attempts != s->watched_attempt;
    if (cell->fd >= 0 && (fresh || events != s->watched_events)) {
        struct epoll_event wanted = {.events = events & POLLOUT ? EPOLLIN | EPOLLOUT : EPOLLIN};
        (void)epoll_ctl(s->host->socket, fresh ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, cell->fd, &wanted);
        s->watched_attempt = cell->attempts;
        s->watched_events = events;
    }
    uint64_t deadline = cell_deadline(cell);
    if (deadline != s->watched_deadline) {
        struct itimerspec when = {.it_value = {(time_t)(deadline / 1000000), (long)(deadline % 1000000) * 1000}};
        (void)timerfd_settime(s->timer, TFD_TIMER_ABSTIME, &when, NULL);
        s->watched_deadline = deadline;
    }
}

static bool replace_socket(server *s) {
    int poller = epoll_create1(EPOLL_CLOEXEC);
    if (poller < 0) {
        return false;
    }
    enet_socket_destroy(s->host->socket);
    s->host->socket = poller;
    s->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    return s->timer >= 0 && epoll_ctl(poller, EPOLL_CTL_ADD, s->timer, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

static void send_parcels_first(void *s) { send_parcels(s); }

static throng_result set_up(server *s, const char *url) {
    s->seats = calloc(s->host->peerCount + 1, sizeof *s->seats);
    if (!s->seats) {
        return THRONG_ERR_MEMORY;
    }
    CHECK(throng_cell_dial(url, getenv("THRONG_CELL_SECRET"), &s->cell));
    s->cell->before_send = send_parcels_first;
    s->cell->context = s;
    return replace_socket(s) ? THRONG_OK : THRONG_ERR_SYSTEM;
}

server *server_open(const char *url, const ENetAddress *address, ENetHost *host) {
    server *s = malloc(sizeof *s);
    if (!s) {
        return NULL;
    }
    *s = (server){.host = host, .tick = 1, .timer = -1};
    throng_result result = set_up(s, url);
    if (result != THRONG_OK) {
        say("THRONG_RELAY=%s: %s; write it as tcp://127.0.0.1:4002 or unix:///run/throng.sock", url,
            throng_result_text(result));
        server_close(s);
        return NULL;
    }
    host->address = *address;
    watch(s);
    return s;
}

void server_close(server *s) {
    uint64_t deadline = system_now_us() + CLOSE_US;
    while (throng_cell_backlog(s->cell) > 0 && system_now_us() < deadline) {
        throng_cell_wait(s->cell, 10);
        for (throng_cell_event e; throng_cell_poll(s->cell, &e);) {
        }
    }
    for (size_t i = 0; i < s->host->peerCount && s->connected > 0; i++) {
        peers_forget(s, &s->host->peers[i]); /* so that a free callback can send to nobody */
    }
    send_free(s);
    receive_free(s);
    throng_cell_close(s->cell);
    if (s->timer >= 0) {
        close(s->timer);
    }
    table_free(&s->seat_of_player);
    free(s->seats);
    free(s);
}

void server_flush(server *s) {
    s->host->serviceTime = enet_time_get();
    send_tick(s);
    watch(s);
}

static void warn_of_hooks(server *s) {
    const ENetHost *host = s->host;
    if (s->said_hooks || !(host->intercept || host->compressor.context || host->checksum)) {
        return;
    }
    s->said_hooks = true;
    if (host->intercept) {
        say("the host's intercept callback will never be called: only the relay sees datagrams");
    }
    if (host->compressor.context) {
        say("the host uses compression, which the relay lacks: turn it off in the clients");
    }
    if (host->checksum) {
        say("the host uses a checksum: if it is enet_crc32, the relay needs players.checksum = true");
    }
}

/* The relay hears each peer's pings and reports those that fall silent, so the rest count as heard. */
static void count_peers_as_heard(server *s) {
    ENetHost *host = s->host;
    if (host->serviceTime - s->heard_at < ENET_PEER_PING_INTERVAL) {
        return;
    }
    s->heard_at = host->serviceTime;
    for (size_t i = 0; i < host->peerCount; i++) {
        if (s->seats[i].player != 0) {
            host->peers[i].lastSendTime = host->peers[i].lastReceiveTime = host->serviceTime;
        }
    }
}

static int exchange(server *s, ENetEvent *event) {
    s->host->serviceTime = enet_time_get();
    count_peers_as_heard(s);
    send_release_confirmed(s);
    send_tick(s);
    int result = receive_from_cell(s);
    if (result == 0 && event) {
        result = receive_dispatch(s, event);
    }
    if (result == 0) {
        send_tick(s); /* a refusal, or the world for a new link, must not wait for the next call */
    }
    watch(s);
    return result;
}

/* As in libenet, events that have already arrived come first, and only then is anything sent. */
int server_service(server *s, ENetEvent *event, enet_uint32 timeout) {
    if (event && receive_dispatch(s, event)) {
        return 1;
    }
    warn_of_hooks(s);
    uint64_t deadline = timeout > 0 ? system_now_us() + (uint64_t)timeout * 1000 : 0;
    for (;;) {
        int result = exchange(s, event);
        uint64_t now = timeout > 0 ? system_now_us() : 0;
        if (result != 0 || now >= deadline) {
            return result;
        }
        uint32_t left_ms = (uint32_t)((deadline - now + 999) / 1000);
        if (receive_has_room(s)) {
            throng_cell_wait(s->cell, left_ms);
        } else {
            (void)poll(NULL, 0, 1);
        }
    }
}
