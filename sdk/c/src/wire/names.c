#include "throng/common.h"

const char *throng_reason_name(throng_reason reason) {
    static const char *const names[] = {
        "left",           "kicked",         "refused",          "timeout",
        "too_slow",       "full",           "draining",         "no_cell",
        "protocol_error", "version",        "rate_limited",     "too_large",
        "input_overflow", "address_limit",  "token_missing",    "token_invalid",
        "token_expired",  "token_replayed", "token_wrong_zone", "token_algorithm",
        "ticket_invalid", "ticket_expired", "ticket_replayed",  "session_unknown",
        "internal_error", "transferred",    "stream_gap",       "cell_busy",
        "wrong_secret",   "unreachable",    "relay_lost",       "join_timeout",
        "replaced",       "encryption_required", "wrong_key",    "away",
    };
    return (size_t)reason < sizeof names / sizeof *names ? names[reason] : "unknown";
}

const char *throng_result_text(throng_result result) {
    switch (result) {
    case THRONG_OK:
        return "ok";
    case THRONG_ERR_INVALID:
        return "an argument is missing or out of range";
    case THRONG_ERR_TOO_LARGE:
        return "bytes or text are past their size limit";
    case THRONG_ERR_LIMIT:
        return "too many objects, names, layouts, groups or buffered calls";
    case THRONG_ERR_MEMORY:
        return "out of memory";
    case THRONG_ERR_UNSUPPORTED:
        return "the relay is too old for this";
    case THRONG_ERR_KEY:
        return "the relay's key is not the 64 hexadecimal digits that `throng keygen` printed";
    case THRONG_ERR_ADDRESS:
        return "the address is malformed";
    case THRONG_ERR_SYSTEM:
        return "the system gave no socket or no random bytes";
    case THRONG_ERR_UNKNOWN_OBJECT:
        return "no object has that id";
    case THRONG_ERR_UNKNOWN_PLAYER:
        return "no player has that id";
    case THRONG_ERR_DUPLICATE_OBJECT:
        return "an object has that id already";
    case THRONG_ERR_NOT_CONNECTED:
        return "not connected";
    case THRONG_ERR_BACKLOG:
        return "too much is waiting to be sent";
    }
    return "unknown result";
}
