/** @import {Setting, Status, Totals} from "./api.js" */
import * as api from "./api.js";
import { Charts } from "./charts.js";
import { byId, fillTable, find, messageOf, write } from "./dom.js";
import * as format from "./format.js";
import { knobs, Tuning } from "./tuning.js";

/** @typedef {{time: number, status: Status, totals: Totals, settings: Map<string, Setting>}} Reading */

// Overview feeds the header, the sliders and the charts from one reading of the relay.
export class Overview {
  #charts = new Charts();
  #tuning = new Tuning();
  /** @type {Reading | null} */
  #last = null;

  async refresh() {
    const [status, totals, settings] = await Promise.all([api.status(), api.totals(), api.settings()]);
    const { time } = totals;
    const [last, now] = [this.#last, { time, status, totals, settings }];
    this.#last = now;
    showHeader(now);
    this.#tuning.show(status, settings);
    const restarted = last && status.uptime_s < last.status.uptime_s;
    if (last && !restarted && time > last.time) this.#chart(last, now);
  }

  /** @param {Reading} last @param {Reading} now */
  #chart(last, now) {
    /** @param {keyof Totals} name */
    const rate = (name) => Math.max(0, now.totals[name] - last.totals[name]) / (now.time - last.time);
    const fanOut = rate("fanouts") > 0 ? (1000 * rate("fanout_seconds")) / rate("fanouts") : null;
    this.#charts.add(now.time, { players: now.status.players, fanOut, sent: rate("sent_bytes"), drops: rate("drops") }, changes(last, now));
    write(byId("states"), `${format.short(rate("states"))}/s`);
  }
}

/** @param {Reading} reading */
function showHeader({ status, totals }) {
  document.title = `${status.zone} · Throng`;
  document.body.classList.remove("stale");
  byId("state").className = `pill ${status.ready ? "good" : "warn"}`;
  const texts = {
    state: format.state(status),
    identity: [`zone ${status.zone}`, status.role, status.protocol].join(" · "),
    "players-count": format.count(status.players),
    queued: format.count(status.players_queued),
    away: format.count(status.players_away),
    objects: format.count(status.objects),
    "mean-view": format.count(totals.visible / (status.players || 1)),
    "tick-rate": `${status.tick_hz.toFixed(1)} Hz`,
    uptime: format.duration(status.uptime_s),
  };
  for (const [id, text] of Object.entries(texts)) write(byId(id), text);
  byId("identity").title = `Throng ${status.version}`;
}

/** Names what changed, whether by an operator, a reload, the cell or the governor. @param {Reading} last @param {Reading} now */
function changes(last, now) {
  const tuned = knobs
    .filter(({ field }) => now.status[field] !== last.status[field])
    .map(({ field }) => `${field} ${now.status[field] ? format.short(now.status[field]) : "off"}`);
  const set = [...now.settings.values()]
    .filter(({ key, text }) => text !== last.settings.get(key)?.text && !knobs.some((knob) => knob.key === key))
    .map(({ key, text }) => (text.length > 12 ? key : `${key} ${text}`));
  const governed = now.status.governor_level === last.status.governor_level ? [] : [`governor ${now.status.governor_level}`];
  return [...tuned, ...set, ...governed];
}

export async function refreshZones() {
  try {
    const { zones } = await api.zones();
    const relays = zones.flatMap((zone) => (zone.relays ?? []).map((relay) => ({ zone, relay })));
    fillTable(find("zones", HTMLTableSectionElement), relays.map(({ zone, relay }) => [
      zone.name, relay.name, relay.role, `${format.count(relay.players)} / ${format.short(relay.players_max)}`, format.state(relay),
    ]));
    write(byId("zones-note"), relays.length === 1 ? "1 relay" : `${relays.length} relays`);
  } catch (error) {
    if (!(error instanceof api.Refusal) || error.status !== 503) throw error;
    write(byId("zones-note"), messageOf(error)); // the cluster is down, but this relay is not
  }
}
