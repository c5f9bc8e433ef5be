// What the page must agree on with the cell: package rules, in TypeScript. Math.fround stands where Go has a float32.

export const tickRate = 30;
export const speed = 7;
export const gunRange = 40;
export const deckRadius = 15;
const reloadTicks = 10;

export const Type = { runner: 1, ship: 2, tower: 3, coin: 4, drone: 5 } as const;
export const Button = { run: 1, fire: 2, board: 4 } as const;

export interface Point {
  x: number;
  y: number;
}

export interface Thing extends Point {
  yaw: number;
}

/** While a runner is aboard, its place counts from the middle of the ship. */
export interface Runner extends Thing {
  health: number;
  reload: number;
  aboard: boolean;
}

export interface Command {
  heading: number;
  aim: number;
  target: number;
  buttons: number;
}

export const origin: Point = { x: 0, y: 0 };
export const add = (p: Point, q: Point): Point => ({ x: p.x + q.x, y: p.y + q.y });
export const sub = (p: Point, q: Point): Point => ({ x: p.x - q.x, y: p.y - q.y });
export const length = (p: Point): number => Math.hypot(p.x, p.y);
export const angle = (p: Point): number => Math.fround((Math.atan2(p.y, p.x) * 180) / Math.PI);
export const radians = (degrees: number): number => (degrees * Math.PI) / 180;

export function polar(degrees: number, distance: number): Point {
  return { x: Math.fround(Math.cos(radians(degrees)) * distance), y: Math.fround(Math.sin(radians(degrees)) * distance) };
}

/** The movement rule. It changes a runner's state in place, and says whether the runner fires. */
export function move(fieldRadius: number, state: Uint8Array, payload: Uint8Array): boolean {
  const runner = parseRunner(state);
  const command = view(payload);
  const buttons = command.getUint8(12);
  let at: Point = runner;
  if (buttons & Button.run) {
    const next = add(at, polar(command.getFloat32(0, true), speed / tickRate));
    at = { x: Math.fround(next.x), y: Math.fround(next.y) };
  }
  const edge = runner.aboard ? deckRadius : fieldRadius;
  if (length(at) > edge) at = polar(angle(at), edge);
  const fires = (buttons & Button.fire) !== 0 && runner.reload <= 1;

  const out = view(state);
  out.setFloat32(0, at.x, true);
  out.setFloat32(4, at.y, true);
  out.setFloat32(8, command.getFloat32(4, true), true);
  out.setUint8(13, fires ? reloadTicks : Math.max(runner.reload - 1, 0));
  return fires;
}

const view = (b: Uint8Array): DataView => new DataView(b.buffer, b.byteOffset, b.byteLength);

/** Reads what is too short as zeros, as the cell does. */
function read(b: Uint8Array, size: number): DataView {
  return view(b.length < size ? new Uint8Array(size) : b);
}

export function parseThing(b: Uint8Array): Thing {
  const v = read(b, 12);
  return { x: v.getFloat32(0, true), y: v.getFloat32(4, true), yaw: v.getFloat32(8, true) };
}

export function parseRunner(b: Uint8Array): Runner {
  const v = read(b, 15);
  return { ...parseThing(b), health: v.getUint8(12), reload: v.getUint8(13), aboard: v.getUint8(14) !== 0 };
}

export function parseField(b: Uint8Array): number {
  return read(b, 4).getFloat32(0, true);
}

export function parseScore(b: Uint8Array): { coins: number; kills: number } {
  const v = read(b, 8);
  return { coins: v.getUint32(0, true), kills: v.getUint32(4, true) };
}

export function parseHit(b: Uint8Array): { by: number; runner: number; health: number } {
  const v = read(b, 9);
  return { by: v.getUint32(0, true), runner: v.getUint32(4, true), health: v.getUint8(8) };
}

export const parseText = (b: Uint8Array): string => new TextDecoder().decode(b);

export function parseChat(b: Uint8Array): { runner: number; name: string; text: string } {
  const v = read(b, 5);
  const end = 5 + v.getUint8(4);
  return { runner: v.getUint32(0, true), name: parseText(b.subarray(5, end)), text: parseText(b.subarray(end)) };
}

export function encodeCommand(command: Command): Uint8Array {
  const payload = new Uint8Array(13);
  const v = view(payload);
  v.setFloat32(0, command.heading, true);
  v.setFloat32(4, command.aim, true);
  v.setUint32(8, command.target, true);
  v.setUint8(12, command.buttons);
  return payload;
}
