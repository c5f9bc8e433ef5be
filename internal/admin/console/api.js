// The relay's admin API. Paths are relative, so that the console also works behind a proxy's prefix.

/**
 * @typedef {{name: string, version: string, uptime_s: number, zone: string, role: string, protocol: string, ready: boolean,
 *   draining: boolean, players: number, players_queued: number, players_away: number,
 *   objects: number, tick_hz: number, radius: number,
 *   sendrate: number, max_visible: number, budget: number, governor_level: number}} Status
 * @typedef {{time: number, started: number, visible: number, states: number, sent_bytes: number, received_bytes: number, drops: number,
 *   fanouts: number, fanout_seconds: number}} Totals
 * @typedef {{key: string, value: unknown, text: string}} Setting
 * @typedef {{x: number, y: number}} Point
 * @typedef {{id: number, session: string, name: string, address: string, port: number, phase: string, room: number, rtt_ms: number,
 *   transport: string,
 *   loss: number, visible: number, backlog: number, radius: number, focus: Point | null}} Player
 * @typedef {Player & {view: number[], other_foci?: Point[]}} PlayerView
 * @typedef {Player & {relay: string, zone: string, console: string}} Match
 * @typedef {{id: number, type: number, owner: number, layout: string, state_bytes: number,
 *   fields: {name: string, value: string}[], rest: string}} GameObject
 * @typedef {{name: string, role: string, address: string, console: string, players: number, players_max: number, ready: boolean,
 *   draining: boolean}} Relay
 * @typedef {{name: string, relays: Relay[] | null}} Zone
 * @typedef {{to?: string, step?: number, speed?: number}} Move
 * @typedef {{start: string, end: string, at: string, text: string, tick: number, speed: number, note: string}} Position
 * @typedef {{index: number, parent: number, isPrivate: boolean, size: number, range: number}} Traits
 * @typedef {{total: number, rooms: number[], ids: Uint32Array, owners: Uint32Array, xs: Float32Array,
 *   ys: Float32Array, traits: Traits[]}} Snapshot
 */

const tokenKey = "throng.token";
const timeoutMs = 10000;
const sendable = /^[\t -~\x80-\xff]{0,4096}$/; // what a header can hold, and a token can be

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error @param {number} status */
export const isRefusal = (error, status) => error instanceof Refusal && error.status === status;

export const hasToken = () => sessionStorage.getItem(tokenKey) !== null;

/** @param {string} token */
export function setToken(token) {
  // A header holds bytes, and the relay compares the token's UTF-8.
  sessionStorage.setItem(tokenKey, Array.from(new TextEncoder().encode(token.trim()), (byte) => String.fromCharCode(byte)).join(""));
}

/** @returns {never} */
function noAnswer() {
  throw new Error("No answer from the relay");
}

/** @param {ArrayBuffer} buffer */
function parse(buffer) {
  try {
    return JSON.parse(new TextDecoder().decode(buffer));
  } catch {
    return null;
  }
}

/** @param {string} path @param {string} [method] @param {object} [body] @returns {Promise<ArrayBuffer>} */
async function send(path, method, body) {
  const token = sessionStorage.getItem(tokenKey);
  const response = await fetch(path, {
    method,
    body: body && JSON.stringify(body),
    headers: token !== null && sendable.test(token) ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(timeoutMs),
  }).catch(noAnswer);
  const answer = await response.arrayBuffer().catch(noAnswer);
  if (response.ok) return answer;
  if (response.status === 401 && token !== sessionStorage.getItem(tokenKey)) return send(path, method, body);
  throw new Refusal(response.status, parse(answer)?.error ?? `No answer from the relay: something in between gave status ${response.status}`);
}

/** @param {string} path */
const get = async (path) => parse(await send(path)) ?? noAnswer();

/** @param {string} path */
const getIfThere = (path) => get(path).catch((error) => (isRefusal(error, 404) ? null : Promise.reject(error)));

/** @type {() => Promise<Status>} */
export const status = () => get("api/v1/status");

/** @type {() => Promise<Totals>} */
export const totals = () => get("console/totals");

/** @type {() => Promise<Map<string, Setting>>} */
export const settings = async () =>
  new Map((await get("api/v1/settings")).settings.map((/** @type {Setting} */ s) => [s.key, s]));

/** @type {(key: string, text: string) => Promise<unknown>} */
export const set = (key, text) => send("api/v1/settings", "PATCH", { [key]: text });

/** @type {(query: Record<string, string>) => Promise<{total: number, players: Player[]}>} */
export const players = (query) => get(`api/v1/players?${new URLSearchParams(query)}`);

/** @type {(id: number) => Promise<PlayerView | null>} */
export const player = (id) => getIfThere(`api/v1/players/${id}`);

/** @type {(find: string) => Promise<{total: number, players: Match[], unanswered: string[]}>} */
export const elsewhere = (find) => get(`console/elsewhere?${new URLSearchParams({ find })}`);

/** @type {(session: string) => Promise<{reason: string, next: string} | null>} */
export const departure = (session) => getIfThere(`console/departure?${new URLSearchParams({ session })}`);

/** @type {(player: Player) => Promise<unknown>} */
export const kick = ({ id, session }) => send(`api/v1/players/${id}/kick`, "POST", { session });

/** @type {(id: number, object: number) => Promise<{visible: boolean, text: string}>} */
export const why = (id, object) => get(`api/v1/players/${id}/why/${object}`);

/** @type {(id: number) => Promise<GameObject | null>} */
export const object = (id) => getIfThere(`api/v1/objects/${id}`);

/** @type {() => Promise<{zones: Zone[]}>} */
export const zones = () => get("api/v1/zones");

/** A live relay has no position. @type {(to: Move) => Promise<Position | null>} */
export const move = async (to) => parse(await send("console/timeline", "POST", to));

/** Reads the layout that encodeMap writes. @param {number} room @returns {Promise<Snapshot>} */
export async function map(room) {
  const buffer = await send(`console/map?room=${room}`);
  const words = new Uint32Array(buffer);
  const floats = new Float32Array(buffer);
  const [total, roomCount, count] = words;
  const first = 3 + roomCount;
  const [ids, owners] = [new Uint32Array(count), new Uint32Array(count)];
  const [xs, ys] = [new Float32Array(count), new Float32Array(count)];
  for (let i = 0, at = first; i < count; i++, at += 4) {
    ids[i] = words[at];
    owners[i] = words[at + 1];
    xs[i] = floats[at + 2];
    ys[i] = floats[at + 3];
  }
  const traits = [];
  for (let at = first + 4 * count; at < words.length; at += 5) {
    traits.push({ index: words[at], parent: words[at + 1], isPrivate: words[at + 2] === 1, size: floats[at + 3], range: floats[at + 4] });
  }
  return { total, rooms: [...words.subarray(3, first)], ids, owners, xs, ys, traits };
}
