import { type Bytes, isAfter } from "./bytes.js";
import type { CellClock } from "./clock.js";
import { Fault } from "./errors.js";
import type { PlayerEvent } from "./events.js";
import { Track } from "./track.js";
import type { WireRecord } from "./wire.js";

interface Entry {
  object: number;
  index: number;
  type: number;
  inView: boolean;
  tick: number; // of its latest state
  track?: Track;
}

type ObjectRecord = Extract<WireRecord, { slot: number }>;

const scopes = ["known", "local", "global"] as const;

/** The objects of one epoch. */
export class Objects {
  readonly bySlot = new Map<number, Entry>();
  readonly byIndex: (Entry | undefined)[] = [];
  /** The index that the game aims at, or -1. */
  target = -1;
  private readonly free: number[] = [];

  constructor(private readonly clock: CellClock, private readonly interpolate: boolean, private readonly stats: { staleStates: number }) {}

  apply(r: ObjectRecord, tick: number): PlayerEvent | undefined {
    if (r.kind === "spawn") return this.spawn(r, tick);
    if (r.kind === "state") return this.takeLastingState(r, (tick - r.age) >>> 0);
    const entry = this.bySlot.get(r.slot);
    if (!entry) throw new Fault(`a record (${r.kind}) is for slot ${r.slot}, which is empty`);
    const { object, index } = entry;
    switch (r.kind) {
      case "enter":
        entry.inView = true;
        entry.tick = tick;
        if (this.interpolate) (entry.track ??= new Track()).add(tick, r.state, this.clock.pace);
        return { kind: "enter", object, index, tick, owner: r.owner, state: r.state };
      case "leave":
        entry.inView = false;
        entry.track = undefined;
        return { kind: "leave", object, index };
      case "remove":
        this.bySlot.delete(r.slot);
        this.byIndex[index] = undefined;
        this.free.push(index);
        if (this.target === index) this.target = -1;
        return { kind: "remove", object, index, destroyed: r.destroyed === 1 };
      case "owner":
        return { kind: "owner", object, index, owner: r.owner };
      case "ownerState":
        return { kind: "ownerState", object, index, tick, state: r.state };
    }
  }

  takeState(slot: number, tick: number, state: Bytes): PlayerEvent | undefined {
    const entry = this.bySlot.get(slot);
    if (!entry?.inView || !isAfter(tick, entry.tick)) {
      this.stats.staleStates++;
      return undefined;
    }
    entry.tick = tick;
    entry.track?.add(tick, state, this.clock.pace);
    return { kind: "state", object: entry.object, index: entry.index, tick, state };
  }

  /** Looks through all objects, since calls name them by id, and teleports are rare. */
  teleport(object: number, tick: number): void {
    this.byIndex.find((entry) => entry?.object === object)?.track?.teleport(tick);
  }

  private spawn({ slot, object, type, scope, owner, data }: Extract<ObjectRecord, { kind: "spawn" }>, tick: number): PlayerEvent {
    if (this.bySlot.has(slot)) throw new Fault(`object ${object} spawned in slot ${slot}, which is in use`);
    const index = this.free.pop() ?? this.byIndex.length;
    const entry = { object, index, type, inView: false, tick: 0 };
    this.bySlot.set(slot, entry);
    this.byIndex[index] = entry;
    this.clock.settled = true;
    return { kind: "spawn", object, index, tick, type, scope: scopes[scope] ?? "known", owner, data };
  }

  // It is normal for the last state to come both in a record and in a packet of states.
  private takeLastingState({ slot, age, state }: Extract<ObjectRecord, { kind: "state" }>, tick: number): PlayerEvent | undefined {
    const entry = this.bySlot.get(slot);
    const event = entry?.tick === tick ? undefined : this.takeState(slot, tick, state);
    if (age > 0 && entry?.tick === tick) {
      entry.track?.add(tick, state, this.clock.pace); // exact, where the other was rounded
      entry.track?.rest(tick);
    }
    return event;
  }
}
