import { type Bytes, utf8 } from "./bytes.js";
import type { Settings } from "./client.js";
import { checkSize, ThrongError } from "./errors.js";
import type { Dialer, Transport } from "./socket.js";
import { Most } from "./wire.js";

/** Bytes, which are copied, or text, which travels as UTF-8. */
export type Payload = ArrayBufferView | ArrayBuffer | string;

/** The optional parts of `dial`. Spans are milliseconds. */
export interface Options {
  /** At most 16 KiB, which reach the cell with the join. */
  data?: Payload;
  /** The join token, if the relay wants one. */
  token?: string;
  /** Keeps the world back after each joined event, until the game calls `ready`. */
  holdReady?: boolean;
  /** For how long to try to join again when the session is lost, as in a relay's restart. */
  redial?: number;
  /** Keeps the latest 32 states of each object in view, for `sample`. */
  interpolate?: boolean;
  /** For how long, at most 250, `sample` lets an object move on when its states run out. One that stops overshoots. */
  extrapolate?: number;
  /** Uses this one alone. Without it, WebTransport is tried first, and then WebSocket. */
  transport?: Transport;
  /** Replaces `browserDialer`, as to add delay or loss. */
  dialer?: Dialer;
}

export function copyOf(payload: Payload, what: string, most: number): Bytes {
  let bytes: Uint8Array;
  if (typeof payload === "string") bytes = utf8(payload);
  else if (ArrayBuffer.isView(payload)) bytes = new Uint8Array(payload.buffer, payload.byteOffset, payload.byteLength);
  else if (payload instanceof ArrayBuffer) bytes = new Uint8Array(payload);
  else throw new ThrongError("invalid", `${what} is neither bytes nor a string`);
  checkSize(what, bytes.length, most);
  return new Uint8Array(bytes);
}

export function settingsOf(address: string | URL, options: Options): Settings {
  const { data = "", token = "", holdReady = false, interpolate = false, redial = 0, extrapolate = 0, transport } = options;
  if (!(extrapolate >= 0 && extrapolate <= 250)) throw new ThrongError("invalid", `extrapolate is ${extrapolate}; give 0 to 250 ms`);
  if (typeof redial !== "number" || !(redial >= 0)) throw new ThrongError("invalid", `redial is ${redial}; give milliseconds, 0 or more`);
  if (![undefined, "webtransport", "websocket"].includes(transport)) {
    throw new ThrongError("invalid", `transport is ${transport}; give "webtransport" or "websocket", or leave it out`);
  }
  return { url: parseAddress(address), token: copyOf(token, "the token", Most.token), data: copyOf(data, "data", Most.data), holdReady, interpolate, redial };
}

function parseAddress(address: string | URL): URL {
  try {
    const url = new URL(address);
    if (/^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url;
  } catch {
    // The error below says more.
  }
  throw new ThrongError("invalid", `the relay's address is "${String(address)}"; write it as https://HOST:PORT, or with http for development`);
}
