import type { Bytes } from "./bytes.js";
import { Client } from "./client.js";
import { ThrongError } from "./errors.js";
import type { PlayerEvent } from "./events.js";
import { blend, type Layout, parseLayout } from "./layout.js";
import { copyOf, type Options, type Payload, settingsOf } from "./options.js";
import { type Network, tooSlow } from "./session.js";
import type { Platform, Transport } from "./socket.js";
import { endOf, type Time } from "./time.js";
import type { Between } from "./track.js";
import { Unpolled } from "./unpolled.js";
import { Capability, Most, Packet, Request } from "./wire.js";

const maxBacklog = 8 << 20;
// After this long with no poll, the player reads on by itself.
const idleAfter = 2000;

/** What the player knows of the cell's time. Spans are milliseconds, and include the time between polls. */
export interface Clock {
  /** The cell's time at this moment. */
  now: Time;
  /** The tick that polls an input sent now, if that meets no jitter. */
  arrival: number;
  /** The time at which to draw objects that come at the player's full sendrate. */
  render: Time;
  rtt: number;
  jitter: number;
  /** The time between ticks. It is 0 until the relay has measured it, and the times are then the newest tick. */
  interval: number;
}

/** An object as it should be drawn. */
export interface Sample extends Between {
  /** Blended by the type's layout: floats in a line, and angles and rotations the short way. Other fields step. */
  state: Bytes;
}

/** Measurements since `dial`. */
export interface Stats {
  /** The connection's round trip in milliseconds, as of the latest reliable input. `clock` keeps measuring. */
  rtt: number;
  /** Frames and datagrams, without what TLS, QUIC or WebSocket add. */
  bytesSent: number;
  bytesReceived: number;
  /** The part of `bytesReceived` that is packets of states, as deltas or whole. */
  stateBytes: number;
  /** Connections that replaced a lost one. */
  resumes: number;
  /** States that were dropped: overtaken, or of an object not in view. */
  staleStates: number;
}

export interface Position {
  x: number;
  y: number;
  height?: number;
}

/** One player, which `dial` makes. It follows portals, and resumes after an outage, by itself. */
export class Player {
  readonly #platform: Platform;
  readonly #network: Network;
  readonly #client: Client;
  readonly #unpolled = new Unpolled();
  readonly #layouts = new Map<number, Layout>();
  readonly #interpolate: boolean;
  readonly #extrapolate: number;
  #polledAt: number;
  #closed = false;

  constructor(address: string | URL, options: Options, platform: Platform) {
    const settings = settingsOf(address, options);
    const traffic = { bytesSent: 0, bytesReceived: 0, stateBytes: 0, resumes: 0, staleStates: 0 };
    this.#platform = platform;
    this.#interpolate = settings.interpolate;
    this.#extrapolate = options.extrapolate ?? 0;
    this.#polledAt = platform.now();
    this.#network = { platform, traffic, only: options.transport, wake: () => this.#wake() };
    this.#client = new Client(this.#network, settings, this.#polledAt);
    this.#step(this.#polledAt);
    platform.repeat(() => this.#wake());
  }

  /** The id of the latest joined event, or 0 before the first. */
  get id(): number {
    return this.#client.id;
  }

  /** How far the relay lets the player see now, or 0 for no limit. */
  get radius(): number {
    return this.#client.world.radius;
  }

  /** What carries the session, if anything does. */
  get transport(): Transport | undefined {
    return this.#client.session.live?.transport;
  }

  /** The connection is lost or silent, and the player is trying to resume or to join again. */
  get reconnecting(): boolean {
    const { session, redial, over } = this.#client;
    return !over && (session.reconnecting || redial.attempts > 0);
  }

  /** For how many milliseconds the player may be away and keep its session, or 0. */
  get awayAllowed(): number {
    return this.#client.session.awayAllowed;
  }

  stats(): Stats {
    return { rtt: this.#client.session.live?.rtt ?? 0, ...this.#network.traffic };
  }

  /**
   * Yields all that has arrived, and then sends the queued inputs. Loop over it once a frame. If the loop breaks, the
   * rest wait for the next poll. The loop may call any other method.
   */
  *poll(): Generator<PlayerEvent, void, undefined> {
    const now = (this.#polledAt = this.#platform.now());
    try {
      yield* this.#drain(now);
      this.#step(now);
      yield* this.#drain(now);
    } finally {
      this.#client.keepTime(now);
      this.flush();
    }
  }

  /** Sends queued inputs now, rather than at the end of the next poll. */
  flush(): void {
    this.#client.flush(this.#platform.now());
  }

  /** Queues an RPC to the cell, which gets it once and in order, even across an outage. A session has at most 1,024 names. */
  input(name: string, payload: Payload = ""): void {
    this.#input(Packet.stream, name, payload);
  }

  /** Is `input` for what the next one replaces. It may be lost, and never arrives after a later input. */
  inputUnreliable(name: string, payload: Payload = ""): void {
    this.#input(Packet.loose, name, payload);
  }

  /** Lets the world stream, with the option `holdReady`. Call it after each joined event. */
  ready(): void {
    this.#client.setReady();
  }

  /** Asks for the whole world again, after a reset event. The relay honours one a second. */
  resync(): void {
    this.#checkJoined();
    this.#checkBacklog(0);
    this.#client.session.outbox.add(Packet.stream, Request.resync());
  }

  /** Reads the cell's clock. From the first call on, the player checks it against the relay four times a second. */
  clock(): Clock {
    const { clock } = this.#client.world;
    const { now, arrival, render } = clock.read(this.#platform.now());
    this.#client.wantsPings = true;
    return { now, arrival: (arrival.tick + 1) >>> 0, render, rtt: clock.rtt, jitter: clock.jitter, interval: clock.interval };
  }

  /** Estimates the tick that the cell has last ended. It costs no traffic. */
  tick(): number {
    return this.#client.world.clock.read(this.#platform.now()).now.tick;
  }

  /** Returns the object with an event's index, as of the latest poll. It needs the option `interpolate`, and the object in view. */
  sample(index: number): Sample | undefined {
    const { objects, layouts } = this.#client.world;
    const played = this.#play(index);
    const type = objects.byIndex[index]?.type;
    if (!played || type === undefined) return undefined;
    const { from, to, fraction } = played;
    const layout = this.#layouts.get(type) ?? layouts.get(type);
    if (!layout || fraction === 0) return { ...played, state: fraction > 1 ? to : from };
    return { ...played, state: fraction > 1 ? blend(layout, to, from, 1 - fraction) : blend(layout, from, to, fraction) };
  }

  /** Says how `sample` blends a type's states, for a cell that sets no layout. */
  setLayout(type: number, text: string): void {
    const layout = parseLayout(text);
    if (typeof layout === "string") throw new ThrongError("invalid", `layout of type ${type}: ${layout}`);
    if (!this.#layouts.has(type) && this.#layouts.size >= Most.layouts) throw new ThrongError("too_large", `a player has at most ${Most.layouts} layouts`);
    this.#layouts.set(type, layout);
  }

  /** Makes `seen` the time of the object with this index, until that is removed or this is given another, or -1. */
  aim(index: number): void {
    this.#client.world.objects.target = index;
  }

  /** Returns the time on the player's screen, which the cell rewinds to. Without `interpolate` it is the newest tick heard. */
  seen(): Time {
    const { clock, objects, render } = this.#client.world;
    return this.#interpolate ? (this.#play(objects.target)?.at ?? render) : endOf(clock.newest);
  }

  /**
   * Says whether to draw an object, given whether it was drawn last time. It appears at radius from the eye, and vanishes
   * a tenth further out. Both shrink to stay inside the player's own radius. A radius of 0 asks for as much as there is.
   */
  inSight(eye: Position, object: Position, radius: number, wasInSight: boolean): boolean {
    const reach = Math.min(radius > 0 ? radius : Infinity, this.radius > 0 ? (this.radius * 0.95) / 1.1 : Infinity);
    return Math.hypot(object.x - eye.x, object.y - eye.y, (object.height ?? 0) - (eye.height ?? 0)) <= reach * (wasInSight ? 1.1 : 1);
  }

  /** Returns how many commands to make now, which comes to one a tick. Call it once a frame. It is 0 before a control event. */
  commandsDue(): number {
    const { joined, session, world: { commands, clock } } = this.#client;
    if (!commands || clock.interval === 0 || !joined || session.leaving || session.ending || session.awayAt !== undefined) return 0;
    return commands.due(clock.interval, this.#platform.now());
  }

  /** Queues what the player does in one tick, in at most 128 bytes. The cell gets each once and in order, with the time seen. */
  command(payload: Payload): void {
    const { session, world: { commands } } = this.#client;
    this.#checkJoined();
    if (!(session.capabilities & Capability.inputs)) throw new ThrongError("unsupported", "this relay takes no commands");
    if (!commands) throw new ThrongError("not_joined", "commands start at the control event, when the cell calls Control");
    const bytes = copyOf(payload, "the command", Most.command);
    if (commands.room === 0) throw new ThrongError("backlog", `the cell has yet to apply ${Most.commands} commands`);
    commands.add(this.seen(), bytes);
  }

  /** Returns, oldest first, the commands that the state of the latest applied event does not include. */
  unapplied(): Bytes[] {
    return this.#client.world.commands?.unapplied() ?? [];
  }

  /** Returns the player's own object as it will be: a copy of its latest exact state, which `move` changes for each unapplied command. */
  predict(move: (state: Bytes, command: Bytes) => void): Bytes | undefined {
    const state = this.#client.world.commands?.latest?.state?.slice();
    if (state) for (const command of this.unapplied()) move(state, command);
    return state;
  }

  /** Tells the relay that the game is going to the background. Nothing more travels until `back`. */
  away(): void {
    const { session } = this.#client;
    if (session.leaving || session.ending) throw new ThrongError("closed", "the player is closed");
    if (!session.attached) throw new ThrongError("not_joined", "no cell has accepted the player");
    if (!(session.capabilities & Capability.away)) throw new ThrongError("unsupported", "this relay lets no player be away");
    if (session.awayAllowed === 0) throw new ThrongError("invalid", "neither the cell's AllowAway nor the relay's players.away lets this player be away");
    session.goAway(this.#platform.now());
    this.flush();
  }

  /** Ends `away`. A reset, the world and the reliable calls made meanwhile follow. Or, past the time allowed, closed does. */
  back(): void {
    this.#client.session.comeBack(this.#platform.now());
  }

  /** Answers a redial event with a fresh token, since each works once. It may be called in a later frame. */
  redial(token: string): void {
    const { redial } = this.#client;
    if (!redial.waiting) throw new ThrongError("invalid", "redial answers a redial event, and none is waiting");
    redial.token = copyOf(token, "the token", Most.token);
  }

  /** Delivers the inputs that are queued, and ends the session. A closed event follows. */
  leave(): void {
    this.#client.leave(this.#platform.now());
    this.flush();
  }

  /** Is `leave` for a game that will poll no more. No event follows. */
  close(): void {
    this.#closed = true;
    this.leave();
  }

  #checkJoined(): void {
    const { session, portal, joined } = this.#client;
    if (session.leaving || (session.ending && !portal)) throw new ThrongError("closed", "the player is closed");
    if (session.ending || !joined) throw new ThrongError("not_joined", "no cell has accepted the player");
  }

  #checkBacklog(more: number): void {
    if (this.#client.session.outbox.size + more > maxBacklog) throw new ThrongError("backlog", "too many inputs wait for the relay");
  }

  #input(packet: number, name: string, payload: Payload): void {
    const { session: { names, outbox }, maxInput } = this.#client;
    this.#checkJoined();
    const bytes = copyOf(payload, `the payload of "${name}"`, maxInput);
    if (packet === Packet.stream) this.#checkBacklog(bytes.length);
    let id = names.get(name);
    if (id === undefined) {
      id = names.size;
      if (id >= Most.inputNames) throw new ThrongError("too_large", `a session has at most ${Most.inputNames} names; put what varies in the payload`);
      if (typeof name !== "string" || name === "") throw new ThrongError("invalid", "an input needs a name");
      outbox.add(Packet.stream, Request.name(id, copyOf(name, "the name", Most.name)));
      names.set(name, id);
    }
    outbox.add(packet, Request.input(id, this.tick(), bytes));
  }

  #play(index: number): Between | undefined {
    const { objects, render, clock } = this.#client.world;
    return objects.byIndex[index]?.track?.play(render, clock.pace, clock.interval > 0 ? this.#extrapolate / clock.interval : 0);
  }

  *#drain(now: number): Generator<PlayerEvent> {
    for (let event; !this.#closed && (event = this.#unpolled.shift() ?? this.#client.next(now)); ) yield event;
  }

  #step(now: number): void {
    this.#client.step(now, this.#platform.hasRead());
  }

  // Runs between polls, on all that a socket tells and on a timer. It says whether it is still needed.
  #wake(): boolean {
    const client = this.#client;
    const now = this.#platform.now();
    const isIdle = this.#closed || now - this.#polledAt >= idleAfter;
    if (isIdle) this.#readOn(now);
    this.#step(now);
    if (isIdle) this.#readOn(now);
    client.flush(now);
    return !client.over;
  }

  // Keeps up with resets, portals and confirmations for a game that is not polling. Calls for the moment are dropped.
  #readOn(now: number): void {
    const client = this.#client;
    for (let event; (event = client.next(now)); ) {
      const isFleeting = event.kind === "call" && (client.world.kind === Packet.loose || event.name.startsWith("+"));
      if (!isFleeting && !this.#closed) this.#unpolled.add(event);
      if (this.#unpolled.isOverfull && !client.over) {
        client.leave(now);
        client.cutOff(tooSlow);
      }
    }
    client.world.clock.endPoll(now);
  }
}
