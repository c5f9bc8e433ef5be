// "Deltas" in docs/protocol.md.
import { ahead, type Bytes, isAfter, type Reader } from "./bytes.js";
import { Fault } from "./errors.js";
import { type Layout, maxCodedState, parseLayout, restore, sizeOf, turnOf } from "./layout.js";
import { type DeltasHeader, Most, Request, type SlotState } from "./wire.js";

// Past this, packets stay unconfirmed until the window has moved on.
const maxBaselineBytes = 64 << 20;
const baselineOverhead = 128;

interface Baseline {
  layout: Layout;
  rounded: Bytes;
}

interface TickBaselines {
  bySlot: Map<number, Baseline>;
  bytes: number;
}

/** Serves one epoch. Baselines belong to slots and ticks, so it knows nothing of objects. */
export class Decoder {
  private readonly layouts = new Map<number, Layout>([[0, []]]);
  private readonly ticks = new Map<number, TickBaselines>();
  private window?: DeltasHeader;
  private bytes = 0;

  define(id: number, text: string): Layout {
    const layout = parseLayout(text);
    if (typeof layout === "string") throw new Fault(`layout ${id}: ${layout}`);
    if (this.layouts.has(id)) throw new Fault(`layout ${id} came twice`);
    this.layouts.set(id, layout);
    return layout;
  }

  /** A packet is complete, and may be confirmed, if all of its entries were decoded and kept. */
  decode(header: DeltasHeader, r: Reader): { states: SlotState[]; complete: boolean } {
    const states: SlotState[] = [];
    const kept = this.open(header);
    if (!kept) return { states, complete: false };
    let complete = true;
    for (let slot = 0, age = 0; r.left > 0; slot++) {
      slot += r.var();
      if (slot > Most.slot) throw new Fault(`a Deltas packet has slot ${slot}`);
      const mark = r.peek();
      if (mark & 1) r.at++;
      let baseline: Baseline | undefined;
      if (mark === 1) {
        baseline = this.readFull(r);
      } else {
        if (mark & 1) age = mark >> 1;
        if (age === 0 || age > Most.age) throw new Fault(`a delta has age ${age}`);
        const before = this.ticks.get((header.tick - age) >>> 0)?.bySlot.get(slot);
        if (!before) return { states, complete: false }; // without it, the delta's end cannot be found
        baseline = applyDelta(before, r);
      }
      if (this.bytes > maxBaselineBytes) return { states, complete: false };
      if (!baseline) {
        complete = false;
        continue;
      }
      kept.bySlot.set(slot, baseline);
      kept.bytes += baseline.rounded.length + baselineOverhead;
      this.bytes += baseline.rounded.length + baselineOverhead;
      states.push({ slot, state: restore(baseline.layout, baseline.rounded) });
    }
    return { states, complete };
  }

  private open(header: DeltasHeader): TickBaselines | undefined {
    if (!this.window || isAfter(header.sequence, this.window.sequence)) {
      this.window = header;
      for (const [tick, { bytes }] of this.ticks) {
        if (covers(header, tick)) continue;
        this.ticks.delete(tick);
        this.bytes -= bytes;
      }
    }
    if (!covers(this.window, header.tick)) return undefined;
    if (!this.ticks.has(header.tick)) this.ticks.set(header.tick, { bySlot: new Map(), bytes: 0 });
    return this.ticks.get(header.tick);
  }

  /** Skips a state whose Layout record is still on its way. */
  private readFull(r: Reader): Baseline | undefined {
    const id = r.var(Most.layouts, "a layout's id");
    const rounded = r.bytes(Most.state, "a state");
    const layout = this.layouts.get(id);
    if (!layout) return undefined;
    if (rounded.length < sizeOf(layout) || rounded.length > maxCodedState) {
      throw new Fault(`a state of ${rounded.length} bytes does not fit layout ${id}`);
    }
    return { layout, rounded };
  }
}

const covers = (window: DeltasHeader, tick: number) => (window.tick - tick) >>> 0 <= window.keep;

/** Reads from the lowest bit of each byte up. */
class Bits {
  private byte = 0;
  private left = 0;

  constructor(private readonly reader: Reader) {}

  read(count: number): number {
    let value = 0;
    for (let done = 0; done < count; ) {
      if (this.left === 0) {
        this.byte = this.reader.u8();
        this.left = 8;
      }
      const step = Math.min(count - done, this.left);
      value |= (this.byte & ((1 << step) - 1)) << done;
      this.byte >>= step;
      this.left -= step;
      done += step;
    }
    return value >>> 0;
  }

  short(): number {
    if (!this.read(1)) return 0;
    switch (this.read(2)) {
      case 0: return 1 + this.read(2);
      case 1: return 5 + this.read(4);
      case 2: return 21 + this.read(6);
    }
    switch (this.read(2)) {
      case 0: return 85 + this.read(8);
      case 1: return 341 + this.read(10);
      case 2: return 1365 + this.read(14);
      default: return this.read(32);
    }
  }

  word(): number {
    if (!this.read(1)) return 0;
    const width = this.read(5);
    return 2 ** width + this.read(width);
  }
}

function applyDelta({ layout, rounded: before }: Baseline, r: Reader): Baseline {
  const rounded = before.slice();
  const bits = new Bits(r);
  bits.read(1);
  const addTo = (start: number, end: number, isWord: boolean, parts: number) => {
    for (let at = start; at < end; at += 4) add(rounded, at, Math.min(end - at, 4), isWord ? bits.word() : bits.short(), parts);
  };
  for (const { kind, offset, size, n, step } of layout) {
    addTo(offset, offset + size, kind === "bytes" || (size === 4 && step === 0), turnOf(kind) > 0 ? n : 0);
  }
  addTo(sizeOf(layout), rounded.length, true, 0);
  return { layout, rounded };
}

/** An angle has the parts of its turn, and any other value 0. */
function add(state: Bytes, at: number, size: number, code: number, parts: number): void {
  let value = 0;
  for (let i = 0; i < size; i++) value |= (state[at + i] ?? 0) << (8 * i);
  value = (value + ((code >>> 1) ^ -(code & 1))) | 0;
  value += value < 0 ? parts : value >= parts ? -parts : 0;
  for (let i = 0; i < size; i++) state[at + i] = value >> (8 * i);
}

/** Remembers which of the latest packets were complete. */
export class Receipts {
  /** How many have not been confirmed. */
  waiting = 0;
  private newest?: number;
  private had = 0; // bit i is for packet newest - 1 - i
  private firstAt = 0;
  private firstTick = 0;
  private lastTick = 0;

  add({ sequence, tick }: DeltasHeader, now: number): void {
    const gain = ahead(sequence, (this.newest ??= sequence));
    if (gain > 0) {
      this.had = gain > 32 ? 0 : ((this.had << 1) | 1) << (gain - 1);
      this.newest = sequence;
    } else if (gain < 0 && gain >= -32) {
      this.had |= 1 << ~gain;
    }
    if (this.waiting++ === 0) {
      this.firstAt = now;
      this.firstTick = tick;
    }
    this.lastTick = tick;
  }

  /** Says whether the news is worth a datagram of its own. */
  isOverdue(now: number): boolean {
    return now - this.firstAt >= 200 || ahead(this.lastTick, this.firstTick) >= 8;
  }

  take(): Bytes {
    this.waiting = 0;
    return Request.received(this.newest ?? 0, ~this.had);
  }
}
