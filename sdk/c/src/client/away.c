#include "client/state.h"

uint32_t throng_client_away_allowed(const throng_client *c) { return c ? (uint32_t)(c->session->away_allowed / MILLISECOND) : 0; }

throng_result throng_client_away(throng_client *c) {
    if (!c) {
        return THRONG_ERR_INVALID;
    }
    client_session *s = c->session;
    if (!s->attached || s->ended || s->leave_by) {
        return THRONG_ERR_NOT_CONNECTED;
    }
    if (!(s->shared & PLAYER_AWAY)) {
        return THRONG_ERR_UNSUPPORTED;
    }
    if (s->away_allowed == 0) {
        return THRONG_ERR_INVALID;
    }
    if (!s->away_at) {
        s->away_at = client_now(c);
        client_request(c, (const uint8_t[]){REQUEST_AWAY, true}, 2);
        throng_client_flush(c);
    }
    return THRONG_OK;
}

void throng_client_back(throng_client *c) {
    if (c && c->session->away_at && !c->session->ended) {
        session_come_back(c->session, client_now(c));
        client_request(c, (const uint8_t[]){REQUEST_AWAY, false}, 2); /* in case the first is yet to arrive */
    }
}
