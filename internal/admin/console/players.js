/** @import {Player, PlayerView} from "./api.js" */
import * as api from "./api.js";
import { byId, fillTable, find, make, messageOf, write } from "./dom.js";
import * as format from "./format.js";

const mostRows = 100;

// Players is the list of players, and the card of the one that is chosen.
export class Players {
  chosen = 0; // a player's id, or 0

  /** @type {Player[]} */
  #listed = [];
  #sort = "id";
  #body = find("players", HTMLTableSectionElement);
  #hint = byId("why").textContent ?? "";

  /** @param {(player: Player) => void} reveal */
  constructor(reveal) {
    /** @param {Event} event */
    const pickRow = ({ target }) => {
      const player = this.#listed[(target instanceof Element ? target.closest("tr")?.sectionRowIndex : -1) ?? -1];
      if (!player) return;
      this.choose(player.id);
      reveal(player);
    };
    this.#body.addEventListener("click", pickRow);
    this.#body.addEventListener("keydown", (event) => event.key === "Enter" && pickRow(event));
    byId("sorting").addEventListener("click", ({ target }) => {
      if (target instanceof HTMLButtonElement) this.#sort = target.value;
    });
    byId("deselect").addEventListener("click", () => this.choose(0));
    byId("kick").addEventListener("click", () => this.#kick());
  }

  async refresh() {
    const query = { find: find("find", HTMLInputElement).value.trim(), sort: this.#sort, limit: String(mostRows) };
    const { total, players } = await api.players(query);
    this.#listed = players;
    fillTable(this.#body, players.map((p) => [String(p.id), p.name || "–", `${format.count(p.rtt_ms)} ms`, format.percent(p.loss), format.count(p.visible)]));
    const more = total > players.length ? `and ${format.count(total - players.length)} more` : "";
    write(byId("players-more"), total === 0 ? "No players" : more);
    for (const button of byId("sorting").querySelectorAll("button")) button.classList.toggle("chosen", button.value === query.sort);
    this.#markChosen();
  }

  /** @param {number} id */
  choose(id) {
    this.chosen = id;
    byId("selection").hidden = true;
    write(byId("why"), this.#hint);
    this.#markChosen();
  }

  #markChosen() {
    Array.from(this.#body.rows).forEach((row, i) => {
      row.tabIndex = 0;
      row.classList.toggle("chosen", this.#listed[i].id === this.chosen);
    });
  }

  /** Fetches and shows the chosen player. @returns {Promise<PlayerView | null>} */
  async follow() {
    const id = this.chosen;
    if (id === 0) return null;
    const player = await api.player(id).catch((error) => {
      if (error instanceof api.Refusal && error.status === 404) return null;
      throw error;
    });
    if (id !== this.chosen) return null;
    if (player) showCard(player);
    else this.choose(0);
    return player;
  }

  /** @param {number} object */
  async explain(object) {
    if (this.chosen === 0) return;
    const text = await api.why(this.chosen, object).then(
      (why) => `Object ${object} is ${why.visible ? "in" : "out of"} view: ${why.text}`,
      messageOf,
    );
    write(byId("why"), text);
  }

  async #kick() {
    const id = this.chosen;
    if (!confirm(`Kick player ${id}?`)) return;
    await api.kick(id).catch((error) => write(byId("why"), messageOf(error)));
  }
}

/** @param {PlayerView} player */
function showCard(player) {
  const facts = Object.entries({
    Player: `${player.id}, ${player.phase}`,
    Address: player.address,
    Port: String(player.port),
    Transport: player.transport,
    "Round trip": `${format.count(player.rtt_ms)} ms`,
    Loss: format.percent(player.loss),
    Radius: player.focus ? format.rounded(player.radius) : "no focus",
    "In view": format.count(player.view.length),
    Backlog: format.bytes(player.backlog),
  });
  const list = byId("selection-facts");
  if (list.children.length === 0) list.append(...facts.flatMap(([name]) => [make("dt", { textContent: name }), make("dd")]));
  facts.forEach(([, text], i) => write(list.children[2 * i + 1], text));
  write(byId("selection-name"), player.name || `Player ${player.id}`);
  byId("selection").hidden = false;
}
