// "The clock" in docs/protocol.md, which explains the numbers. All spans here are milliseconds.
import { isAfter } from "./bytes.js";
import { addTicks, clamp, endOf, ticksAfter, type Time } from "./time.js";
import { type Pace, paceOf } from "./track.js";
import { Packet, type Pong } from "./wire.js";

const firstPongs = 8;

/** Estimates the cell's time from samples of it. */
export class Estimator {
  /** The relay answers pings. */
  pings = false;
  sendrate = 0;
  interval = 0;
  jitter = 0;
  rtt = 0;

  private started = false;
  private stalled = false;
  private heard = endOf(0);
  private heardAt = 0;
  private sampledAt = 0;
  private count = 0;
  private late = 0;
  private pongs = 0;
  private pingedAt = -Infinity;

  // These slew towards their targets.
  private offset = 0;
  private trip = 0;
  private backlog = 0;
  private startedAt = 0;
  private slewedAt = 0;

  get pace(): Pace {
    return paceOf(this.interval, this.sendrate);
  }

  /** Forgets the cell's time. What is known of the path stays. */
  restart(): void {
    this.started = this.stalled = false;
    this.late = 0;
  }

  setInterval(interval: number, now: number): void {
    if (interval <= 0) return;
    if (this.interval > 0) {
      this.heard = this.estimate(now);
      this.heardAt = now;
    }
    this.interval = interval;
  }

  /** The transport's round trip serves until the first pong. */
  setRtt(rtt: number): void {
    if (this.pongs === 0) this.rtt = rtt;
  }

  hear(tick: number, now: number): void {
    this.sample(endOf(tick), tick, 1, now);
  }

  /** Says whether to ping now, and if so takes that as done. Unless wanted, it is only to settle a doubt. */
  pingDue(wanted: boolean, now: number): boolean {
    if (!this.pings || !(wanted || this.late > 0 || this.stalled)) return false;
    if (now < this.pingedAt + (this.late > 0 || this.pongs < firstPongs ? 100 : 250)) return false;
    this.pingedAt = now;
    return true;
  }

  pong(pong: Pong, elapsed: number, now: number): void {
    this.slew(now);
    const rtt = Math.max(elapsed - pong.heldUs / 1000, 0) + pong.upstreamUs / 1000;
    this.setRtt(rtt);
    this.pongs = Math.min(this.pongs + 1, firstPongs);
    this.rtt = Math.min(this.rtt + Math.min(rtt - this.rtt, this.rtt / 2 + 20) / this.pongs, rtt + 100);

    this.setInterval(pong.tickUs / 1000, now);
    const age = pong.ageUs / 1000;
    if (this.interval === 0) return;
    if (age <= 3 * this.interval + 50) {
      this.sample(addTicks(endOf(pong.tick), age / this.interval), pong.tick, 0.25, now);
    } else if (this.started) {
      this.heard = endOf(pong.tick);
      this.stalled = true;
      this.late = 0;
    }
  }

  read(now: number): { now: Time; arrival: Time; render: Time } {
    this.slew(now);
    const heard = this.estimate(now);
    const after = (span: number) => (this.running ? addTicks(heard, (this.offset + span) / this.interval) : heard);
    return { now: after(this.trip / 2), arrival: after(this.trip), render: after(-this.backlog) };
  }

  private get running(): boolean {
    return this.started && !this.stalled && this.interval > 0;
  }

  private get wantedBacklog(): number {
    return 2 * this.pace.least * this.interval + 3 * this.jitter;
  }

  private estimate(now: number): Time {
    return this.running ? addTicks(this.heard, (now - this.heardAt) / this.interval) : this.heard;
  }

  private start(time: Time, now: number): void {
    this.started = true;
    this.stalled = false;
    this.count = 1;
    this.late = this.offset = 0;
    this.heard = time;
    this.heardAt = this.sampledAt = this.startedAt = this.slewedAt = now;
    this.trip = this.rtt;
    this.backlog = this.wantedBacklog;
  }

  private sample(time: Time, tick: number, maxGain: number, now: number): void {
    if (this.stalled && !isAfter(tick, this.heard.tick)) return;
    if (!this.running) return this.start(time, now);
    this.slew(now);
    const estimate = this.estimate(now);
    const since = now - this.sampledAt;
    const early = ticksAfter(time, estimate) * this.interval;
    const limit = this.interval + 3 * this.jitter;
    this.sampledAt = now;
    this.jitter += (Math.min(Math.abs(early), limit) - this.jitter) / 16;
    if (early < -limit && ++this.late < 3 && this.count > 1 && (this.pings || since < 400)) return;
    this.count = Math.abs(early) > limit ? 1 : Math.min(this.count + 1, 64);
    this.late = 0;
    const move = early * Math.max(1 / this.count, Math.min(since / 500, maxGain));
    this.heard = addTicks(estimate, move / this.interval);
    this.heardAt = now;
    this.offset -= move;
  }

  private slew(now: number): void {
    const step = (this.slewedAt - this.startedAt < 1000 ? 0.5 : 0.1) * Math.max(now - this.slewedAt, 0);
    const approach = (value: number, target: number) => (Math.abs(target - value) > 200 ? target : clamp(target, value - step, value + step));
    this.slewedAt = Math.max(this.slewedAt, now);
    this.offset = approach(this.offset, 0);
    this.trip = approach(this.trip, this.rtt);
    this.backlog = approach(this.backlog, this.wantedBacklog);
  }
}

/** A ping's stamp counts microseconds, and wraps. */
export const stampOf = (now: number): number => Math.round(now * 1000) >>> 0;

/** Gives its estimator one tick a poll, since the others have only waited for the game. */
export class CellClock extends Estimator {
  newest = 0;
  /** The cell's world streams. Until then, a tick may be that of the cell before. */
  settled = false;
  private latestSample?: number;
  private unheard = false;

  notePacket(kind: number, tick: number, now: number): void {
    const reliable = kind === Packet.stream;
    if (this.latestSample === undefined || (reliable && !this.settled && isAfter(this.newest, tick))) return this.restartAt(tick, now);
    if (isAfter(tick, this.newest)) this.newest = tick;
    // A reliable packet may have been resent, or sent between ticks, so it is a last resort.
    if (isAfter(tick, this.latestSample) && (!reliable || !this.pings || this.interval === 0)) {
      this.latestSample = tick;
      this.unheard = true;
    }
  }

  notePong(pong: Pong, now: number): void {
    const stallIsOver = isAfter(this.newest, pong.tick) && pong.ageUs / 3 > pong.tickUs;
    const elapsed = ((stampOf(now) - pong.stamp) | 0) / 1000;
    if (!stallIsOver && elapsed >= 0) this.pong(pong, elapsed, now);
  }

  restartAt(tick: number, now: number): void {
    this.newest = this.latestSample = tick;
    this.unheard = false;
    this.restart();
    this.hear(tick, now);
  }

  endPoll(now: number): void {
    if (this.unheard && this.latestSample !== undefined) this.hear(this.latestSample, now);
    this.unheard = false;
  }
}
