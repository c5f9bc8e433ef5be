// "Tracks" in docs/protocol.md.
import { ahead, type Bytes, isAfter } from "./bytes.js";
import { addTicks, clamp, endOf, ticksAfter, type Time } from "./time.js";

/** Bounds the gap, in ticks, between the states of an object that keeps changing. */
export interface Pace {
  least: number;
  most: number;
}

export function paceOf(intervalMs: number, sendrate: number): Pace {
  if (intervalMs <= 0) return { least: 1, most: 1 };
  const least = sendrate > 0 ? clamp(Math.ceil(1000 / (sendrate * intervalMs) - 0.05), 1, 1 << 16) : 1;
  return { least, most: clamp(Math.round(1000 / intervalMs), least, 1 << 16) };
}

/** An object at one time, between two of its states. */
export interface Between {
  from: Bytes;
  to: Bytes;
  /** The way from one to the other. It is above 1 only with the option `extrapolate`. */
  fraction: number;
  /** The time that is shown: the clock's render time, or earlier for an object whose states come less often. */
  at: Time;
  /** The states have run out. That is also so for a moment after an object stops. */
  starved: boolean;
}

interface Keyframe {
  tick: number;
  span: number; // the ticks over which the object moves here; 0 is a jump
  state: Bytes;
}

/** The latest states of an object in view, from that of its Enter on. */
export class Track {
  private frames: Keyframe[] = [];
  private gaps: [number, number, number] = [0, 0, 0];
  private teleportAt?: number; // of a state that is yet to come
  private resting = false;
  private played = endOf(0);
  private delay = 0;

  constructor(private readonly limit = 32) {}

  add(tick: number, state: Bytes, pace: Pace): void {
    const newest = this.frames.at(-1);
    let span = 0;
    if (newest?.tick === tick) {
      newest.state = state;
      return;
    }
    if (newest && isAfter(tick, newest.tick)) span = this.measure(ahead(tick, newest.tick), pace);
    else this.frames = []; // it is new, or has rested for half a wrap
    if (this.teleportAt !== undefined && !isAfter(this.teleportAt, tick)) {
      this.teleportAt = undefined;
      span = 0;
    }
    if (this.frames.push({ tick, span, state }) > this.limit) this.frames.shift();
    this.resting = this.frames.length === 1;
  }

  teleport(tick: number): void {
    const frame = this.frames.find((each) => !isAfter(tick, each.tick));
    if (frame) frame.span = 0;
    else this.teleportAt = tick;
  }

  /** The state of this tick has lasted, so none is missing after it. */
  rest(tick: number): void {
    if (this.frames.at(-1)?.tick === tick) this.resting = true;
  }

  /** Past the newest state the object goes on for at most reach ticks, and then comes back as fast. */
  sample(at: Time, reach: number): Between | undefined {
    const later = this.frames.findIndex((each) => isAfter(each.tick, at.tick));
    const i = later < 0 ? this.frames.length - 1 : Math.max(later - 1, 0);
    const [before, from, to] = [this.frames[i - 1], this.frames[i], this.frames[i + 1]];
    if (!from) return undefined;
    const still = { from: from.state, to: from.state, fraction: 0, at, starved: false };
    const past = ticksAfter(at, endOf(from.tick));
    if (past <= 0) return { ...still, at: endOf(from.tick) };
    if (to) {
      const left = ticksAfter(endOf(to.tick), at);
      return left <= to.span ? { ...still, to: to.state, fraction: 1 - left / to.span } : still;
    }
    if (this.resting) return still;
    const further = Math.min(past, 2 * reach - past);
    if (!before || further <= 0 || from.span === 0 || this.teleportAt !== undefined) return { ...still, at: endOf(from.tick), starved: true };
    return { from: before.state, to: from.state, fraction: 1 + further / from.span, at: addTicks(endOf(from.tick), further), starved: true };
  }

  /** Samples at the render time, less a delay that changes gradually, for an object whose states come seldom. */
  play(render: Time, pace: Pace, reach: number): Between | undefined {
    const passed = Math.abs(ticksAfter(render, this.played));
    const hasMore = isAfter(this.frames.at(-1)?.tick ?? 0, addTicks(render, -this.delay).tick);
    this.played = render;
    this.delay = clamp(2 * (this.usualGap(pace) - pace.least), this.delay - passed / 10, this.delay + (hasMore ? passed / 4 : passed));
    return this.sample(addTicks(render, -this.delay), reach);
  }

  private usualGap(pace: Pace): number {
    const [a, b, c] = this.gaps;
    return Math.max(clamp(c, Math.min(a, b), Math.max(a, b)), pace.least);
  }

  private measure(gap: number, pace: Pace): number {
    if (gap <= pace.most) this.gaps = [gap, this.gaps[0], this.gaps[1]];
    const usual = this.usualGap(pace);
    return gap > 3 * usual + 1 && (this.resting || gap > pace.most) ? usual : gap;
  }
}
