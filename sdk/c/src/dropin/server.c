#include "dropin/server.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "wire/system.h"

#define CLOSE_US 1000000 /* for flushed packets to reach the relay */
#define BEAT_US 250000   /* between looks at the peers, and between the ticks of a server that has nothing to send */

/* host->socket is an epoll descriptor that is readable when the link has work, for servers that wait on it
 * in a loop of their own. This keeps it up to date, with no system call while nothing changes. */
static void watch(server *s) {
    const throng_cell *cell = s->cell;
    short events = cell_wants_to_write(cell) ? POLLIN | POLLOUT : POLLIN;
    bool fresh = cell->attempts != s->watched_attempt;
    if (cell->fd >= 0 && (fresh || events != s->watched_events)) {
        struct epoll_event wanted = {.events = events & POLLOUT ? EPOLLIN | EPOLLOUT : EPOLLIN};
        (void)epoll_ctl(s->host->socket, fresh ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, cell->fd, &wanted);
        s->watched_attempt = cell->attempts;
        s->watched_events = events;
    }
    uint64_t deadline = cell_deadline(cell);
    if (deadline == 0 || deadline > s->beat_us) {
        deadline = s->beat_us;
    }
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
    *s = (server){.host = host, .tick = 1, .timer = -1, .beat_us = system_now_us()};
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

/* The relay hears each peer's pings and reports those that fall silent, so the rest count as heard. */
static void look_at_peers(server *s) {
    ENetHost *host = s->host;
    for (size_t i = 0; i < host->peerCount; i++) {
        if (s->seats[i].player != 0) {
            host->peers[i].lastSendTime = host->peers[i].lastReceiveTime = host->serviceTime;
            settings_check_peer(s, &host->peers[i]);
        }
    }
}

/* Sends what is queued. A server that has ended no tick for a whole beat ends an empty one, by which the relay tells
 * it from one that hangs. */
static void send_and_beat(server *s) {
    s->host->serviceTime = enet_time_get();
    settings_check_host(s);
    uint64_t now = system_now_us();
    if (now < s->beat_us) {
        send_tick(s);
        return;
    }
    s->beat_us = now + BEAT_US;
    look_at_peers(s);
    send_tick(s);
    if (throng_cell_tick(s->cell) == s->beat_tick) {
        (void)throng_cell_end_tick(s->cell);
    }
    s->beat_tick = throng_cell_tick(s->cell);
}

void server_flush(server *s) {
    send_and_beat(s);
    watch(s);
}

static int exchange(server *s, ENetEvent *event) {
    send_release_confirmed(s);
    send_and_beat(s);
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
    uint64_t deadline = timeout > 0 ? system_now_us() + (uint64_t)timeout * 1000 : 0;
    for (;;) {
        int result = exchange(s, event);
        uint64_t now = timeout > 0 ? system_now_us() : 0;
        if (result != 0 || now >= deadline) {
            return result;
        }
        uint64_t wake = deadline < s->beat_us ? deadline : s->beat_us;
        uint32_t left_ms = wake > now ? (uint32_t)((wake - now + 999) / 1000) : 0;
        if (receive_has_room(s)) {
            throng_cell_wait(s->cell, left_ms);
        } else {
            (void)poll(NULL, 0, 1);
        }
    }
}
