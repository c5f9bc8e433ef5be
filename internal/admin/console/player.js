/** @import {Player, PlayerView} from "./api.js" */
import * as api from "./api.js";
import { addressOf } from "./cluster.js";
import { byId, fillList, link, messageOf, write } from "./dom.js";
import * as format from "./format.js";
import { KickPrompt } from "./kick.js";

const searchEveryMs = 1000; // a search asks every relay

/**
 * @typedef {object} Choice
 * @property {number} id
 * @property {string} [session] once it is known, since the id may come to mean someone else
 * @property {string} [name]
 * @property {PlayerView} [last] as this relay last gave it
 * @property {number} [searchedAt]
 */

// PlayerCard shows the player that is chosen, or where it has gone.
export class PlayerCard {
  /** @type {Choice | null} */
  #choice = null;
  #hint = byId("why").textContent ?? "";
  #reveal;

  /** @param {(player: Player) => void} reveal */
  constructor(reveal) {
    this.#reveal = reveal;
    const prompt = new KickPrompt();
    byId("deselect").addEventListener("click", () => this.choose(null));
    byId("kick").addEventListener("click", () => this.#choice?.last && prompt.open(this.#choice.last));
  }

  /** @param {Pick<Choice, "id" | "session" | "name"> | null} player */
  choose(player) {
    this.#choice = player && { id: player.id, session: player.session, name: player.name };
    byId("selection").hidden = true;
  }

  /** @param {Player} player */
  isChosen({ id, session }) {
    return id === this.#choice?.id && session === (this.#choice.session ?? session);
  }

  /** Fetches and shows the player, and why it sees an object or not.
   *  @param {number} object an id, or 0 @param {string} zone this relay's @returns {Promise<PlayerView | null>} */
  async follow(object, zone) {
    const choice = this.#choice;
    if (!choice) return null;
    const [player, why] = await Promise.all([api.player(choice.id), object ? explain(choice.id, object) : this.#hint]);
    if (choice !== this.#choice) return null;
    if (!player || !this.isChosen(player)) {
      await this.#search(choice, zone);
      return null;
    }
    showFacts(player);
    write(byId("why"), why);
    if (!choice.last) this.#reveal(player);
    Object.assign(choice, { session: player.session, name: player.name, last: player });
    return player;
  }

  /** @param {Choice} choice @param {string} zone */
  async #search(choice, zone) {
    if (performance.now() < (choice.searchedAt ?? -Infinity) + searchEveryMs) return;
    choice.searchedAt = performance.now();
    const departure = choice.session ? await api.departure(choice.session) : null;
    const session = departure ? departure.next : choice.session;
    const { players } = session === "" ? { players: [] } : await api.elsewhere(session ?? String(choice.id));
    const match = players.find((p) => (session ? p.session === session : p.id === choice.id && p.zone === zone));
    if (choice !== this.#choice) return;
    let fate = choice.last ? "Is no longer on this relay." : "Is not on this relay.";
    if (departure) fate = fates[departure.reason] ?? `Has left, with the reason ${departure.reason}.`;
    if (match) fate += ` It is player ${match.id} in zone ${match.zone}, on`;
    write(byId("selection-name"), format.name(match ?? choice));
    write(byId("selection-fate"), fate);
    link(byId("selection-relay"), match?.relay ?? "", match ? addressOf(match) : "");
    show(false);
  }
}

/** @type {Record<string, string | undefined>} */
const fates = { left: "Has left.", kicked: "Was kicked.", transferred: "Took a portal." };

/** @param {number} player @param {number} object */
async function explain(player, object) {
  try {
    const why = await api.why(player, object);
    return `Object ${object} is ${why.visible ? "in" : "out of"} view: ${why.text}`;
  } catch (error) {
    if (!api.isRefusal(error, 404)) throw error;
    return messageOf(error);
  }
}

/** @param {PlayerView} player */
function showFacts(player) {
  fillList(byId("selection-facts"), Object.entries({
    Player: `${player.id}, ${player.phase}`,
    Address: player.address,
    Port: String(player.port),
    Transport: player.transport,
    "Round trip": `${format.count(player.rtt_ms)} ms`,
    Loss: format.percent(player.loss),
    Radius: player.focus ? format.rounded(player.radius) : "no focus",
    "In view": format.count(player.view.length),
    Backlog: format.bytes(player.backlog),
  }));
  write(byId("selection-name"), format.name(player));
  show(true);
}

/** @param {boolean} here */
function show(here) {
  byId("selection-here").hidden = byId("kick").hidden = !here;
  byId("selection-gone").hidden = here;
  byId("selection").hidden = false;
}
