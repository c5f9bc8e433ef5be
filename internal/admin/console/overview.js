/** @import {Setting, Status, Totals} from "./api.js" */
import * as api from "./api.js";
import { Charts } from "./charts.js";
import { byId, write } from "./dom.js";
import * as format from "./format.js";
import { knobs, Tuning } from "./tuning.js";

/** @typedef {{time: number, status: Status, totals: Totals, settings: Map<string, Setting>}} Reading */

const gapSeconds = 10;

// Overview feeds the header, the sliders and the charts from one reading of the relay.
export class Overview {
  #charts = new Charts();
  #tuning = new Tuning();
  /** @type {Reading | null} */
  #last = null;
  #interrupted = false;

  get status() {
    return this.#last?.status;
  }

  async refresh() {
    const askedAt = performance.now();
    const [status, totals, settings] = await Promise.all([api.status(), api.totals(), api.settings()]).catch((error) => {
      this.#interrupted = true;
      throw error;
    });
    const [last, now, interrupted] = [this.#last, { time: totals.time, status, totals, settings }, this.#interrupted];
    [this.#last, this.#interrupted] = [now, false];
    showHeader(now);
    this.#tuning.show(status, settings, askedAt);
    showGame(settings.get("web.origins")?.value);
    if (!last) return;
    if (totals.started !== last.totals.started) this.#skip(now, ["restart"]);
    else if (interrupted) this.#skip(now, ["no answer", ...changes(last, now)]);
    else if (now.time - last.time > gapSeconds) this.#skip(now, changes(last, now));
    else if (now.time > last.time) this.#chart(last, now);
  }

  /** Leaves a gap where the rates are not known. @param {Reading} now @param {string[]} marks */
  #skip(now, marks) {
    this.#charts.add(now.time, null, marks);
    write(byId("states"), "–");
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
  document.title = `${status.name} · ${status.zone} · Throng`;
  const texts = {
    "relay-name": status.name,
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

/** Links to the first page that may connect, which is the game's. @param {unknown} origins */
function showGame(origins) {
  const page = Array.isArray(origins) ? origins.find((origin) => /^https?:[^*]+$/.test(origin)) : undefined;
  byId("play").hidden = !page;
  if (page) byId("play").setAttribute("href", page);
}
