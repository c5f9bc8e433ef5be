import { browserDialer, browserPlatform } from "./browser.js";
import type { Options } from "./options.js";
import { Player } from "./player.js";

export { browserDialer };
export { ThrongError } from "./errors.js";
export { addTicks, ticksAfter } from "./time.js";
export type { Bytes } from "./bytes.js";
export type { ErrorCode, Reason } from "./errors.js";
export type { PlayerEvent, Scope } from "./events.js";
export type { Options, Payload } from "./options.js";
export type { Clock, Player, Position, Sample, Stats } from "./player.js";
export type { Dialer, Socket, SocketEvents, Transport } from "./socket.js";
export type { Time } from "./time.js";

/**
 * Starts joining the relay whose web port is at an address such as `https://relay.example:4004`. It returns at once,
 * and `poll` tells the rest: joined, or closed with the reason.
 */
export function dial(address: string | URL, options: Options = {}): Player {
  return new Player(address, options, browserPlatform(options.dialer ?? browserDialer));
}
