// "Layouts" in docs/protocol.md: their text, and what they do to a state.
import { type Bytes, utf8, viewOf } from "./bytes.js";
import { Most } from "./wire.js";

export const maxCodedState = 1024;

type Kind = "u8" | "i8" | "u16" | "i16" | "u32" | "i32" | "f32" | "stepped" | "deg" | "rad" | "quat" | "bytes";

export interface Field {
  name: string;
  kind: Kind;
  offset: number;
  size: number;
  /** The number after the slash, unless that is a step. */
  n: number;
  /** What one unit of a rounded value is worth, or 0 for a field that arrives exact. */
  step: number;
}

export type Layout = readonly Field[];

export function sizeOf(layout: Layout): number {
  const last = layout.at(-1);
  return last ? last.offset + last.size : 0;
}

/** Returns the layout, or what is wrong with the text. */
export function parseLayout(text: string): Layout | string {
  if (utf8(text).length > Most.layoutText) return `the layout is longer than ${Most.layoutText} bytes; shorten its names`;
  const fields: Field[] = [];
  for (const word of text.match(/[^ \t\r\n]+/g) ?? []) {
    const field = parseField(word, fields);
    if (typeof field === "string") return `field ${fields.length + 1} (${printable(word)}): ${field}`;
    fields.push(field);
  }
  return fields.length > 0 ? fields : "the layout has no fields; write them as in x:f32/0.01 hp:u16";
}

const printable = (word: string) => String.fromCharCode(...utf8(word).subarray(0, 64)).replace(/[^!-~]/g, "?");

function cut(text: string, mark: string): [string, string?] {
  const at = text.indexOf(mark);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + 1)];
}

function parseField(word: string, before: Layout): Field | string {
  const [name, kindText] = cut(word, ":");
  if (before.length === 64) return "a layout has at most 64 fields; join some as bytes/N, or leave out the last";
  if (kindText === undefined) return "write it as name:kind, and put spaces only between fields";
  if (!/^[\w.]{1,32}$/.test(name)) return "give it a name of 1 to 32 letters, digits, dots and underscores";
  if (before.some((field) => field.name === name)) return "an earlier field has this name; choose another";
  const kind = parseKind(kindText);
  if (typeof kind === "string") return kind;
  const offset = sizeOf(before);
  if (offset + kind.size > maxCodedState) return `it ends past byte ${maxCodedState}; split the state among several objects`;
  return { name, offset, ...kind };
}

const parseDigits = (text: string) => (/^\d{1,15}$/.test(text) ? Number(text) : 0);
const quatRange = (bits: number) => 2 ** (bits - 1) - 1;

function parseKind(text: string): Omit<Field, "name" | "offset"> | string {
  if (/^([ui](8|16|32)|f32)$/.test(text)) return { kind: text as Kind, size: Number(text.slice(1)) / 8, n: 0, step: 0 };
  const [kind, number = ""] = cut(text, "/");
  const n = parseDigits(number);
  const outside = (least: number, most: number, what: string, example: number) =>
    n < least || n > most ? `give ${what}, from ${least} to ${most}, as in ${kind}/${example}` : undefined;
  switch (kind) {
    case "f32": {
      const [whole, fraction = ""] = cut(number, ".");
      const digits = parseDigits(whole + fraction);
      if (digits === 0) return "give a step above 0, of at most 15 digits and with no exponent, as in f32/0.01";
      return { kind: "stepped", size: 4, n: 0, step: digits / Number(`1e${fraction.length}`) };
    }
    case "deg":
    case "rad":
      return outside(2, 1 << 24, "the parts of a turn", 256) ?? { kind, size: 4, n, step: turnOf(kind) / n };
    case "quat":
      return outside(4, 24, "the bits of a component", 10) ?? { kind, size: 16, n, step: 1 / Math.sqrt(2 * quatRange(n) * quatRange(n)) };
    case "bytes":
      return outside(1, maxCodedState, "the number of bytes", 8) ?? { kind, size: n, n, step: 0 };
    default:
      return "use one of u8 i8 u16 i16 u32 i32 f32 f32/STEP deg/N rad/N quat/BITS bytes/N";
  }
}

/** Returns 0 for what is no angle. */
export const turnOf = (kind: Kind): number => (kind === "deg" ? 360 : kind === "rad" ? 2 * Math.PI : 0);

/** Returns what the game reads of a rounded state. */
export function restore(layout: Layout, rounded: Bytes): Bytes {
  const state = rounded.slice();
  const view = viewOf(state);
  for (const field of layout) {
    if (field.kind === "quat") restoreQuat(view, field);
    else if (field.step > 0) view.setFloat32(field.offset, view.getInt32(field.offset, true) * field.step, true);
  }
  return state;
}

function restoreQuat(view: DataView, { offset, n, step }: Field): void {
  const most = quatRange(n);
  const steps = [4, 8, 12].map((at) => Math.min(Math.max(view.getInt32(offset + at, true), -most), most));
  const left = steps.reduce((sum, component) => sum - component * component, 2 * most * most);
  steps.splice(view.getUint8(offset) & 3, 0, Math.sqrt(Math.max(left, 0)));
  steps.forEach((component, i) => view.setFloat32(offset + 4 * i, component * step, true));
}

/** Returns what lies a fraction of the way from one state to another. A fraction below 0 leads away from it. */
export function blend(layout: Layout, from: Bytes, to: Bytes, fraction: number): Bytes {
  if (Math.min(from.length, to.length) < sizeOf(layout)) return from;
  const state = from.slice();
  const a = viewOf(state);
  const b = viewOf(to);
  for (const { kind, offset, step } of layout) {
    if (kind === "quat") blendQuat(a, b, offset, fraction);
    else if (kind === "f32" || step > 0) blendFloat(a, b, offset, fraction, turnOf(kind));
  }
  return state;
}

function blendFloat(a: DataView, b: DataView, offset: number, fraction: number, turn: number): void {
  const start = a.getFloat32(offset, true);
  let way = b.getFloat32(offset, true) - start;
  if (turn > 0) way -= turn * Math.round(way / turn);
  let value = start + way * fraction;
  if (turn > 0) value -= turn * Math.floor(value / turn);
  if (Number.isFinite(Math.fround(value))) a.setFloat32(offset, value, true);
}

function blendQuat(a: DataView, b: DataView, offset: number, fraction: number): void {
  const pairs = [0, 4, 8, 12].map((at) => [a.getFloat32(offset + at, true), b.getFloat32(offset + at, true)] as const);
  const weight = pairs.reduce((dot, [p, q]) => dot + p * q, 0) < 0 ? -fraction : fraction; // q and -q are one rotation
  const sum = pairs.map(([p, q]) => p * (1 - fraction) + q * weight);
  const length = Math.hypot(...sum);
  if (length > 0 && Number.isFinite(length)) sum.forEach((component, i) => a.setFloat32(offset + 4 * i, component / length, true));
}
