/* Players' commands, and their time away. */
#include <stdlib.h>

#include "cell/cell.h"

throng_result throng_cell_control(throng_cell *cell, throng_player_id player, throng_object_id object) {
    mirror_object *o = NULL;
    CHECK(check_player(cell, player));
    CHECK(check_optional_object(cell, object, &o));
    CHECK(check_served(cell, LINK_INPUTS));
    roster_entry *entry = decode_find_player(&cell->events, player);
    if (!entry->commands) {
        entry->commands = calloc(1, sizeof *entry->commands);
        CHECK(entry->commands ? THRONG_OK : THRONG_ERR_MEMORY);
        entry->commands->tick = cell->tick - 1;
        cell->events.streams++;
    }
    entry->commands->object = object;
    ENCODE(&cell->out.open, OP_CONTROL, player, object);
    return THRONG_OK;
}

static bool next_of_player(const roster_entry *player, uint32_t tick, throng_command *command) {
    command_stream *s = player->commands;
    *command = (throng_command){.player = player->id, .object = s->object, .number = s->buffer.taken + 1};
    if (s->tick != tick) {
        s->tick = tick;
        s->due = buffer_start_tick(&s->buffer);
        command->missing = s->due == 0 && s->buffer.received != 0;
    }
    if (s->due == 0) {
        return command->missing;
    }
    s->due--;
    const kept_command *taken = buffer_take(&s->buffer);
    command->payload = kept_payload(taken);
    command->seen = (throng_time){taken->tick, taken->fraction / 256.0};
    return true;
}

bool throng_cell_commands(throng_cell *cell, throng_command *command) {
    if (!cell || !command) {
        return false;
    }
    decoder *d = &cell->events;
    for (; d->streams > 0 && d->next_stream < LIST_COUNT(roster_entry, d->players); d->next_stream++) {
        const roster_entry *player = &LIST_ITEMS(roster_entry, d->players)[d->next_stream];
        if (player->commands && next_of_player(player, cell->tick, command)) {
            return true;
        }
    }
    d->next_stream = 0;
    return false;
}

void cell_note_applied(throng_cell *cell) {
    const decoder *d = &cell->events;
    wire_truncate(&cell->out.applied, 0);
    for (size_t i = 0; d->streams > 0 && i < LIST_COUNT(roster_entry, d->players); i++) {
        const roster_entry *player = &LIST_ITEMS(roster_entry, d->players)[i];
        if (player->commands) {
            ENCODE(&cell->out.applied, OP_APPLIED, player->id, player->commands->buffer.taken, player->commands->buffer.depth);
        }
    }
}

throng_result throng_cell_allow_away(throng_cell *cell, throng_player_id player, int32_t away_ms) {
    CHECK(check_that(away_ms <= WIRE_MAX_AWAY_MS));
    CHECK(check_optional_player(cell, player));
    CHECK(check_served(cell, LINK_AWAY));
    uint32_t allowed = away_ms > 0 ? (uint32_t)away_ms : 0;
    if (player == 0) {
        cell->world.allows_away = away_ms >= 0;
        cell->world.away_ms = allowed;
    }
    ENCODE(&cell->out.open, OP_ALLOW_AWAY, player, away_ms >= 0, allowed);
    return THRONG_OK;
}
