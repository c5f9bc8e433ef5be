import type { PlayerEvent } from "./events.js";

// Of calls and the like, each of which counts for some bookkeeping too.
const maxBytes = 64 << 20;
const overhead = 256;

type Latest = Map<PlayerEvent["kind"], PlayerEvent>;

/**
 * Holds events for a game that has stopped polling, as in a hidden tab. A later event cancels those that it makes
 * needless, so however long that lasts, it holds only a few for each object. Reliable calls alone add up.
 */
export class Unpolled {
  private readonly events = new Set<PlayerEvent>();
  private oldest = this.events.values();
  private readonly ofObjects = new Map<number, Latest>(); // by index
  private readonly ofPlayer: Latest = new Map();
  private bytes = 0;

  get isOverfull(): boolean {
    return this.bytes > maxBytes;
  }

  add(event: PlayerEvent): void {
    if ("index" in event) return this.addOfObject(event);
    if (event.kind === "queued" || event.kind === "settings") return this.replace(this.ofPlayer, event);
    if (event.kind === "reset") {
      for (const latest of this.ofObjects.values()) this.cancelAll(latest);
      this.ofObjects.clear();
    }
    this.events.add(event);
    this.bytes += costOf(event);
  }

  shift(): PlayerEvent | undefined {
    if (this.events.size === 0) return undefined;
    const event = this.oldest.next().value;
    if (event) {
      this.events.delete(event);
      this.bytes -= costOf(event);
    }
    if (this.events.size === 0) {
      this.ofObjects.clear();
      this.ofPlayer.clear();
    }
    return event;
  }

  private addOfObject(event: Extract<PlayerEvent, { index: number }>): void {
    const latest = this.ofObjects.get(event.index) ?? new Map<PlayerEvent["kind"], PlayerEvent>();
    this.ofObjects.set(event.index, latest);
    if (event.kind === "remove") {
      this.ofObjects.delete(event.index);
      if (this.cancel(latest.get("spawn"))) this.cancelAll(latest);
      else this.events.add(event);
      return;
    }
    if (event.kind === "leave") {
      this.cancel(latest.get("state"));
      this.cancel(latest.get("applied"));
      if (this.cancel(latest.get("enter"))) return;
    }
    this.replace(latest, event);
  }

  private replace(latest: Latest, event: PlayerEvent): void {
    this.cancel(latest.get(event.kind));
    latest.set(event.kind, event);
    this.events.add(event);
  }

  /** Says whether the game had yet to get the event. */
  private cancel(event: PlayerEvent | undefined): boolean {
    if (!event || !this.events.delete(event)) return false;
    this.oldest = this.events.values(); // an old iterator would pin every table that the set has outgrown
    return true;
  }

  private cancelAll(latest: Latest): void {
    for (const event of latest.values()) this.cancel(event);
  }
}

function costOf(event: PlayerEvent): number {
  if ("index" in event || event.kind === "queued" || event.kind === "settings") return 0;
  return overhead + (event.kind === "call" ? event.payload.length : event.kind === "joined" ? event.data.length : 0);
}
