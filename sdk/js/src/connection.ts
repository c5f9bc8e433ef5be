// One connection's frames: "Browsers" in docs/protocol.md.
//
//   kind:u8 length:var body:[length]
import { ahead, concat, Queue, Reader, Writer } from "./bytes.js";
import { endingOf, Fault, type Reason, reasonOf } from "./errors.js";
import type { Socket, SocketEvents, Transport } from "./socket.js";

const Frame = { reliable: 1, unreliable: 2, ping: 3, pong: 4, close: 5 } as const;
const maxFrame = 2 << 20;
const maxDatagram = 1024;
const maxUnconfirmed = 64 << 10;
const pingBytes = 16 << 10;
const pingEvery = 100;
const reasonCode = 0x5448;

export const unreliableFrame = (packet: Uint8Array): Uint8Array => new Writer().u8(Frame.unreliable).bytes(packet).finish();

/** Cuts a stream into frames. */
export class Deframer {
  private parts: Uint8Array[] = [];
  private size = 0;
  private needed = 0; // before it is worth joining the parts

  *frames(bytes: Uint8Array): Generator<[kind: number, body: Uint8Array]> {
    this.parts.push(bytes);
    this.size += bytes.length;
    if (this.size < this.needed) return;
    let rest = this.parts.length === 1 ? bytes : concat(this.parts);
    this.needed = 0;
    while (rest.length > 5 || rest.some((byte, i) => i > 0 && byte < 0x80)) { // the header is whole
      const r = new Reader(rest);
      const kind = r.u8();
      const size = r.var();
      if (size > maxFrame) throw new Fault(`a frame is ${size} bytes; the most is ${maxFrame}`, "too_large");
      if (size > r.left) {
        this.needed = r.at + size;
        break;
      }
      yield [kind, rest.subarray(r.at, r.at + size)];
      rest = rest.subarray(r.at + size);
    }
    this.parts = rest.length > 0 ? [rest] : [];
    this.size = rest.length;
  }
}

export interface Traffic {
  bytesSent: number;
  bytesReceived: number;
}

export interface ConnectionOwner {
  traffic: Traffic;
  now(): number;
  /** Takes a packet over, for good. It may throw a Fault. */
  take(from: Connection, packet: Uint8Array): void;
  /** Follows all that the socket tells. */
  wake(): void;
}

export class Connection {
  /** Is set once it is open. */
  transport?: Transport;
  heardAt = -Infinity;
  rtt = 0;
  saidClose = false;
  /** Why the socket has gone. With a reason, the session goes too. */
  end?: { reason?: Reason; text: string };

  private readonly socket: Socket;
  private readonly deframer = new Deframer();
  private readonly waiting = new Queue();
  private out = new Writer();
  private attached = false;
  private leaving = false;

  // Bytes of reliable packets.
  private sent = 0;
  private pinged = 0;
  private confirmed = 0;

  private readonly pings: { sent: number; at: number }[] = [];
  private answered = 0; // the number of the last
  private pingedAt = -Infinity;

  constructor(private readonly owner: ConnectionOwner, dial: (events: SocketEvents) => Socket) {
    this.socket = dial({
      open: (transport) => this.handle(0, () => (this.transport = transport)),
      data: (bytes) => this.handle(bytes.length, () => this.read(bytes)),
      datagram: (bytes) => this.handle(bytes.length, () => this.attached && owner.take(this, bytes)),
      close: (text) => this.handle(0, () => this.close({ reason: this.saidClose ? "left" : undefined, text: this.saidClose ? "" : text })),
    });
  }

  /** The relay has every reliable packet. */
  get delivered(): boolean {
    return this.waiting.size === 0 && this.confirmed === this.sent;
  }

  /** It is not so far behind that an unreliable packet would be stale. */
  get hasRoom(): boolean {
    return !this.end && !this.saidClose && this.waiting.size + this.out.size + this.socket.buffered() < maxUnconfirmed;
  }

  sendReliable(packet: Uint8Array): void {
    this.waiting.push(packet);
    this.fillWindow();
  }

  sendUnreliable(packet: Uint8Array<ArrayBuffer>, sequenced = false): void {
    if (sequenced || this.transport !== "webtransport" || packet.length > maxDatagram) {
      this.out.u8(Frame.unreliable).bytes(packet);
      return;
    }
    this.write(); // so that an input seldom overtakes its name
    this.owner.traffic.bytesSent += packet.length;
    this.socket.writeDatagram(packet);
  }

  flush(now: number): void {
    if (this.end || !this.transport || this.saidClose) return;
    this.fillWindow();
    const unpinged = this.sent - this.pinged;
    if (this.attached && unpinged > 0 && (this.leaving || unpinged >= pingBytes || now - this.pingedAt >= pingEvery)) {
      this.addNumber(Frame.ping, this.answered + this.pings.push({ sent: this.sent, at: now }));
      this.pinged = this.sent;
      this.pingedAt = now;
    }
    if (this.leaving && this.delivered) this.sayClose();
    this.write();
  }

  /** Follows Attached, which confirms Hello. */
  attach(rtt: number): void {
    this.attached = true;
    this.confirmed = this.pinged = this.sent;
    this.rtt = rtt;
  }

  /** Makes the next flush ask for a confirmation. */
  hurry(): void {
    this.pingedAt = -Infinity;
  }

  /** Says Close once all has been delivered. */
  leave(): void {
    this.leaving = true;
  }

  /** Says Close and ends, whatever is still on its way. */
  hangUp(end?: Connection["end"]): void {
    this.sayClose();
    this.close(end);
  }

  /** Ends without a word. */
  close(end: Connection["end"] = { text: "" }): void {
    if (this.end) return;
    this.end = end;
    this.socket.close();
  }

  private sayClose(): void {
    if (this.end || !this.transport || this.saidClose) return;
    this.saidClose = true;
    this.addNumber(Frame.close, 0);
    this.write();
  }

  private handle(size: number, act: () => unknown): void {
    if (this.end) return;
    this.owner.traffic.bytesReceived += size;
    if (size > 0) this.heardAt = this.owner.now();
    try {
      act();
    } catch (error) {
      this.hangUp(endingOf(error));
    }
    this.owner.wake();
  }

  // Pings are answered here, because a hidden tab's timers may not fire for a minute.
  private read(bytes: Uint8Array): void {
    let ping: number | undefined;
    for (const [kind, body] of this.deframer.frames(bytes)) {
      if (kind === Frame.reliable || kind === Frame.unreliable) this.owner.take(this, body);
      else if (kind === Frame.ping) ping = numberOf(body);
      else if (kind === Frame.pong) this.takePong(numberOf(body));
      else if (kind === Frame.close) this.takeClose(numberOf(body));
      if (this.end) return;
    }
    if (ping === undefined || this.saidClose) return;
    this.addNumber(Frame.pong, ping);
    this.write();
  }

  private takePong(number: number): void {
    const count = ahead(number, this.answered);
    const ping = this.pings[count - 1];
    if (!ping) throw new Fault(`pong ${number} answers no ping`);
    this.pings.splice(0, count);
    this.answered = number;
    this.confirmed = ping.sent;
    this.rtt += (this.heardAt - ping.at - this.rtt) / 8;
  }

  private takeClose(code: number): void {
    if (code >>> 16 === reasonCode) this.close({ reason: reasonOf(code & 0xffff), text: "" });
    else this.close(this.saidClose ? { reason: "left", text: "" } : { text: "the relay closed the connection" });
  }

  private fillWindow(): void {
    for (let packet; this.sent - this.confirmed < maxUnconfirmed && (packet = this.waiting.shift()); ) {
      this.out.u8(Frame.reliable).bytes(packet);
      this.sent += packet.length;
    }
  }

  private addNumber(kind: number, number: number): void {
    this.out.u8(kind).bytes(new Writer().var(number).finish());
  }

  private write(): void {
    if (this.out.size === 0) return;
    this.owner.traffic.bytesSent += this.out.size;
    this.socket.write(this.out.finish());
    this.out = new Writer();
  }
}

function numberOf(body: Uint8Array): number {
  const r = new Reader(body);
  const number = r.var();
  r.end();
  return number;
}
