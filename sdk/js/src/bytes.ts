// The types of docs/protocol.md.
import { Fault } from "./errors.js";

/** Bytes with a buffer of their own, so that `new DataView(bytes.buffer)` is right. */
export type Bytes = Uint8Array<ArrayBuffer>;

export const none: Bytes = new Uint8Array();

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const encoder = new TextEncoder();

export const utf8 = (text: string): Uint8Array => encoder.encode(text);
export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** How far one count is after another, when both wrap at 2³². */
export const ahead = (a: number, b: number): number => (a - b) | 0;
export const isAfter = (a: number, b: number): boolean => ahead(a, b) > 0;

export function concat(parts: readonly Uint8Array[]): Bytes {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** Throws a Fault for whatever is malformed. */
export class Reader {
  at = 0;

  constructor(readonly source: Uint8Array) {}

  get left(): number {
    return this.source.length - this.at;
  }

  peek(): number {
    const byte = this.source[this.at];
    if (byte === undefined) throw new Fault("a message is cut short");
    return byte;
  }

  u8(most = 0xff, what = ""): number {
    const byte = this.peek();
    this.at++;
    return atMost(byte, most, what);
  }

  var(most = 0xffffffff, what = "a number"): number {
    for (let value = 0, shift = 0; shift < 35; shift += 7) {
      const byte = this.u8();
      value += (byte & 0x7f) * 2 ** shift;
      if (byte < 0x80) return atMost(value, most, what);
    }
    throw new Fault(`${what} has more than 32 bits`);
  }

  f32(): number {
    const value = viewOf(this.take(4)).getFloat32(0, true);
    if (!Number.isFinite(value)) throw new Fault("a number is not finite");
    return value;
  }

  take(size: number, most = size, what = ""): Bytes {
    if (size > most) throw new Fault(`${what} is ${size} bytes; the most is ${most}`, "too_large");
    if (size > this.left) throw new Fault("a message is cut short");
    return new Uint8Array(this.source.subarray(this.at, (this.at += size)));
  }

  bytes(most: number, what: string): Bytes {
    return this.take(this.var(), most, what);
  }

  text(most: number, what: string): string {
    const bytes = this.bytes(most, what);
    try {
      return decoder.decode(bytes);
    } catch {
      throw new Fault(`${what} is not UTF-8`);
    }
  }

  end(): void {
    if (this.left > 0) throw new Fault(`a message has ${this.left} bytes left over`);
  }
}

function atMost(value: number, most: number, what: string): number {
  if (value > most) throw new Fault(`${what} is ${value}; the most is ${most}`);
  return value;
}

export class Writer {
  size = 0;
  private buffer = new Uint8Array(64);

  u8(byte: number): this {
    this.reserve(1);
    this.buffer[this.size++] = byte;
    return this;
  }

  var(value: number): this {
    for (value >>>= 0; value >= 0x80; value >>>= 7) this.u8(value | 0x80);
    return this.u8(value);
  }

  raw(bytes: Uint8Array): this {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.size);
    this.size += bytes.length;
    return this;
  }

  bytes(bytes: Uint8Array): this {
    return this.var(bytes.length).raw(bytes);
  }

  finish(): Bytes {
    return this.buffer.slice(0, this.size);
  }

  private reserve(more: number): void {
    if (this.size + more <= this.buffer.length) return;
    const old = this.buffer;
    this.buffer = new Uint8Array(2 * this.size + more);
    this.buffer.set(old);
  }
}

/** Packets in order. Its size counts their bookkeeping too, so that it bounds memory. */
export class Queue {
  size = 0;
  private packets: Uint8Array[] = [];
  private head = 0;

  push(packet: Uint8Array): void {
    this.packets.push(packet);
    this.size += packet.length + 64;
  }

  shift(): Uint8Array | undefined {
    const packet = this.packets[this.head];
    if (!packet) return undefined;
    this.packets[this.head++] = none;
    this.size -= packet.length + 64;
    if (2 * this.head >= this.packets.length) {
      this.packets = this.all();
      this.head = 0;
    }
    return packet;
  }

  all(): Uint8Array[] {
    return this.packets.slice(this.head);
  }
}
