/**
 * - `not_joined`: no cell has the player. It is yet to be accepted, or between cells.
 * - `backlog`: too much waits for the relay. Try again in a later frame.
 * - `invalid`: a value that makes no sense, such as an empty name.
 * - `too_large`: a size or a count past its limit.
 * - `closed`: the session is ending or has ended.
 * - `unsupported`: the relay is too old for this.
 */
export type ErrorCode = "not_joined" | "backlog" | "invalid" | "too_large" | "closed" | "unsupported";

/** What a player's methods throw. */
export class ThrongError extends Error {
  override name = "ThrongError";

  constructor(readonly code: ErrorCode, message: string) {
    super(message);
  }
}

export function checkSize(what: string, size: number, most: number): void {
  if (size > most) throw new ThrongError("too_large", `${what} is ${size} bytes; the most is ${most}`);
}

const reasons = [
  "left", "kicked", "refused", "timeout", "too_slow", "full", "draining", "no_cell", "protocol_error", "version",
  "rate_limited", "too_large", "input_overflow", "address_limit", "token_missing", "token_invalid", "token_expired",
  "token_replayed", "token_wrong_zone", "token_algorithm", "ticket_invalid", "ticket_expired", "ticket_replayed",
  "session_unknown", "internal_error", "transferred", "stream_gap", "cell_busy", "wrong_secret", "unreachable",
  "relay_lost", "join_timeout", "replaced", "encryption_required", "wrong_key", "away",
] as const;

/** Why a session ended. One that is newer than this library has its number. */
export type Reason = (typeof reasons)[number] | `reason_${number}`;

export const reasonOf = (number: number): Reason => reasons[number] ?? `reason_${number}`;

export interface Ending {
  reason: Reason;
  text: string;
}

/** A fault of the relay's. It ends the session, and the game never has to catch it. */
export class Fault extends Error {
  constructor(message: string, readonly reason: Reason = "protocol_error") {
    super(message);
  }
}

/** Anything but a Fault is a bug here, and is thrown on. */
export function endingOf(error: unknown): Ending {
  if (error instanceof Fault) return { reason: error.reason, text: error.message };
  throw error;
}
