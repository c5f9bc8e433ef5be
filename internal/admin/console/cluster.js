/** @import {Match, Relay, Status} from "./api.js" */
import * as api from "./api.js";
import { byId, fillTable, find, link, messageOf, write } from "./dom.js";
import * as format from "./format.js";

/** Returns the address of another relay's console, or "". @param {Relay | Match} relay */
const consoleOf = (relay) => (/^https?:\/\//.test(relay.console) ? relay.console : "");

/** Returns the address that opens a player's card on its own relay, or "". @param {Match} match */
export function addressOf(match) {
  const base = consoleOf(match);
  return base && `${base}#${new URLSearchParams({ player: String(match.id), session: match.session })}`;
}

/** Reads what addressOf wrote. */
export function linkedPlayer() {
  const query = new URLSearchParams(location.hash.slice(1));
  const id = Number(query.get("player"));
  return Number.isInteger(id) && id > 0 && id < 2 ** 32 ? { id, session: query.get("session") ?? undefined } : null;
}

/** @param {Status | undefined} self */
export async function refreshZones(self) {
  const body = find("zones", HTMLTableSectionElement);
  try {
    const { zones } = await api.zones();
    const relays = zones.flatMap((zone) => (zone.relays ?? []).map((relay) => ({ zone, relay })));
    fillTable(body, relays.map(({ zone, relay }) => [
      zone.name, null, relay.role, `${format.count(relay.players)} / ${format.short(relay.players_max)}`, format.state(relay),
    ]));
    relays.forEach(({ zone, relay }, i) => {
      const isSelf = relay.name === self?.name && zone.name === self.zone;
      body.rows[i].classList.toggle("chosen", isSelf);
      link(body.rows[i].cells[1], relay.name, isSelf ? "" : consoleOf(relay));
    });
    write(byId("zones-note"), relays.length === 1 ? "1 relay" : `${relays.length} relays`);
  } catch (error) {
    if (!api.isRefusal(error, 503)) throw error;
    fillTable(body, []);
    write(byId("zones-note"), messageOf(error)); // the cluster is down, but this relay is not
  }
}
