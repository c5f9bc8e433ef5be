// What one session's packets have told the player, as far as they have been read.
import { isAfter, none, Reader } from "./bytes.js";
import { CellClock } from "./clock.js";
import { Commands } from "./commands.js";
import { Decoder, Receipts } from "./deltas.js";
import { Fault } from "./errors.js";
import type { PlayerEvent } from "./events.js";
import type { Layout } from "./layout.js";
import { Objects } from "./objects.js";
import { endOf } from "./time.js";
import { type Applied, Packet, parseApplied, parseDeltasHeader, parsePong, parseRecord, parseSlotState, type SlotState, type WireRecord } from "./wire.js";

const teleportName = "+throng.teleport";

/** The records that are not for the world alone. */
export type SessionRecord = Extract<WireRecord, { kind: "queued" | "welcome" | "close" | "confirm" | "away" | "reset" | "portal" | "portalCancel" }>;

export class World {
  readonly clock = new CellClock();
  radius = 0;
  render = endOf(0); // as of the latest poll
  commands?: Commands;

  // Of the epoch.
  objects: Objects;
  receipts = new Receipts();
  readonly layouts = new Map<number, Layout>(); // by type
  private epoch = 0;
  private decoder = new Decoder();
  private readonly names = new Map<number, string>();

  // Of the packet being read.
  kind = 0;
  tick = 0;
  private unread = new Reader(none);
  private decoded: SlotState[] = []; // the next is last

  constructor(private readonly interpolate: boolean, private readonly stats: { staleStates: number; stateBytes: number }) {
    this.objects = new Objects(this.clock, interpolate, stats);
  }

  get hasUnread(): boolean {
    return this.unread.left > 0 || this.decoded.length > 0;
  }

  dropUnread(): void {
    this.unread = new Reader(none);
    this.decoded = [];
  }

  open(packet: Uint8Array, now: number): PlayerEvent | undefined {
    const r = new Reader(packet);
    const kind = (this.kind = r.u8());
    if (kind === Packet.deltas || kind >= Packet.states) this.stats.stateBytes += packet.length;
    if (kind === Packet.applied) return this.takeApplied(parseApplied(r), now);
    if (kind === Packet.deltas) {
      this.openDeltas(r, now);
    } else if (kind === Packet.pong) {
      const pong = parsePong(r);
      if (pong.epoch === this.epoch) this.clock.notePong(pong, now);
    } else if (kind === Packet.stream || kind === Packet.loose || kind >= Packet.states) {
      this.tick = r.var();
      this.unread = r;
      if (kind < Packet.states || kind === Packet.states + this.epoch) this.clock.notePacket(kind, this.tick, now);
    } else {
      throw new Fault(`packet ${kind} is unknown`);
    }
    return undefined;
  }

  /** Takes the next state or record of the open packet. */
  read(now: number, toSession: (record: SessionRecord) => PlayerEvent | undefined): PlayerEvent | undefined {
    const entry = this.kind >= Packet.states ? parseSlotState(this.unread) : this.decoded.pop();
    if (entry) {
      if (this.kind === Packet.deltas || this.kind === Packet.states + this.epoch) return this.objects.takeState(entry.slot, this.tick, entry.state);
      this.stats.staleStates++;
      return undefined;
    }
    const r = parseRecord(this.unread);
    if (r.kind === "call") return this.takeCall(r);
    if (this.kind === Packet.loose) throw new Fault(`a record (${r.kind}) came in a Loose packet`);
    switch (r.kind) {
      case "spawn": case "enter": case "leave": case "remove": case "state": case "owner": case "ownerState":
        return this.objects.apply(r, this.tick);
      case "settings":
        this.radius = r.radius;
        this.clock.setInterval(r.tickUs / 1000, now);
        this.clock.sendrate = r.sendrate;
        return { kind: "settings", radius: r.radius, sendrate: r.sendrate, tickInterval: r.tickUs / 1000 };
      case "control":
        if (this.commands?.stream !== r.stream) this.commands = new Commands(r.stream);
        return { kind: "control", object: r.object };
      case "name":
        this.names.set(r.id, r.name);
        return undefined;
      case "layout":
        this.layouts.set(r.type, this.decoder.define(r.layout, r.text));
        return undefined;
      case "redirect": // a web player has no port of its own
        return undefined;
      default:
        return toSession(r);
    }
  }

  reset(epoch: number, cellLost: boolean): void {
    this.epoch = epoch;
    this.objects = new Objects(this.clock, this.interpolate, this.stats);
    this.decoder = new Decoder();
    this.receipts = new Receipts();
    this.layouts.clear();
    this.names.clear();
    if (!cellLost) return;
    this.clock.settled = false;
    this.commands = undefined;
  }

  // A packet is decoded whole, so that it can be confirmed however slowly the game takes its events.
  private openDeltas(r: Reader, now: number): void {
    const header = parseDeltasHeader(r);
    if (header.epoch !== this.epoch) return;
    const { states, complete } = this.decoder.decode(header, r);
    this.decoded = states.reverse();
    this.tick = header.tick;
    this.clock.notePacket(Packet.deltas, header.tick, now);
    if (complete) this.receipts.add(header, now);
  }

  private takeCall({ name: id, object, payload }: Extract<WireRecord, { kind: "call" }>): PlayerEvent | undefined {
    const name = this.names.get(id);
    if (name === teleportName) {
      const r = new Reader(payload);
      this.objects.teleport(object, r.var());
      r.end();
    } else if (name !== undefined) {
      return { kind: "call", name, object, tick: this.tick, payload };
    } else if (this.kind === Packet.stream) { // a loose call may have been overtaken by a Reset
      throw new Fault(`call ${id} has no name`);
    }
    return undefined;
  }

  private takeApplied({ tick, stream, received, number, depth, object, slot, state }: Applied, now: number): PlayerEvent | undefined {
    const { commands } = this;
    if (commands?.stream !== stream || (commands.latest && !isAfter(tick, commands.latest.tick))) return undefined;
    commands.confirm(received, number);
    if (number !== 0) commands.pacer.observe(depth);
    this.clock.notePacket(Packet.applied, tick, now);
    const entry = this.objects.bySlot.get(slot);
    commands.latest = { tick };
    if (!entry?.inView || entry.object !== object) return undefined;
    commands.latest.state = state;
    return { kind: "applied", object, index: entry.index, tick, command: number, state };
  }
}
