import { ahead, type Bytes, Queue, Writer } from "./bytes.js";
import { Fault } from "./errors.js";
import { Packet } from "./wire.js";

// With its header, a packet of small inputs fits one datagram.
const packetSize = 1000;

/** Gathers records into packets, and keeps Stream packets until the relay has confirmed them. */
export class Outbox {
  readonly unconfirmed = new Queue();
  sent = 0;
  confirmed = 0;
  private open?: { kind: number; packet: Writer };

  constructor(private readonly send: (packet: Bytes) => void) {}

  get size(): number {
    return this.unconfirmed.size + (this.open?.packet.size ?? 0);
  }

  get hasOpenPacket(): boolean {
    return this.open !== undefined;
  }

  add(kind: number, record: Bytes): void {
    if (this.open && (this.open.kind !== kind || this.open.packet.size + record.length > packetSize)) this.seal();
    this.open ??= { kind, packet: new Writer().u8(kind) };
    this.open.packet.raw(record);
  }

  seal(): void {
    if (!this.open) return;
    const packet = this.open.packet.finish();
    if (this.open.kind === Packet.stream) {
      this.unconfirmed.push(packet);
      this.sent = (this.sent + 1) >>> 0;
    }
    this.open = undefined;
    this.send(packet);
  }

  /** Frees the packets before number count. An older count is no news. */
  confirm(count: number): void {
    if (ahead(count, this.sent) > 0) throw new Fault(`the relay confirmed ${count} packets of ${this.sent}`);
    for (; ahead(count, this.confirmed) > 0; this.confirmed = (this.confirmed + 1) >>> 0) this.unconfirmed.shift();
  }
}
