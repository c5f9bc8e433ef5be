// The relay's admin API. Paths are relative, so that the console also works behind a proxy's prefix.

/**
 * @typedef {{version: string, uptime_s: number, zone: string, role: string, protocol: string, ready: boolean,
 *   draining: boolean, players: number, players_queued: number, players_away: number,
 *   objects: number, tick_hz: number, radius: number,
 *   sendrate: number, max_visible: number, budget: number, governor_level: number}} Status
 * @typedef {{time: number, visible: number, states: number, sent_bytes: number, received_bytes: number, drops: number,
 *   fanouts: number, fanout_seconds: number}} Totals
 * @typedef {{key: string, value: unknown, text: string}} Setting
 * @typedef {{x: number, y: number}} Point
 * @typedef {{id: number, name: string, address: string, port: number, phase: string, room: number, rtt_ms: number,
 *   transport: string,
 *   loss: number, visible: number, backlog: number, radius: number, focus: Point | null}} Player
 * @typedef {Player & {view: number[], other_foci?: Point[]}} PlayerView
 * @typedef {{id: number, type: number, owner: number, layout: string, state_bytes: number,
 *   fields: {name: string, value: string}[], rest: string}} GameObject
 * @typedef {{name: string, role: string, address: string, players: number, players_max: number, ready: boolean,
 *   draining: boolean}} Relay
 * @typedef {{name: string, relays: Relay[] | null}} Zone
 * @typedef {{index: number, parent: number, isPrivate: boolean, size: number, range: number}} Traits
 * @typedef {{total: number, rooms: number[], ids: Uint32Array, owners: Uint32Array, xs: Float32Array,
 *   ys: Float32Array, traits: Traits[]}} Snapshot
 */

const tokenKey = "throng.token";
const timeoutMs = 10000;

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(tokenKey) !== null;

/** @param {string} token */
export function setToken(token) {
  // A header holds bytes, and the relay compares the token's UTF-8.
  sessionStorage.setItem(tokenKey, String.fromCharCode(...new TextEncoder().encode(token.trim())));
}

/** @param {string} path @param {string} [method] @param {object} [body] @returns {Promise<Response>} */
async function send(path, method, body) {
  const response = await fetch(path, {
    method,
    body: body && JSON.stringify(body),
    headers: hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem(tokenKey)}` } : {},
    signal: AbortSignal.timeout(timeoutMs),
  });
  if (!response.ok) {
    const answer = await response.json().catch(() => ({}));
    throw new Refusal(response.status, answer.error ?? `status ${response.status}`);
  }
  return response;
}

/** @param {string} path */
const get = async (path) => (await send(path)).json();

/** @type {() => Promise<Status>} */
export const status = () => get("api/v1/status");

/** @type {() => Promise<Totals>} */
export const totals = () => get("console/totals");

/** @type {() => Promise<Map<string, Setting>>} */
export const settings = async () =>
  new Map((await get("api/v1/settings")).settings.map((/** @type {Setting} */ s) => [s.key, s]));

/** @type {(key: string, value: number) => Promise<Response>} */
export const set = (key, value) => send("api/v1/settings", "PATCH", { [key]: value });

/** @type {(query: Record<string, string>) => Promise<{total: number, players: Player[]}>} */
export const players = (query) => get(`api/v1/players?${new URLSearchParams(query)}`);

/** @type {(id: number) => Promise<PlayerView>} */
export const player = (id) => get(`api/v1/players/${id}`);

/** @type {(id: number) => Promise<Response>} */
export const kick = (id) => send(`api/v1/players/${id}/kick`, "POST");

/** @type {(id: number, object: number) => Promise<{visible: boolean, text: string}>} */
export const why = (id, object) => get(`api/v1/players/${id}/why/${object}`);

/** @type {(id: number) => Promise<GameObject>} */
export const object = (id) => get(`api/v1/objects/${id}`);

/** @type {() => Promise<{zones: Zone[]}>} */
export const zones = () => get("api/v1/zones");

/** Reads the layout that encodeMap writes. @param {number} room @returns {Promise<Snapshot>} */
export async function map(room) {
  const buffer = await (await send(`console/map?room=${room}`)).arrayBuffer();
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
