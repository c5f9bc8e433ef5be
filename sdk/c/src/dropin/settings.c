/* What a server sets on its host and peers. Most are plain fields, so they are looked at, not intercepted. */
#include "dropin/server.h"

static const char *const notice_texts[NOTICE_COUNT] = {
    [NOTICE_INTERCEPT] = "the host's intercept callback will never be called: only the relay sees datagrams",
    [NOTICE_COMPRESSION] = "the host uses compression, which the relay lacks: turn it off in the clients",
    [NOTICE_CRC32] = "the host uses a checksum, so the relay needs players.checksum = true",
    [NOTICE_CHECKSUM] = "the host has a checksum of its own: the relay knows only enet_crc32, with players.checksum",
    [NOTICE_BANDWIDTH] = "the host's bandwidth limits have no effect: see the relay's players.input_bytes and sync.budget",
    [NOTICE_MTU] = "the MTU that the server sets does not bound datagrams: set players.mtu on the relay",
    [NOTICE_TIMEOUT] = "a peer's time-out has no effect: set players.timeout on the relay",
    [NOTICE_PING] = "a peer's ping interval has no effect: the relay does the pinging",
    [NOTICE_THROTTLE] = "a peer's throttle has no effect: the relay turns throttling off",
    [NOTICE_CHANNEL] = "a packet past the host's channel limit was dropped: clients are not told the limit",
    [NOTICE_SOCKET_OPTION] = "options on the host's socket have no effect: the relay has the players' sockets",
    [NOTICE_SOCKET_SEND] = "nothing can be sent on the host's socket: the relay has the game's port",
};

void settings_notice(server *s, notice which, bool applies) {
    if (applies && !s->noticed[which]) {
        s->noticed[which] = true;
        say("%s", notice_texts[which]);
    }
}

void settings_check_host(server *s) {
    const ENetHost *host = s->host;
    settings_notice(s, NOTICE_INTERCEPT, host->intercept != NULL);
    settings_notice(s, NOTICE_COMPRESSION, host->compressor.context != NULL);
    settings_notice(s, host->checksum == enet_crc32 ? NOTICE_CRC32 : NOTICE_CHECKSUM, host->checksum != NULL);
    settings_notice(s, NOTICE_BANDWIDTH, host->incomingBandwidth != 0 || host->outgoingBandwidth != 0);
    settings_notice(s, NOTICE_MTU, host->mtu != ENET_HOST_DEFAULT_MTU);
}

static bool has_own_timeout(const ENetPeer *peer) {
    return peer->timeoutLimit != ENET_PEER_TIMEOUT_LIMIT || peer->timeoutMinimum != ENET_PEER_TIMEOUT_MINIMUM ||
           peer->timeoutMaximum != ENET_PEER_TIMEOUT_MAXIMUM;
}

/* A deceleration of 0 turns throttling off, as the relay does anyway. */
static bool has_own_throttle(const ENetPeer *peer) {
    return peer->packetThrottleDeceleration != 0 &&
           (peer->packetThrottleDeceleration != ENET_PEER_PACKET_THROTTLE_DECELERATION ||
            peer->packetThrottleAcceleration != ENET_PEER_PACKET_THROTTLE_ACCELERATION ||
            peer->packetThrottleInterval != ENET_PEER_PACKET_THROTTLE_INTERVAL);
}

void settings_check_peer(server *s, ENetPeer *peer) {
    settings_notice(s, NOTICE_TIMEOUT, has_own_timeout(peer));
    settings_notice(s, NOTICE_PING, peer->pingInterval != ENET_PEER_PING_INTERVAL);
    settings_notice(s, NOTICE_THROTTLE, has_own_throttle(peer));
    settings_notice(s, NOTICE_MTU, peer->mtu != ENET_HOST_DEFAULT_MTU);
}
