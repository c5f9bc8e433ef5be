/** @import {Match, Player} from "./api.js" */
import * as api from "./api.js";
import { addressOf } from "./cluster.js";
import { byId, fillTable, find, write } from "./dom.js";
import * as format from "./format.js";

const mostRows = 100;

/** @typedef {{player: Player | Match, gone: boolean}} Row */

/** @param {Player} player */
const keyOf = (player) => `${player.id} ${player.session}`;

// Players is the list of this relay's players, and of those that a search finds on the others.
export class Players {
  /** @type {Row[]} */
  #rows = [];
  #listedFor = ""; // the query
  #sort = "id";
  #body = find("players", HTMLTableSectionElement);
  #isChosen;

  /** @param {{onChoose: (player: Player) => void, isChosen: (player: Player) => boolean}} handlers */
  constructor({ onChoose, isChosen }) {
    this.#isChosen = isChosen;
    /** @param {Event} event */
    const pickRow = ({ target }) => {
      const row = this.#rows[(target instanceof Element ? target.closest("tr")?.sectionRowIndex : -1) ?? -1];
      if (!row) return;
      const address = "relay" in row.player && addressOf(row.player);
      if (address) location.assign(address);
      else onChoose(row.player);
      this.#mark();
    };
    this.#body.addEventListener("click", pickRow);
    this.#body.addEventListener("keydown", (event) => event.key === "Enter" && pickRow(event));
    byId("sorting").addEventListener("click", ({ target }) => {
      if (target instanceof HTMLButtonElement) [this.#sort, this.#listedFor] = [target.value, ""];
    });
  }

  async refresh() {
    const query = { find: find("find", HTMLInputElement).value.trim(), sort: this.#sort, limit: String(mostRows) };
    const [here, elsewhere] = await Promise.all([api.players(query), query.find ? api.elsewhere(query.find) : null]);
    const players = [...here.players, ...elsewhere?.players ?? []];
    const held = this.#listedFor === JSON.stringify(query) && this.#body.matches(":hover, :has(:focus-visible)");
    this.#listedFor = JSON.stringify(query);
    this.#rows = inOrderOf(held ? this.#rows : [], players).slice(0, 2 * mostRows);
    fillTable(this.#body, this.#rows.map(cellsOf));
    write(byId("players-held"), held ? "held still" : "");
    write(byId("players-more"), footnote(here.total + (elsewhere?.total ?? 0), players.length, elsewhere?.unanswered ?? []));
    for (const button of byId("sorting").querySelectorAll("button")) button.classList.toggle("chosen", button.value === query.sort);
    this.#mark();
  }

  #mark() {
    this.#rows.forEach(({ player, gone }, i) => {
      const row = this.#body.rows[i];
      row.tabIndex = 0;
      row.classList.toggle("chosen", this.#isChosen(player));
      row.classList.toggle("gone", gone);
      row.classList.toggle("elsewhere", "relay" in player);
    });
  }
}

/** Keeps each row where it is, also one whose player is no longer listed, and adds the others below.
 *  @param {Row[]} rows @param {Player[]} players @returns {Row[]} */
function inOrderOf(rows, players) {
  const merged = new Map(rows.map(({ player }) => [keyOf(player), { player, gone: true }]));
  for (const player of players) merged.set(keyOf(player), { player, gone: false });
  return [...merged.values()];
}

/** @param {Row} row */
function cellsOf({ player, gone }) {
  const figures = [`${format.count(player.rtt_ms)} ms`, format.percent(player.loss), format.count(player.visible)];
  const name = "relay" in player ? `${format.name(player)} → ${player.relay}` : format.name(player);
  return [String(player.id), name, ...figures.map((text) => (gone ? "–" : text))];
}

/** @param {number} total @param {number} listed @param {string[]} unanswered */
function footnote(total, listed, unanswered) {
  const more = total > listed ? `and ${format.count(total - listed)} more` : "";
  return [total === 0 ? "No players" : more, unanswered.length > 0 ? `No answer from ${unanswered.join(", ")}` : ""].filter(Boolean).join(". ");
}
