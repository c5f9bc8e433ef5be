// The figures and the switches.

import { element, setBar, setText } from "./dom.js";
import type { Game } from "./game.js";
import type { Network } from "./network.js";

const transports = { webtransport: "WebTransport", websocket: "WebSocket" };
const input = (id: string): HTMLInputElement => element(id, HTMLInputElement);

export class Panel {
  #game: Game | undefined;
  #last = { at: 0, received: 0, states: 0, whole: 0 };

  constructor(network: Network) {
    const panel = element("panel", HTMLDetailsElement);
    const apply = (): void => {
      network.loss = input("loss").valueAsNumber / 100;
      setText("delay-value", `${input("delay").value} ms`);
      setText("loss-value", `${input("loss").value}%`);
    };
    apply();
    panel.open = matchMedia("(width >= 700px) and (height >= 620px)").matches;
    panel.addEventListener("input", apply);
    input("websocket").addEventListener("change", () => { network.setWebSocketOnly(input("websocket").checked); });
    input("delay").addEventListener("change", () => { network.setDelay(input("delay").valueAsNumber); });
    // After a click the keys go back to the game. One made by the keyboard has no count.
    panel.addEventListener("click", (e) => {
      if (e.detail > 0) setTimeout(() => { if (panel.contains(document.activeElement)) (document.activeElement as HTMLElement).blur(); });
    });
    element("cut", HTMLButtonElement).addEventListener("click", () => { network.cut(3000); });
  }

  get overlay(): boolean {
    return input("overlay").checked;
  }

  update(game: Game, now: number): void {
    game.prediction = input("prediction").checked;
    game.interpolation = input("interpolation").checked;
    const transport = game.player.reconnecting ? undefined : game.player.transport;
    setText("transport", transport ? transports[transport] : "Offline");
    document.body.classList.toggle("offline", !transport);
    setText("kills", String(game.score.kills));
    setText("coins", String(game.score.coins));
    setBar("health", (game.me?.shown.health ?? 0) / 100);

    if (game !== this.#game) this.#last = { at: now, received: 0, states: 0, whole: 0 };
    this.#game = game;
    if (now - this.#last.at >= 1000) this.#measure(game, now, transport !== undefined);
  }

  #measure(game: Game, now: number, online: boolean): void {
    const { bytesReceived, stateBytes } = game.player.stats();
    const [before, after] = [this.#last, { at: now, received: bytesReceived, states: stateBytes, whole: game.wholeBytes }];
    this.#last = after;
    const rate = (id: "received" | "states" | "whole"): number => (after[id] - before[id]) / (now - before.at);
    for (const id of ["received", "states", "whole"] as const) setText(id, `${rate(id).toFixed(1)} kB/s`);
    for (const id of ["states", "whole"] as const) setBar(`${id}-bar`, rate(id) / Math.max(rate("states"), rate("whole"), 0.1));
    setText("ping", online ? game.player.clock().rtt.toFixed(0) : "–");
    setText("in-view", String(game.entities.size));
    setText("behind", online ? `${game.renderDelay().toFixed(0)} ms` : "–");
    setText("ahead", String(game.prediction ? [...game.player.unapplied()].length : 0));
  }
}
