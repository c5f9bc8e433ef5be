#include "cell/dialer.h"

static void set_loopback(host *h) {
    h->families[FAMILY_V6].answer = (lookup_answer){.addresses = {{.bytes = {[15] = 1}}}, .count = 1};
    h->families[FAMILY_V4].answer = (lookup_answer){.addresses = {ip_from_v4((const uint8_t[]){127, 0, 0, 1})}, .count = 1};
}

throng_result dialer_init(dialer *d, const char *url) {
    if (!sockets_start()) {
        return THRONG_ERR_SYSTEM;
    }
    if (strncmp(url, "unix://", 7) == 0 && stream_path_fits(url + 7)) {
        memcpy(d->path, url + 7, strlen(url + 7) + 1);
        return THRONG_OK;
    }
    endpoint to;
    if (strncmp(url, "tcp://", 6) != 0 || !endpoint_parse(url + 6, &to)) {
        return THRONG_ERR_ADDRESS;
    }
    d->port = to.port;
    host_set(&d->host, to.host);
    if (to.host[0] == '\0') {
        set_loopback(&d->host);
    }
    return THRONG_OK;
}

void dialer_free(dialer *d) {
    dialer_stop(d);
    host_free(&d->host);
}

void dialer_stop(dialer *d) {
    while (d->count > 0) {
        socket_close(d->sockets[--d->count]);
    }
}

static void note_failure(dialer *d) {
    d->error = socket_error();
    race_failed(&d->race);
}

static void add_attempt(dialer *d, socket_handle s) {
    if (s == NO_SOCKET) {
        note_failure(d);
    } else {
        d->sockets[d->count++] = s;
    }
}

void dialer_start(dialer *d, uint64_t now) {
    d->race = (race){.count = 0};
    d->error = 0;
    host_refresh(&d->host, now);
    if (d->path[0] != '\0') {
        add_attempt(d, stream_dial_unix(d->path));
    }
}

/* Drops the attempts that have failed, and takes out one that has connected. */
static socket_handle take_winner(dialer *d) {
    for (size_t i = 0; i < d->count;) {
        socket_handle s = d->sockets[i];
        stream_progress progress = stream_check(s);
        if (progress == STREAM_CONNECTING) {
            i++;
            continue;
        }
        d->sockets[i] = d->sockets[--d->count];
        if (progress == STREAM_CONNECTED) {
            return s;
        }
        note_failure(d);
        socket_close(s);
    }
    return NO_SOCKET;
}

stream_progress dialer_step(dialer *d, uint64_t now, socket_handle *out) {
    host_collect(&d->host, now);
    while ((*out = take_winner(d)) == NO_SOCKET) {
        const ip_address *ip = race_next(&d->race, &d->host, now);
        if (!ip) {
            return d->count == 0 && race_exhausted(&d->race, &d->host) ? STREAM_FAILED : STREAM_CONNECTING;
        }
        socket_handle s = stream_dial(ip, d->port);
        add_attempt(d, s);
        if (s == NO_SOCKET) {
            host_note_unroutable(&d->host, ip, now);
        }
    }
    dialer_stop(d);
    return STREAM_CONNECTED;
}
