// The player's side of "Inputs and commands" in docs/protocol.md.
import { type Bytes, Writer } from "./bytes.js";
import { Fault } from "./errors.js";
import { addTicks, clamp, type Time } from "./time.js";
import { Most, Packet } from "./wire.js";

/** Keeps commands until the cell has applied them. */
export class Sender {
  private readonly kept: { seen: Time; payload: Bytes }[] = [];
  private applied = 0;
  private atRelay = 0; // how many of those kept

  constructor(readonly stream: number) {}

  get room(): number {
    return Most.commands - this.kept.length;
  }

  add(seen: Time, payload: Bytes): void {
    this.kept.push({ seen: addTicks(seen, 0.5 / 256), payload });
  }

  /** Returns the commands that the relay has not confirmed. */
  packets(): Bytes[] {
    const packets: Writer[] = [];
    for (const [i, { seen, payload }] of this.kept.entries()) {
      if (i < this.atRelay) continue;
      let packet = packets.at(-1);
      if (!packet || packet.size >= 350) {
        if (packets.length === 6) break;
        packet = new Writer().u8(Packet.commands).u8(this.stream).var(this.applied + 1 + i);
        packets.push(packet);
      }
      packet.var(seen.tick).u8(Math.floor(seen.fraction * 256)).bytes(payload);
    }
    return packets.map((packet) => packet.finish());
  }

  confirm(received: number, applied: number): void {
    const done = (applied - this.applied) >>> 0;
    const arrived = (received - this.applied) >>> 0;
    if (arrived > this.kept.length || done > arrived) {
      const possible = `${this.applied} to ${this.applied + this.kept.length}`;
      throw new Fault(`the relay has command ${received} and the cell has applied ${applied}, where ${possible} are possible`);
    }
    this.kept.splice(0, done);
    this.applied = applied;
    this.atRelay = arrived - done;
  }

  unapplied(): Bytes[] {
    return this.kept.map((command) => command.payload);
  }
}

/** Says when commands are due: one a tick, a little faster or slower so that the cell's buffer just covers the jitter. */
export class Pacer {
  private mean = 3;
  private spread = 0.5;
  private trim = 0;
  private owed = 3;

  observe(depth: number): void {
    const change = depth - this.mean;
    this.mean += change / 8;
    this.spread += (Math.min(Math.abs(change), 2) - this.spread) / 32;
    this.trim = clamp(this.trim + clamp(this.lack, -1, 1) / 4096, -1 / 16, 1 / 16);
  }

  due(ticks: number): number {
    const owed = Math.min(this.owed + ticks * clamp(1 + this.trim + this.lack / 32, 0.5, 1.125), 8);
    this.owed = owed % 1;
    return Math.floor(owed);
  }

  private get lack(): number {
    return 2 + 2 * this.spread - this.mean;
  }
}

/** One cell's command stream. */
export class Commands extends Sender {
  readonly pacer = new Pacer();
  /** Of the newest Applied packet. There is no state unless the object is in view. */
  latest?: { tick: number; state?: Bytes };
  private pacedAt?: number;
  private sentAt = -Infinity;

  due(interval: number, now: number): number {
    const ticks = (now - (this.pacedAt ?? now)) / interval;
    this.pacedAt = now;
    return Math.min(this.pacer.due(ticks), this.room);
  }

  override add(seen: Time, payload: Bytes): void {
    super.add(seen, payload);
    this.sentAt = -Infinity;
  }

  /** Repeats ride with new commands, and go alone only if the game has paused. */
  takePackets(interval: number, now: number): Bytes[] {
    if (now - this.sentAt < 2 * interval) return [];
    this.sentAt = now;
    return this.packets();
  }
}
