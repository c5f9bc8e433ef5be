/* Holds Noise and the tunnel to testdata/seal.txt. */
#include <sodium.h>

#include "seal/tunnel.h"
#include "shared_file.h"

static uint8_t out[LINE_SIZE];

static const char *word(void) { return strtok(NULL, " \n"); }

/* The next word's bytes, with a NUL after them. They last for 16 calls. */
static throng_bytes hex(void) {
    static uint8_t kept[16][LINE_SIZE / 2];
    static size_t turn;
    throng_bytes bytes = from_hex(word());
    uint8_t *copy = memcpy(kept[turn++ % 16], bytes.data, bytes.size);
    copy[bytes.size] = 0;
    return wire_bytes(copy, bytes.size);
}

static void check_noise(void) {
    throng_bytes words[12], none = wire_bytes(NULL, 0);
    for (size_t i = 0; i < 12; i++) {
        words[i] = hex();
    }
    uint8_t relay[NOISE_KEY];
    noise_handshake h;
    noise_keys keys;
    REQUIRE(crypto_scalarmult_base(relay, words[1].data) == 0 && noise_start(&h, words[0], relay, words[2].data, words[4], out));
    REQUIRE(wire_equal(words[5], wire_bytes(out, words[4].size + NOISE_OVERHEAD)));
    REQUIRE(noise_finish(&h, words[7], out, &keys) && wire_equal(words[6], wire_bytes(out, words[7].size - NOISE_OVERHEAD)));
    noise_seal(keys.sending, 0, none, words[8], out);
    REQUIRE(wire_equal(words[9], wire_bytes(out, words[8].size + NOISE_TAG)));
    REQUIRE(noise_open(keys.receiving, 0, none, words[11], out) && wire_equal(words[10], wire_bytes(out, words[11].size - NOISE_TAG)));
}

static void check_key(const char *family) {
    throng_bytes text = hex();
    tunnel t;
    uint8_t key[NOISE_KEY];
    if (strcmp(family, "weakkey") == 0) {
        REQUIRE(!tunnel_start(&t, text.data, 0, out) && !tunnel_parse_key(sodium_bin2hex((char *)out, 65, text.data, NOISE_KEY), key));
    } else if (strcmp(family, "badkey") == 0) {
        REQUIRE(!tunnel_parse_key((const char *)text.data, key));
    } else {
        REQUIRE(tunnel_parse_key((const char *)text.data, key) && wire_equal(hex(), wire_bytes(key, sizeof key)));
        REQUIRE(tunnel_start(&t, key, 0, out) && wire_equal(hex(), wire_bytes(t.request + 6, 4)));
    }
}

static void check_tunnel(tunnel *t, const char *family) {
    static const char *const outcomes[] = {"dropped", "cookie", "refusal=%d", "open"};
    if (strcmp(family, "start") == 0) {
        (void)word();
        throng_bytes key = hex();
        uint32_t id = (uint32_t)strtoul(word(), NULL, 10);
        REQUIRE(tunnel_start(t, key.data, id, hex().data));
    } else if (strcmp(family, "request") == 0) {
        REQUIRE(wire_equal(hex(), tunnel_next_request(t, t->request_at)));
    } else if (strcmp(family, "handshake") == 0) {
        tunnel_news news = tunnel_take_handshake(t, hex());
        (void)snprintf((char *)out, sizeof out, outcomes[news], t->refusal);
        require_text((char *)out, word());
    } else if (strcmp(family, "seal") == 0) {
        t->sent = strtoull(word(), NULL, 10);
        size_t size = tunnel_seal(t, hex(), out);
        REQUIRE(wire_equal(hex(), wire_bytes(out, size)));
    } else if (strcmp(family, "open") == 0) {
        throng_bytes sealed = hex();
        if (tunnel_unseal(t, sealed, out)) {
            REQUIRE(wire_equal(hex(), wire_bytes(out, sealed.size - TUNNEL_OVERHEAD)));
        } else {
            require_text("dropped", word());
        }
    } else {
        require_text(family, "relay");
    }
}

int main(int argc, char **argv) {
    static char line[LINE_SIZE];
    FILE *file = open_shared(argc, argv, "seal.txt");
    tunnel t;
    int lines = 0;
    REQUIRE(sodium_init() >= 0);
    while (fgets(line, sizeof line, file)) {
        const char *family = strtok(line, " \n");
        if (!family || family[0] == '#') {
            continue;
        }
        if (strcmp(family, "noise") == 0) {
            check_noise();
        } else if (strstr(family, "key")) {
            check_key(family);
        } else {
            check_tunnel(&t, family);
        }
        lines++;
    }
    (void)fclose(file);
    printf("%d lines\n", lines);
    REQUIRE(lines > 0);
    return 0;
}
