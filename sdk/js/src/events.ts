import type { Bytes } from "./bytes.js";
import type { Reason } from "./errors.js";

/** Known objects are spawned for every player, local ones only while in view, and global ones are always in view. */
export type Scope = "known" | "local" | "global";

interface OfObject {
  /** The cell's id, which it may reuse once the object is destroyed. */
  object: number;
  /** A small number that stands for the object from its spawn to its remove, so that a game can keep an array. */
  index: number;
}

/** What `poll` tells. The game may keep an event and its bytes, but must not change the bytes. */
export type PlayerEvent =
  /** The player waits to join. Place 1 is next. */
  | { kind: "queued"; place: number }
  /** A cell has accepted the player. */
  | { kind: "joined"; player: number; data: Bytes }
  /** The object exists for the player. */
  | ({ kind: "spawn"; tick: number; type: number; scope: Scope; owner: number; data: Bytes } & OfObject)
  /** It is in view, with its first state. */
  | ({ kind: "enter"; tick: number; owner: number; state: Bytes } & OfObject)
  /** A newer state of an object in view. */
  | ({ kind: "state"; tick: number; state: Bytes } & OfObject)
  /** The state that only the owner gets. */
  | ({ kind: "ownerState"; tick: number; state: Bytes } & OfObject)
  /** It is out of view, and still spawned. */
  | ({ kind: "leave" } & OfObject)
  /** It no longer exists for the player, whether or not it was in view. Unless destroyed, it only went out of reach. */
  | ({ kind: "remove"; destroyed: boolean } & OfObject)
  /** It has a new owner. */
  | ({ kind: "owner"; owner: number } & OfObject)
  /** An RPC. Its object may be 0, or not spawned. */
  | { kind: "call"; name: string; object: number; tick: number; payload: Bytes }
  /** Every object is gone, with no remove: for a resync, after time away, and before cellLost, transferred and redial. */
  | { kind: "reset" }
  /** The cell is gone. Joined follows if the next one accepts the player. */
  | { kind: "cellLost" }
  /** What applies to the player now. Radius 0 is no limit, and the interval is 0 until the relay has measured it. */
  | { kind: "settings"; radius: number; sendrate: number; tickInterval: number }
  /** The player has gone through a portal. Joined follows. */
  | { kind: "transferred" }
  /** The last event. */
  | { kind: "closed"; reason: Reason; text: string }
  /** The session is lost, or joining again has failed. A game that dialled with a token must answer with `redial`. */
  | { kind: "redial"; reason: Reason; text: string }
  /** The cell takes commands, which move this object, or 0. */
  | { kind: "control"; object: number }
  /** That object's exact state, and the number of the last command in it. */
  | ({ kind: "applied"; tick: number; command: number; state: Bytes } & OfObject);
