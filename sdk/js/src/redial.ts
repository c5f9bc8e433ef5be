import { none } from "./bytes.js";
import type { Reason } from "./errors.js";

const losses: Reason[] = ["session_unknown", "draining", "timeout", "unreachable", "no_cell", "stream_gap", "relay_lost", "internal_error", "away"];
// A relay that has just started may also be full.
const setbacks: Reason[] = ["full", "join_timeout", "token_expired"];

/** Says when to join again, after a session is lost. */
export class Redial {
  /** Since the last Welcome. */
  attempts = 0;
  waiting = false;
  token?: Uint8Array;
  private at = 0;
  private giveUpAt = 0;

  constructor(private readonly span: number, private readonly needsToken: boolean) {}

  /** Says whether another session will follow. The wait is partly random, so that players do not all come back at once. */
  plan(reason: Reason, now: number, random: number): boolean {
    if (this.attempts === 0) this.giveUpAt = now + this.span;
    if (now >= this.giveUpAt || !(losses.includes(reason) || (this.attempts > 0 && setbacks.includes(reason)))) return false;
    this.at = now + Math.min(1000 * 2 ** this.attempts++, 8000) * (0.25 + 0.75 * random);
    this.waiting = true;
    this.token = this.needsToken ? undefined : none;
    return true;
  }

  /** Returns the token if it is time to dial. The wait also ends when the time is up. */
  take(now: number): Uint8Array | undefined {
    if (!this.waiting) return undefined;
    const token = now >= this.at ? this.token : undefined;
    this.waiting = !token && now < this.giveUpAt;
    return token;
  }
}
