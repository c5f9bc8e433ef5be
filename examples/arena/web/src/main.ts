// The arena's page: it joins, and then plays a frame at each repaint.

import { type PlayerEvent, ThrongError, dial } from "throng-player";
import { Chat } from "./chat.js";
import { Controls } from "./controls.js";
import { element, setText } from "./dom.js";
import { drawMap, drawView } from "./draw.js";
import { Game } from "./game.js";
import { Network } from "./network.js";
import { Panel } from "./panel.js";
import { parseChat, parseHit } from "./rules.js";

const view = element("view", HTMLCanvasElement);
const map = element("map", HTMLCanvasElement);
const board = element("board", HTMLButtonElement);
const rejoin = element("rejoin", HTMLButtonElement);

const controls = new Controls(view);
const network = new Network();
const panel = new Panel(network);
const chat = new Chat(send);
const relay = (await (await fetch("relay.json")).json()) as string;

/** Why there is no game to play, or empty. */
let waiting = "";
let game = join();

function join(): Game {
  waiting = "Connecting…";
  rejoin.hidden = true;
  const data = chat.name; // for the console's list of players
  return new Game(dial(relay, { data, interpolate: true, redial: 10 * 60_000, dialer: network.dialer }), controls);
}

function send(input: string, text: string): boolean {
  try {
    game.player.input(input, text);
    return true;
  } catch (error) {
    if (error instanceof ThrongError) return false;
    throw error;
  }
}

function announce(e: PlayerEvent): void {
  switch (e.kind) {
    case "joined":
      waiting = "";
      send("Name", chat.name);
      break;
    case "queued":
      waiting = `The arena is full. You are number ${String(e.place)} in the queue.`;
      break;
    case "cellLost":
      waiting = "Waiting for the game server…";
      break;
    case "redial":
      waiting = "Reconnecting…";
      break;
    case "closed":
      waiting = `Disconnected: ${e.text || e.reason}`;
      rejoin.hidden = false;
      break;
    case "call":
      if (e.name === "Chat") {
        const { name, text } = parseChat(e.payload);
        chat.line(name, text);
      }
      if (e.name === "TooFast") chat.notice("Not sent: one line a second, please.");
      if (e.name === "Hit") announceHit(parseHit(e.payload));
      break;
    default:
  }
}

function announceHit({ by, runner, health }: ReturnType<typeof parseHit>): void {
  if (health > 0 || runner !== game.me?.id) return;
  const name = game.entities.get(by)?.name ?? "";
  chat.notice(`${name || "A bot"} got you. You start again elsewhere.`);
}

let before = performance.now();

function frame(now: number): void {
  requestAnimationFrame(frame);
  for (const e of game.player.poll()) {
    game.handle(e, now);
    announce(e);
  }
  game.step(now, Math.max(now - before, 0));
  game.player.flush();
  before = now;

  drawView(view, game, panel.overlay, now);
  drawMap(map, game);
  panel.update(game, now);
  const status = waiting || (game.player.reconnecting ? "Reconnecting…" : "");
  element("status", HTMLElement).hidden = !status;
  setText("status-text", status);
  const boarding = game.boarding();
  board.hidden = !boarding;
  setText("board-text", boarding === "leave" ? "Go ashore" : "Ride the ship");
}

// A second finger makes no click, and the first is often on a stick.
board.addEventListener("pointerdown", (e) => {
  e.preventDefault();
  controls.board();
});
rejoin.addEventListener("click", () => { game = join(); });
addEventListener("pagehide", () => { game.player.leave(); });
addEventListener("pageshow", (e) => { if (e.persisted) game = join(); });
requestAnimationFrame(frame);
