/** @import {Player} from "./api.js" */
import * as api from "./api.js";
import { byId, find, messageOf, write } from "./dom.js";
import * as format from "./format.js";

// KickPrompt names a player, kicks that session and no other, and says what came of it.
export class KickPrompt {
  #dialog = find("kick-prompt", HTMLDialogElement);
  /** @type {Player | null} */
  #player = null;

  constructor() {
    byId("kick-confirm").addEventListener("click", () => this.#player && this.#kick(this.#player));
    byId("kick-close").addEventListener("click", () => this.#dialog.close());
  }

  /** @param {Player} player */
  open(player) {
    this.#player = player;
    write(byId("kick-name"), format.name(player));
    write(byId("kick-facts"), `Player ${player.id}, from ${player.address}. It may join again.`);
    write(byId("kick-outcome"), "");
    write(byId("kick-close"), "Cancel");
    byId("kick-confirm").hidden = false;
    this.#dialog.showModal();
  }

  /** @param {Player} player */
  async #kick(player) {
    byId("kick-confirm").hidden = true;
    write(byId("kick-close"), "Close");
    byId("kick-close").focus();
    const [tone, text] = await api.kick(player).then(
      () => ["good", "Kicked."],
      (error) => ["error", api.isRefusal(error, 404) ? "That player has already left. Nobody was kicked." : `The kick was not confirmed: ${messageOf(error)}`],
    );
    if (player !== this.#player) return;
    byId("kick-outcome").className = tone;
    write(byId("kick-outcome"), text);
  }
}
