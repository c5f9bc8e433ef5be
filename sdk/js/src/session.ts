// A player's stay at one relay, which outlives its connections: "Sessions" and "Away" in docs/protocol.md.
import { ahead, type Bytes, none, Queue, Reader, Writer } from "./bytes.js";
import { Connection, type Traffic } from "./connection.js";
import { type Ending, Fault } from "./errors.js";
import { Outbox } from "./outbox.js";
import type { Platform, Transport } from "./socket.js";
import { Capability, helloPacket, Packet, parseAttached, parseRecord, Purpose, Request } from "./wire.js";

const silence = 1000; // and a round trip, before a resume
const answerTimeout = 3000;
const dialTimeout = 1500 + answerTimeout; // WebSocket may start that late
const retryAfter = 500;

// Past the first, a game that does not keep up loses states, and past the second its session.
const maxStaleInbox = 4 << 20;
const maxInbox = 64 << 20;

const capabilities = Capability.deltas | Capability.noRedirect | Capability.time | Capability.inputs | Capability.away;

/** What all of a player's sessions share. */
export interface Network {
  platform: Platform;
  only?: Transport;
  traffic: Traffic & { resumes: number; staleStates: number; stateBytes: number };
  wake: () => void;
}

export type Start = { token: Uint8Array; data: Uint8Array } | { ticket: Uint8Array };

interface Attempt {
  connection: Connection;
  giveUpAt: number;
  helloAt?: number;
}

export class Session {
  live?: Connection;
  attached = false; // at least once
  capabilities = 0; // the relay's
  timeout = 10_000; // until Welcome gives the relay's
  awayAllowed = 0;
  awayAt?: number;
  leaving = false;
  ending?: Ending;

  inbox = new Queue();
  readonly outbox = new Outbox((packet) => this.send(packet));
  readonly names = new Map<string, number>();
  /** When a session beyond a portal got its Welcome. */
  welcomedAt?: number;

  private readonly secret: Uint8Array;
  private attempt?: Attempt;
  private attempts = 0;
  private retryAt = -Infinity;
  private fellBack = false; // the last connection was a WebSocket, and no attempt has followed
  private lastFailure = "";
  private heardAt: number;
  private received = 0; // Stream packets
  private skip = 0; // those to come that an earlier connection brought
  private inputPackets = 0;

  constructor(private readonly network: Network, readonly url: URL, private readonly start: Start, now: number) {
    this.secret = network.platform.secret();
    this.heardAt = now;
  }

  get reconnecting(): boolean {
    return this.attached && !this.ending && this.awayAt === undefined && (!this.live || this.attempt !== undefined);
  }

  /** Acts on what has become of the connections, and on the time. Silence counts only if all that arrived has been read. */
  step(now: number, hasRead = true): void {
    this.checkLive();
    if (this.awayAt === undefined) this.checkAttempt(now, hasRead);
    else if (this.live?.delivered || now - this.awayAt >= answerTimeout) this.dropLive();
    if (hasRead) this.checkSilence(now);
    if (this.ending || this.awayAt !== undefined) return;
    if (!this.attempt && now >= this.retryAt && (!this.live || (hasRead && this.isSilent(now)))) this.dial(now);
    if (this.attempt?.connection.transport && this.attempt.helloAt === undefined) this.sayHello(this.attempt, now);
    this.leaveIfAble();
  }

  flush(now: number): void {
    this.outbox.seal();
    this.live?.flush(now);
    this.attempt?.connection.flush(now);
  }

  goAway(now: number): void {
    if (this.awayAt !== undefined) return;
    this.awayAt = now;
    this.dropAttempt();
    this.outbox.add(Packet.stream, Request.away(1));
    this.live?.hurry();
  }

  comeBack(now: number): void {
    if (this.awayAt === undefined || this.ending) return;
    if (now < this.giveUpAt) this.heardAt = now;
    this.awayAt = undefined;
    this.dropLive();
    this.outbox.add(Packet.stream, Request.away(0)); // in case the first is yet to arrive
  }

  leave(): void {
    this.leaving = true;
    this.leaveIfAble();
  }

  /** Keeps the first reason. */
  end(why: Ending): void {
    if (this.ending) return;
    this.ending = why;
    this.live?.hangUp();
    this.attempt?.connection.hangUp();
    this.live = this.attempt = undefined;
  }

  private get giveUpAt(): number {
    return this.heardAt + this.timeout + (this.leaving ? 0 : this.awayAllowed);
  }

  private isSilent(now: number): boolean {
    return !this.live || (!this.live.saidClose && now >= this.heardAt + silence + this.live.rtt);
  }

  private dropLive(): void {
    this.live?.close();
    this.live = undefined;
  }

  private dropAttempt(): void {
    this.attempt?.connection.close();
    this.attempt = undefined;
  }

  private checkLive(): void {
    if (!this.live) return;
    const { end, heardAt } = this.live;
    this.heardAt = Math.max(this.heardAt, heardAt);
    if (end?.reason) this.end({ reason: end.reason, text: end.text });
    else if (end) this.live = undefined;
  }

  private checkAttempt(now: number, hasRead: boolean): void {
    if (!this.attempt) return;
    const { connection: { end }, helloAt, giveUpAt } = this.attempt;
    if (helloAt === undefined && !this.isSilent(now)) {
      this.dropAttempt();
    } else if (end?.reason) {
      this.end({ reason: end.reason, text: end.text });
    } else if (end) {
      this.lastFailure = end.text;
      this.retryAt = now + retryAfter;
      this.dropAttempt();
    } else if (hasRead && now >= giveUpAt) {
      this.dropAttempt();
    }
  }

  private checkSilence(now: number): void {
    const delivered = this.outbox.size === 0 || this.live?.delivered;
    if (this.leaving && this.attached && delivered && now - this.heardAt >= Math.min(answerTimeout, this.timeout)) {
      this.end({ reason: "left", text: "" });
    }
    if (now < this.giveUpAt) return;
    if (this.awayAllowed > 0 && !this.leaving) {
      this.end({ reason: "away", text: `nothing from the relay for longer than the ${this.awayAllowed / 1000} s that a player may be away` });
    } else {
      const cause = this.lastFailure && `: ${this.lastFailure}`;
      this.end({ reason: this.attached ? "timeout" : "unreachable", text: `no answer from the relay for ${this.timeout / 1000} s${cause}` });
    }
  }

  private dial(now: number): void {
    const { platform, traffic, wake } = this.network;
    const only = this.network.only ?? (this.fellBack ? "websocket" : undefined); // which spares it the wait for WebTransport
    this.fellBack = false;
    const owner = { traffic, wake, now: () => platform.now(), take: this.take.bind(this) };
    const connection = new Connection(owner, (events) => platform.dial(this.url, events, only));
    this.attempt = { connection, giveUpAt: now + (only ? answerTimeout : dialTimeout) };
  }

  private sayHello(attempt: Attempt, now: number): void {
    const purpose = this.attached ? Purpose.resume : "ticket" in this.start ? Purpose.portal : Purpose.join;
    const hello = { capabilities, purpose, attempt: ++this.attempts, secret: this.secret, ticket: none, token: none, data: none };
    attempt.connection.sendReliable(helloPacket(this.attached ? hello : { ...hello, ...this.start }));
    attempt.helloAt = now;
    attempt.giveUpAt = now + answerTimeout;
  }

  // It waits for the answer to any Hello, because the relay would not hear a Close on a connection that it has forgotten.
  private leaveIfAble(): void {
    if (!this.leaving) return;
    if (this.attempts === 0) this.end({ reason: "left", text: "" });
    if (this.attempt || !this.live) return;
    this.outbox.seal();
    this.live.leave();
  }

  private take(from: Connection, packet: Uint8Array): void {
    if (packet.length === 0) throw new Fault("a packet is empty");
    if (from !== this.live) {
      if (packet[0] === Packet.attached && this.attempt?.helloAt !== undefined) this.attach(from, packet, this.attempt.helloAt);
    } else if (packet[0] !== Packet.stream) {
      if (this.inbox.size < maxStaleInbox) this.inbox.push(packet);
    } else if (this.skip > 0) {
      this.skip--;
    } else {
      this.received++;
      this.inbox.push(packet);
      if ("ticket" in this.start && this.welcomedAt === undefined && hasWelcome(packet)) this.welcomedAt = from.heardAt;
      if (this.inbox.size > maxInbox) this.end(tooSlow);
    }
  }

  private attach(connection: Connection, packet: Uint8Array, helloAt: number): void {
    const attached = parseAttached(new Reader(packet.subarray(1)));
    this.skip = ahead(this.received, attached.from);
    if (this.skip < 0 || ahead(attached.received, this.outbox.confirmed) < 0) {
      throw new Fault(`the relay resumed at packets ${attached.from} and ${attached.received}, which would lose some`);
    }
    this.outbox.confirm(attached.received);
    if (this.attached) this.network.traffic.resumes++;
    this.dropLive();
    this.live = connection;
    this.attempt = undefined;
    this.attached = true;
    this.capabilities = attached.capabilities;
    this.fellBack = connection.transport === "websocket";
    this.lastFailure = "";
    connection.attach(connection.heardAt - helloAt);
    for (const unconfirmed of this.outbox.unconfirmed.all()) connection.sendReliable(unconfirmed);
  }

  private send(packet: Bytes): void {
    if (packet[0] === Packet.stream) return this.live?.sendReliable(packet);
    if (!this.live?.hasRoom) return;
    if (!(this.capabilities & Capability.inputs)) return this.live.sendUnreliable(packet, true);
    // As an Inputs packet, it does not wait for a Stream packet that was lost.
    this.live.sendUnreliable(new Writer().u8(Packet.inputs).var(++this.inputPackets).var(this.outbox.sent).raw(packet.subarray(1)).finish());
  }
}

export const tooSlow: Ending = { reason: "too_slow", text: "the game does not poll its events as fast as they come" };

function hasWelcome(packet: Uint8Array): boolean {
  const r = new Reader(packet.subarray(1));
  for (r.var(); r.left > 0; ) {
    if (parseRecord(r).kind === "welcome") return true;
  }
  return false;
}
