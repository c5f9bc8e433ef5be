import { readFileSync } from "node:fs";

import { Reader, Writer } from "../dist/bytes.js";
import { Deframer } from "../dist/connection.js";
import { Player } from "../dist/player.js";

export const fromHex = (word) => new Uint8Array(Buffer.from(word.replace(/[-, ]/g, ""), "hex"));
export const toHex = (bytes) => Buffer.from(bytes).toString("hex");

/** Returns the words of each line of a file in testdata. */
export function vectors(name) {
  const lines = readFileSync(new URL(`../../../testdata/${name}`, import.meta.url), "utf8").split("\n");
  return lines.filter((line) => line && !line.startsWith("#")).map((line) => line.split(" "));
}

/** Returns a source of whole numbers below a bound. */
export function seeded(seed) {
  return (bound) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * bound);
  };
}

export const frame = (kind, body) => new Writer().u8(kind).bytes(body).finish();
const number = (value) => new Writer().var(value).finish();

/** A socket that does only what a test says, and keeps the player's frames. */
class ScriptedSocket {
  frames = [];
  closed = false;
  #deframer = new Deframer();
  #ping;

  constructor(rig, url, events, only) {
    Object.assign(this, { rig, url, events, only });
  }

  write(bytes) {
    for (const [kind, body] of this.#deframer.frames(bytes)) {
      if (kind === 3) this.#ping = new Reader(body).var();
      this.frames.push({ kind, body });
      this.rig.onFrame?.(this, kind, body);
    }
  }

  writeDatagram(body) {
    this.frames.push({ kind: "datagram", body });
  }

  buffered() {
    return 0;
  }

  close() {
    this.closed = true;
    this.rig.onClose?.(this);
  }

  accept(transport = "websocket") {
    this.rig.arriving.push(() => this.events.open(transport));
  }

  receive(bytes) {
    this.rig.arriving.push(() => this.events.data(bytes));
  }

  give(packet) {
    const bytes = typeof packet === "string" ? fromHex(packet) : packet;
    this.receive(frame(bytes[0] === 2 || bytes[0] === 3 ? 1 : 2, bytes));
  }

  ack() {
    if (this.#ping !== undefined) this.receive(frame(4, number(this.#ping)));
    this.#ping = undefined;
  }

  refuse(reason) {
    this.receive(frame(5, number(0x54480000 + reason)));
  }

  lose() {
    this.rig.arriving.push(() => this.events.close("lost"));
  }
}

/** A player in virtual time, whose timer fires only when the test says. */
export class Rig {
  now = 0;
  sockets = [];
  arriving = [];

  dial(options = {}) {
    this.player = new Player("http://127.0.0.1:4001", options, {
      now: () => this.now,
      hasRead: () => this.arriving.length === 0,
      random: () => 0.5,
      secret: () => crypto.getRandomValues(new Uint8Array(16)),
      repeat: (callback) => (this.fireTimer = callback),
      dial: (url, events, only) => this.sockets[this.sockets.push(new ScriptedSocket(this, url, events, only)) - 1],
    });
    return this;
  }

  /** Joins as player 7 in tick 10, with a timeout of 5 s and inputs of 1 MiB. */
  join(options, transport) {
    const [socket] = this.dial(options).sockets;
    socket.accept(transport);
    socket.give("02,01,19,00,00");
    socket.give("03,0a,02,07,8827,808040,00");
    this.poll();
    socket.ack();
    this.poll();
    socket.frames = [];
    return socket;
  }

  deliver(after = 0) {
    this.now += after;
    while (this.arriving.length > 0) this.arriving.shift()();
  }

  poll(after = 0) {
    this.deliver(after);
    return [...this.player.poll()];
  }
}
