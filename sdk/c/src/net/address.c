#include "net/address.h"

#include <stdlib.h>

enum { V4_AT = 12 };

ip_address ip_from_v4(const void *four_bytes) {
    ip_address ip = {.bytes = {[10] = 0xff, [11] = 0xff}};
    memcpy(ip.bytes + V4_AT, four_bytes, 4);
    return ip;
}

bool ip_is_v4(const ip_address *ip) {
    ip_address mapped = ip_from_v4(ip->bytes + V4_AT);
    return ip_equal(ip, &mapped);
}

bool ip_is_loopback(const ip_address *ip) {
    return ip_is_v4(ip) ? ip->bytes[V4_AT] == 127 : ip_equal(ip, &(ip_address){.bytes = {[15] = 1}});
}

/* Where a byte of the IPv4 address lies after a prefix of so many bytes. Byte 8 is reserved. */
static size_t embedded_at(size_t prefix, size_t index) { return prefix + index + (prefix <= 8 && prefix + index >= 8); }

bool ip_through_nat64(const ip_address *sample, const ip_address *v4, ip_address *out) {
    static const uint8_t prefixes[] = {12, 8, 7, 6, 5, 4};
    for (size_t p = 0; p < sizeof prefixes && !ip_is_v4(sample); p++) {
        uint8_t found[4];
        *out = *sample;
        for (size_t i = 0; i < 4; i++) {
            found[i] = sample->bytes[embedded_at(prefixes[p], i)];
            out->bytes[embedded_at(prefixes[p], i)] = v4->bytes[V4_AT + i];
        }
        if (found[0] == 192 && found[1] == 0 && found[2] == 0 && (found[3] == 170 || found[3] == 171)) {
            return true;
        }
    }
    return false;
}

void endpoint_note_working(endpoint *e, const ip_address *ip) {
    e->known = *ip;
    memset(e->avoided, 0, sizeof e->avoided);
}

void endpoint_avoid(endpoint *e, const ip_address *ip) {
    memmove(e->avoided + 1, e->avoided, sizeof e->avoided - sizeof *e->avoided);
    e->avoided[0] = *ip;
}

static uint16_t parse_port(const char *text) {
    size_t digits = strspn(text, "0123456789");
    long port = digits <= 5 && text[digits] == '\0' ? strtol(text, NULL, 10) : 0;
    return port <= UINT16_MAX ? (uint16_t)port : 0;
}

bool endpoint_parse(const char *text, endpoint *out) {
    const char *colon = strrchr(text, ':');
    if (!colon) {
        return false;
    }
    size_t size = (size_t)(colon - text);
    bool bracketed = size > 2 && text[0] == '[' && colon[-1] == ']';
    size -= bracketed ? 2 : 0;
    if (size > THRONG_MAX_TEXT) {
        return false;
    }
    *out = (endpoint){.port = parse_port(colon + 1)};
    memcpy(out->host, text + bracketed, size);
    return out->port != 0 && !strpbrk(out->host, bracketed ? "[]/ \t\r\n" : "[]/ \t\r\n:");
}
