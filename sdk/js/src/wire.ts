// The packets and records of "Players" in docs/protocol.md. Each parser starts after the packet's kind.
import { type Bytes, type Reader, utf8, Writer } from "./bytes.js";
import { Fault } from "./errors.js";

export const Packet = { hello: 1, attached: 2, stream: 3, loose: 4, deltas: 5, pong: 6, inputs: 8, commands: 9, applied: 9, states: 128 } as const;
export const Capability = { deltas: 1, noRedirect: 2, time: 4, inputs: 8, away: 16 } as const;
export const Purpose = { join: 0, resume: 1, portal: 3 } as const;

export const Most = {
  payload: 1 << 20, data: 16 << 10, state: 16 << 10, token: 4 << 10, text: 1 << 10, name: 128, inputNames: 1024,
  nameId: 16383, slot: (1 << 21) - 1, epoch: 127, age: 63, layouts: 1024, layoutText: 4096, command: 128, commands: 64,
  awayMs: 86_400_000,
} as const;

const version = 1;

export interface Hello {
  capabilities: number;
  purpose: number;
  attempt: number;
  secret: Uint8Array;
  ticket: Uint8Array;
  token: Uint8Array;
  data: Uint8Array;
}

export function helloPacket(h: Hello): Bytes {
  return new Writer().u8(Packet.hello).raw(utf8("THRG")).var(version).var(h.capabilities).u8(h.purpose).var(h.attempt)
    .raw(h.secret).bytes(h.ticket).bytes(h.token).bytes(h.data).finish();
}

export function parseAttached(r: Reader) {
  const theirs = r.var();
  if (theirs !== version) throw new Fault(`the relay speaks version ${theirs}, and this player ${version}`, "version");
  const attached = { capabilities: r.var(), from: r.var(), received: r.var() };
  r.end();
  return attached;
}

export type Pong = ReturnType<typeof parsePong>;

export function parsePong(r: Reader) {
  const pong = { tick: r.var(), epoch: epoch(r), stamp: r.var(), heldUs: r.var(), ageUs: r.var(), tickUs: r.var(), upstreamUs: r.var() };
  r.end();
  return pong;
}

export type Applied = ReturnType<typeof parseApplied>;

export const parseApplied = (r: Reader) => ({
  tick: r.var(), stream: r.u8(), received: r.var(), number: r.var(), depth: r.var(Most.commands, "depth"),
  object: r.var(), slot: slot(r), state: r.take(r.left, Most.state, "a state"),
});

export type DeltasHeader = ReturnType<typeof parseDeltasHeader>;

export const parseDeltasHeader = (r: Reader) => ({ tick: r.var(), epoch: epoch(r), sequence: r.var(), keep: r.u8(Most.age, "keep") });

export interface SlotState {
  slot: number;
  state: Bytes;
}

export const parseSlotState = (r: Reader): SlotState => ({ slot: slot(r), state: state(r) });

const epoch = (r: Reader) => r.u8(Most.epoch, "an epoch");
const slot = (r: Reader) => r.var(Most.slot, "a slot");
const state = (r: Reader) => r.bytes(Most.state, "a state");
const nameId = (r: Reader) => r.var(Most.nameId, "a name's id");
const destination = (r: Reader) => ({ host: r.text(Most.text, "a host"), port: r.var(0xffff, "a port"), ticket: r.take(16) });

function present<T>(value: T, problem: string): T {
  if (!value) throw new Fault(problem);
  return value;
}

export type WireRecord = ReturnType<typeof parseRecord>;

export function parseRecord(r: Reader) {
  const kind = r.u8();
  switch (kind) {
    case 1: return { kind: "queued", place: r.var() } as const;
    case 2: return { kind: "welcome", player: r.var(), timeoutMs: r.var(), maxInput: r.var(), data: r.bytes(Most.data, "welcome data") } as const;
    case 3: return { kind: "redirect", ...destination(r) } as const;
    case 4: return { kind: "close", reason: r.var(), text: r.text(Most.text, "a reason's text") } as const;
    case 5: return { kind: "confirm", received: r.var() } as const;
    case 6: return { kind: "settings", radius: r.f32(), sendrate: r.f32(), tickUs: r.var() } as const;
    case 7: return { kind: "name", id: nameId(r), name: present(r.text(Most.name, "a name"), "a name is empty") } as const;
    case 8: return { kind: "spawn", slot: slot(r), object: r.var(), type: r.var(), scope: r.u8(2, "a scope"), owner: r.var(), data: r.bytes(Most.data, "spawn data") } as const;
    case 9: return { kind: "enter", slot: slot(r), owner: r.var(), state: state(r) } as const;
    case 10: return { kind: "leave", slot: slot(r) } as const;
    case 11: return { kind: "remove", slot: slot(r), destroyed: r.u8(1, "a switch") } as const;
    case 12: return { kind: "state", slot: slot(r), age: r.var(), state: state(r) } as const;
    case 13: return { kind: "owner", slot: slot(r), owner: r.var() } as const;
    case 14: return { kind: "ownerState", slot: slot(r), state: state(r) } as const;
    case 15: return { kind: "call", name: nameId(r), object: r.var(), payload: r.bytes(Most.payload, "a payload") } as const;
    case 16: return { kind: "reset", epoch: epoch(r), cause: r.u8(1, "a cause") } as const;
    case 17: return { kind: "portal", ...destination(r) } as const;
    case 18: return { kind: "portalCancel" } as const;
    case 19: return { kind: "layout", layout: present(r.var(Most.layouts, "a layout's id"), "layouts start at 1"), type: r.var(), text: r.text(Most.layoutText, "a layout") } as const;
    case 22: return { kind: "control", stream: r.u8(), object: r.var() } as const;
    case 24: return { kind: "away", awayMs: r.var(Most.awayMs, "the time away") } as const;
    default: throw new Fault(`record ${kind} is unknown`);
  }
}

const record = (kind: number) => new Writer().u8(kind);

/** The records to the relay. */
export const Request = {
  ready: () => record(1).finish(),
  name: (id: number, name: Uint8Array) => record(2).var(id).bytes(name).finish(),
  input: (name: number, tick: number, payload: Uint8Array) => record(3).var(name).var(tick).bytes(payload).finish(),
  epoch: (seen: number) => record(4).u8(seen).finish(),
  resync: () => record(5).finish(),
  received: (sequence: number, missing: number) => record(6).var(sequence).var(missing).finish(),
  ping: (stamp: number) => record(7).var(stamp).finish(),
  away: (on: number) => record(11).u8(on).finish(),
};
