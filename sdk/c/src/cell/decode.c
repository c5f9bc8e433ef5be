#include "cell/decode.h"

#include <math.h>
#include <stdlib.h>

roster_entry *decode_find_player(const decoder *d, throng_player_id id) {
    uint32_t index = table_get(&d->player_index, id);
    return index == TABLE_NONE ? NULL : &LIST_ITEMS(roster_entry, d->players)[index];
}

static void remove_player(decoder *d, roster_entry *player) {
    roster_entry *players = LIST_ITEMS(roster_entry, d->players);
    throng_player_id id = player->id;
    for (size_t i = 0; i < LIST_COUNT(char *, player->names); i++) {
        free(LIST_ITEMS(char *, player->names)[i]);
    }
    wire_writer_free(&player->names);
    d->streams -= player->commands != NULL;
    d->next_stream = 0;
    free(player->commands);
    d->players.size -= sizeof *player;
    *player = players[LIST_COUNT(roster_entry, d->players)];
    table_set(&d->player_index, player->id, (uint32_t)(player - players));
    table_remove(&d->player_index, id);
}

bool decode_drop_player(decoder *d, throng_player_id *player) {
    if (d->players.size == 0) {
        return false;
    }
    roster_entry *last = &LIST_ITEMS(roster_entry, d->players)[LIST_COUNT(roster_entry, d->players) - 1];
    *player = last->id;
    remove_player(d, last);
    return true;
}

void decode_free(decoder *d) {
    for (throng_player_id player = 0; decode_drop_player(d, &player);) {
    }
    wire_writer_free(&d->players);
    table_free(&d->player_index);
}

void decode_blank(throng_cell_event *event) {
    static const throng_cell_event blank = {.name = "", .text = "", .zone = ""};
    memcpy(event, &blank, sizeof blank);
}

static char *terminate(char *into, throng_bytes text) {
    if (text.size > 0) {
        memcpy(into, text.data, text.size);
    }
    into[text.size] = '\0';
    return into;
}

const char *decode_keep_text(decoder *d, throng_bytes text) { return terminate(d->text, text); }

static void require(wire_reader *r, bool holds) {
    if (!holds) {
        wire_fail(r);
    }
}

static bool is_whole(const wire_reader *r) { return !r->failed && r->left == 0; }

static uint32_t read_up_to(wire_reader *r, uint32_t most) {
    uint32_t value = wire_read_var(r);
    require(r, value <= most);
    return r->failed ? 0 : value;
}

static bool read_switch(wire_reader *r) {
    uint8_t value = wire_read_u8(r);
    require(r, value <= 1);
    return value == 1;
}

static float read_finite(wire_reader *r) {
    float value = wire_read_f32(r);
    require(r, isfinite(value));
    return value;
}

/* Reasons that this release does not know pass through. */
static throng_reason read_reason(wire_reader *r) { return (throng_reason)read_up_to(r, THRONG_REASON_LIMIT_); }

static throng_bytes read_last_text(wire_reader *r, size_t most) {
    throng_bytes text = wire_read_rest(r, most);
    require(r, wire_is_utf8(text));
    return text;
}

static void read_address(wire_reader *r, throng_address *address) {
    throng_bytes ip = wire_read_fixed(r, sizeof address->ip);
    if (ip.size > 0) {
        memcpy(address->ip, ip.data, ip.size);
    }
    address->port = (uint16_t)read_up_to(r, UINT16_MAX);
}

static decoded verdict(const wire_reader *r, throng_cell_event *event, throng_cell_event_kind kind) {
    event->kind = kind;
    return is_whole(r) ? DECODED_EVENT : DECODED_MALFORMED;
}

static decoded decode_join(decoder *d, wire_reader *r, throng_cell_event *e) {
    e->player = wire_read_var(r);
    e->kept = read_switch(r);
    read_address(r, &e->address);
    e->rtt_ms = wire_read_var(r);
    e->code = wire_read_var(r);
    e->channels = wire_read_var(r);
    e->data = wire_read_bytes(r, THRONG_MAX_DATA);
    e->claims = wire_read_bytes(r, THRONG_MAX_TOKEN);
    e->handover = wire_read_bytes(r, THRONG_MAX_DATA);
    if (!is_whole(r) || e->player == 0 || decode_find_player(d, e->player)) {
        return DECODED_MALFORMED;
    }
    if (!LIST_RESERVE(roster_entry, d->players) ||
        !table_set(&d->player_index, e->player, (uint32_t)LIST_COUNT(roster_entry, d->players))) {
        return DECODED_NO_MEMORY;
    }
    LIST_PUSH(roster_entry, d->players, ((roster_entry){.id = e->player, .rtt_ms = e->rtt_ms}));
    return verdict(r, e, THRONG_CELL_JOIN);
}

static decoded decode_name(roster_entry *player, wire_reader *r) {
    uint32_t id = read_up_to(r, WIRE_MAX_INPUT_NAMES - 1);
    throng_bytes text = read_last_text(r, THRONG_MAX_NAME);
    if (r->failed || text.size == 0 || id != LIST_COUNT(char *, player->names)) {
        return DECODED_MALFORMED;
    }
    char *name = LIST_RESERVE(char *, player->names) ? malloc(text.size + 1) : NULL;
    if (!name) {
        return DECODED_NO_MEMORY;
    }
    LIST_PUSH(char *, player->names, terminate(name, text));
    return DECODED_NOTHING;
}

static decoded decode_input(const roster_entry *player, wire_reader *r, throng_cell_event *e) {
    uint32_t name = wire_read_var(r);
    if (name >= LIST_COUNT(char *, player->names)) {
        return DECODED_MALFORMED;
    }
    e->name = LIST_ITEMS(char *, player->names)[name];
    e->flags = read_switch(r) ? 0 : THRONG_UNRELIABLE;
    e->tick = wire_read_var(r);
    e->data = wire_read_rest(r, THRONG_MAX_PAYLOAD);
    return verdict(r, e, THRONG_CELL_INPUT);
}

static decoded decode_command(roster_entry *player, wire_reader *r) {
    uint32_t number = wire_read_var(r), tick = wire_read_var(r);
    uint8_t fraction = wire_read_u8(r);
    throng_bytes payload = wire_read_rest(r, THRONG_MAX_COMMAND);
    bool in_turn = !r->failed && player->commands && buffer_add(&player->commands->buffer, number, tick, fraction, payload);
    return in_turn ? DECODED_NOTHING : DECODED_MALFORMED;
}

static decoded decode_packet(wire_reader *r, throng_cell_event *e) {
    e->channel = wire_read_u8(r);
    e->flags = wire_read_u8(r);
    require(r, (e->flags & ~(uint32_t)(THRONG_UNRELIABLE | THRONG_UNSEQUENCED)) == 0);
    e->data = wire_read_rest(r, THRONG_MAX_PAYLOAD);
    return verdict(r, e, THRONG_CELL_PACKET);
}

static decoded decode_leave(decoder *d, roster_entry *player, wire_reader *r, throng_cell_event *e) {
    e->reason = read_reason(r);
    e->code = wire_read_var(r);
    if (is_whole(r)) {
        remove_player(d, player);
    }
    return verdict(r, e, THRONG_CELL_LEAVE);
}

/* The game hears of a player only between its JOIN and its LEAVE. */
static decoded decode_about_player(decoder *d, uint8_t kind, wire_reader *r, throng_cell_event *e) {
    e->player = wire_read_var(r);
    roster_entry *player = decode_find_player(d, e->player);
    if (!player) {
        return r->failed ? DECODED_MALFORMED : DECODED_NOTHING;
    }
    switch (kind) {
    case RELAY_INPUT:
        return decode_input(player, r, e);
    case RELAY_COMMAND:
        return decode_command(player, r);
    case RELAY_AWAY:
    case RELAY_BACK:
        return verdict(r, e, kind == RELAY_AWAY ? THRONG_CELL_AWAY : THRONG_CELL_BACK);
    case RELAY_PACKET:
        return decode_packet(r, e);
    case RELAY_NAME:
        return decode_name(player, r);
    case RELAY_LEAVE:
        return decode_leave(d, player, r, e);
    case RELAY_READY:
        return verdict(r, e, THRONG_CELL_READY);
    case RELAY_STATS:
        read_address(r, &e->address);
        e->rtt_ms = player->rtt_ms = wire_read_var(r);
        e->loss = read_finite(r);
        return verdict(r, e, THRONG_CELL_STATS);
    case RELAY_TRANSFER_FAILED:
        e->reason = read_reason(r);
        return verdict(r, e, THRONG_CELL_TRANSFER_FAILED);
    default:
        e->object = wire_read_var(r);
        return verdict(r, e, kind == RELAY_ENTER ? THRONG_CELL_ENTER : THRONG_CELL_EXIT);
    }
}

static decoded decode_density(decoder *d, wire_reader *r, throng_cell_event *e) {
    e->spots = d->spots;
    e->spot_count = read_up_to(r, DECODE_MAX_SPOTS);
    for (throng_spot *spot = d->spots; spot < d->spots + e->spot_count; spot++) {
        spot->room = wire_read_var(r);
        spot->x = read_finite(r);
        spot->y = read_finite(r);
        spot->players = wire_read_var(r);
        spot->objects = wire_read_var(r);
    }
    return verdict(r, e, THRONG_CELL_DENSITY);
}

static decoded decode_governor(wire_reader *r, throng_cell_event *e) {
    e->governor.level = wire_read_var(r);
    e->governor.far_rate = read_finite(r);
    e->governor.max_visible = wire_read_var(r);
    e->governor.radius = read_finite(r);
    return verdict(r, e, THRONG_CELL_GOVERNOR);
}

static decoded decode_zone_call(decoder *d, wire_reader *r, throng_cell_event *e) {
    e->zone = decode_keep_text(d, wire_read_text(r, THRONG_MAX_TEXT));
    throng_bytes name = wire_read_text(r, THRONG_MAX_NAME);
    require(r, name.size > 0);
    e->name = terminate(d->name, name);
    e->data = wire_read_rest(r, THRONG_MAX_PAYLOAD);
    return verdict(r, e, THRONG_CELL_ZONE_CALL);
}

decoded decode_event(decoder *d, throng_bytes message, throng_cell_event *event) {
    wire_reader r = wire_reader_of(message.data, message.size);
    uint8_t kind = wire_read_u8(&r);
    decode_blank(event);
    if ((kind >= RELAY_READY && kind <= RELAY_EXIT) || kind == RELAY_TRANSFER_FAILED || kind == RELAY_COMMAND || kind == RELAY_AWAY ||
        kind == RELAY_BACK) {
        return decode_about_player(d, kind, &r, event);
    }
    switch (kind) {
    case RELAY_JOIN:
        return decode_join(d, &r, event);
    case RELAY_CLOSE:
        event->reason = read_reason(&r);
        event->text = decode_keep_text(d, wire_read_text(&r, THRONG_MAX_TEXT));
        return verdict(&r, event, THRONG_CELL_DETACHED);
    case RELAY_DENSITY:
        return decode_density(d, &r, event);
    case RELAY_GOVERNOR:
        return decode_governor(&r, event);
    case RELAY_WARNING:
        event->text = decode_keep_text(d, read_last_text(&r, THRONG_MAX_TEXT));
        return verdict(&r, event, THRONG_CELL_WARNING);
    case RELAY_ZONE_CALL:
        return decode_zone_call(d, &r, event);
    default:
        return DECODED_NOTHING;
    }
}
