// Build: cc -O2 -Wall -o floor floor.c -lm
//
// The kernel floor: what it costs to move a relay's datagrams and do nothing else. Each player has a
// connected socket. Once a tick the server reads every waiting input through epoll, and makes one GSO
// write per player. A forked child holds the clients, which poll once a tick in staggered groups, without
// GRO. Linux, 127.0.0.1 only. Prints one JSON line; CPU is the server process's alone.
//
//   ./floor --players 2000 --datagrams 4400 --bytes 4800000 --updates 200000 [--seconds 5] [--warmup 0.5]
//
// --datagrams, --bytes (UDP payload) and --updates (the states that they stand for) are totals of one tick.
#define _GNU_SOURCE
#include <getopt.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "timing.h"

enum {
    GROUPS = 10,
    INPUT_SIZE = 28,  // 8 bytes of input inside Throng's and ENet's headers
    MAX_DATAGRAM = 4096,
    MAX_SEGMENTS = 64,
    MAX_WRITE = 65507,
};

typedef struct { int players; double datagrams, bytes, updates, seconds, warmup; } Options;

// Shared by the two processes. Clients count the datagrams whose tick is in [first, end).
typedef struct {
    _Atomic uint32_t first, end, stop;
    uint64_t delivered;
} Window;

typedef struct {
    int *sockets, epoll, segment;
    struct epoll_event *ready;
    double owed;  // the fraction of a datagram that is carried over to the next player
    uint64_t sent, inputs;
    uint8_t payload[MAX_WRITE];
} Server;

static int open_socket(struct sockaddr_in *address) {
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof *address;
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (void *)address, size) || getsockname(fd, (void *)address, &size))
        die("cannot open a socket; raise ulimit -n");
    return fd;
}

static void open_pair(int *server, int *client) {
    struct sockaddr_in at_server, at_client;
    *server = open_socket(&at_server);
    *client = open_socket(&at_client);
    if (connect(*server, (void *)&at_client, sizeof at_client) || connect(*client, (void *)&at_server, sizeof at_server))
        die("cannot connect a socket");
    setsockopt(*client, SOL_SOCKET, SO_RCVBUF, &(int){4 << 20}, sizeof(int));
}

static void count_datagrams(int fd, Window *window) {
    uint32_t datagram[MAX_DATAGRAM / 4];
    while (recv(fd, datagram, sizeof datagram, 0) >= 4)
        window->delivered += datagram[0] >= window->first && datagram[0] < window->end;
}

static void run_clients(const Options *o, const int *sockets, Window *window) {
    const uint8_t input[INPUT_SIZE] = {0};
    double turn = now();
    for (int group = 0; !window->stop; group = (group + 1) % GROUPS) {
        for (int i = group; i < o->players; i += GROUPS) {
            send(sockets[i], input, sizeof input, 0);
            count_datagrams(sockets[i], window);
        }
        sleep_until(turn = next_turn(turn, TICK / GROUPS));
    }
    for (int i = 0; i < o->players; i++) count_datagrams(sockets[i], window);
}

static void read_inputs(Server *s, int players) {
    uint8_t input[MAX_DATAGRAM];
    int count = epoll_wait(s->epoll, s->ready, players, 0);
    for (int i = 0; i < count; i++) s->inputs += recv(s->ready[i].data.fd, input, sizeof input, 0) > 0;
}

static void fan_out(Server *s, const Options *o, uint32_t tick) {
    int most = MAX_WRITE / s->segment < MAX_SEGMENTS ? MAX_WRITE / s->segment : MAX_SEGMENTS;
    for (int i = 0; i < most; i++) memcpy(s->payload + (size_t)i * s->segment, &tick, sizeof tick);
    for (int p = 0; p < o->players; p++) {
        for (s->owed += o->datagrams / o->players; s->owed >= 1;) {
            int count = s->owed < most ? (int)s->owed : most;
            if (send(s->sockets[p], s->payload, (size_t)count * s->segment, 0) < 0 && errno != EAGAIN)
                die("the kernel refused a GSO write");
            s->owed -= count;
            s->sent += count;
        }
    }
}

static void prepare(Server *s, const Options *o) {
    s->segment = (int)lround(o->bytes / o->datagrams);
    s->ready = alloc(o->players, sizeof *s->ready);
    s->epoll = epoll_create1(0);
    for (int i = 0; i < o->players; i++) {
        struct epoll_event event = {.events = EPOLLIN, .data.fd = s->sockets[i]};
        if (epoll_ctl(s->epoll, EPOLL_CTL_ADD, s->sockets[i], &event)) die("cannot watch a socket");
        if (setsockopt(s->sockets[i], SOL_UDP, UDP_SEGMENT, &s->segment, sizeof s->segment)) die("the kernel has no UDP GSO");
    }
}

// Returns the first tick that it did not play.
static uint32_t play(Server *s, const Options *o, uint32_t tick, double seconds) {
    for (double turn = now(), end = turn + seconds; now() < end; tick++) {
        read_inputs(s, o->players);
        fan_out(s, o, tick);
        sleep_until(turn = next_turn(turn, TICK));
    }
    return tick;
}

static void run_server(Server *s, const Options *o, Window *window, pid_t clients) {
    prepare(s, o);
    window->first = play(s, o, 1, o->warmup);
    s->sent = s->inputs = 0;
    double wall = now(), used = cpu();
    window->end = play(s, o, window->first, o->seconds);
    used = cpu() - used;
    wall = now() - wall;
    window->stop = 1;
    int status;
    if (waitpid(clients, &status, 0) < 0 || status) die("the clients' process failed");
    if (!window->delivered) die("nothing was delivered");

    double ticks = window->end - window->first, ratio = (double)window->delivered / (double)s->sent;
    printf("{\"players\":%d,\"tick_hz\":%.2f,\"delivered_ratio\":%.4f,\"ns_per_update\":%.2f,\"cpu_ms_per_tick\":%.3f,"
           "\"datagrams_per_tick\":%.0f,\"bytes_per_update\":%.2f,\"inputs_per_s\":%.0f}\n",
           o->players, ticks / wall, ratio, used * 1e9 / (o->updates * ticks * ratio), used * 1e3 / ticks,
           s->sent / ticks, s->sent / ticks * s->segment / o->updates, s->inputs / wall);
}

static Options parse(int argc, char **argv) {
    static const struct option flags[] = {{"players", 1, 0, 'p'}, {"datagrams", 1, 0, 'd'}, {"bytes", 1, 0, 'b'},
        {"updates", 1, 0, 'u'}, {"seconds", 1, 0, 's'}, {"warmup", 1, 0, 'w'}, {0}};
    Options o = {.seconds = 5, .warmup = 0.5};
    for (int c; (c = getopt_long(argc, argv, "", flags, NULL)) != -1;) switch (c) {
        case 'p': o.players = (int)strtol(optarg, NULL, 10); break;
        case 'd': o.datagrams = strtod(optarg, NULL); break;
        case 'b': o.bytes = strtod(optarg, NULL); break;
        case 'u': o.updates = strtod(optarg, NULL); break;
        case 's': o.seconds = strtod(optarg, NULL); break;
        case 'w': o.warmup = strtod(optarg, NULL); break;
        default: die("flags: --players --datagrams --bytes --updates --seconds --warmup");
    }
    if (o.players < 1 || o.players > 10000) die("--players is 1 to 10000");
    if (!(o.datagrams >= 1 && o.datagrams <= 1e6 && o.updates > 0)) die("--datagrams is 1 to 1000000, and --updates above 0");
    if (!(o.bytes >= 4 * o.datagrams && o.bytes <= MAX_DATAGRAM * o.datagrams)) die("--bytes is 4 to 4096 a datagram");
    if (!(o.seconds > 0 && o.seconds <= 60 && o.warmup >= 0 && o.warmup <= 60)) die("--seconds and --warmup are at most 60");
    return o;
}

int main(int argc, char **argv) {
    Options o = parse(argc, argv);
    struct rlimit files;
    if (!getrlimit(RLIMIT_NOFILE, &files)) setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    Window *window = mmap(NULL, sizeof *window, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (window == MAP_FAILED) die("out of memory");
    window->first = window->end = UINT32_MAX;

    Server server = {.sockets = alloc(o.players, sizeof(int))};
    int *clients = alloc(o.players, sizeof(int));
    for (int i = 0; i < o.players; i++) open_pair(&server.sockets[i], &clients[i]);
    pid_t child = fork();
    if (child < 0) die("cannot fork");
    if (child) {
        run_server(&server, &o, window, child);
    } else {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        run_clients(&o, clients, window);
    }
    free(server.ready);
    free(server.sockets);
    free(clients);
    return 0;
}
