// The player's state machine, which has no socket and no clock of its own.
//
//   socket → Connection → the Session's inbox → World → events
//
// A portal or a redial replaces the session and the world.
import { stampOf } from "./clock.js";
import { type Ending, endingOf, Fault, reasonOf } from "./errors.js";
import type { PlayerEvent } from "./events.js";
import { Redial } from "./redial.js";
import { type Network, Session } from "./session.js";
import { Capability, Most, Packet, Request } from "./wire.js";
import { type SessionRecord, World } from "./world.js";

// How long a welcomed portal waits for the old session's last messages.
const portalHold = 2000;

export interface Settings {
  url: URL;
  token: Uint8Array;
  data: Uint8Array;
  holdReady: boolean;
  interpolate: boolean;
  redial: number;
}

export class Client {
  session: Session;
  world: World;
  /** The next session, whose packets are held until it takes over. */
  portal?: Session;
  readonly redial: Redial;

  id = 0;
  joined = false;
  maxInput = 0;
  wantsPings: boolean;
  /** The closed event has been made. */
  over = false;

  private readonly notices: PlayerEvent[] = []; // due before any more packets
  private ready: "owed" | "due" | "done" = "done";
  private arriving = false; // the last session ended at a portal, and this one awaits its Welcome
  private departure?: Ending;

  constructor(private readonly network: Network, private readonly settings: Settings, now: number) {
    this.session = this.join(settings.token, now);
    this.world = this.newWorld();
    this.redial = new Redial(settings.redial, settings.token.length > 0);
    this.wantsPings = settings.interpolate;
  }

  /** Reads on until there is an event, or nothing more to read. */
  next(now: number): PlayerEvent | undefined {
    const toSession = (record: SessionRecord) => this.apply(record, now);
    for (;;) {
      const { session, world } = this;
      let event = this.notices.shift();
      if (event) return event;
      try {
        const packet = world.hasUnread ? undefined : session.inbox.shift();
        if (packet) event = world.open(packet, now);
        else if (world.hasUnread) event = world.read(now, toSession);
        else if (session.ending && !this.over && !this.redial.waiting) this.finishSession(session.ending, now);
        else return undefined;
      } catch (error) {
        this.cutOff(endingOf(error));
      }
      if (world.receipts.waiting >= 16) session.outbox.add(Packet.loose, world.receipts.take());
      if (event) return event;
    }
  }

  step(now: number, hasRead: boolean): void {
    const token = this.redial.take(now);
    if (token) this.session = this.join(token, now);
    const { session, portal } = this;
    session.step(now, hasRead);
    if (!portal) return;
    portal.step(now, hasRead);
    if (portal.welcomedAt !== undefined) {
      if (now - portal.welcomedAt >= portalHold) session.end({ reason: "transferred", text: "" });
    } else if (portal.ending && !session.ending) {
      this.departure = portal.ending;
      this.portal = undefined;
    }
  }

  /** Ends a poll. */
  keepTime(now: number): void {
    const { clock } = this.world;
    this.measurePath();
    clock.endPoll(now);
    if (this.joined && clock.pingDue(this.wantsPings, now)) this.session.outbox.add(Packet.loose, Request.ping(stampOf(now)));
    if (this.settings.interpolate) this.world.render = clock.read(now).render;
  }

  flush(now: number): void {
    const { session: { outbox, live }, world: { commands, clock, receipts } } = this;
    if (this.ready === "due") {
      this.ready = "done";
      outbox.add(Packet.stream, Request.ready());
    }
    const packets = commands && live?.hasRoom ? commands.takePackets(clock.interval, now) : [];
    for (const packet of packets) live?.sendUnreliable(packet);
    if (receipts.waiting > 0 && (packets.length > 0 || outbox.hasOpenPacket || receipts.isOverdue(now))) outbox.add(Packet.loose, receipts.take());
    this.session.flush(now);
    this.portal?.flush(now);
  }

  setReady(): void {
    if (this.ready === "owed") this.ready = "due";
  }

  leave(now: number): void {
    this.session.comeBack(now);
    this.dropPortal();
    this.redial.waiting = false;
    this.session.leave();
  }

  /** Ends the session, and drops all of it that is unread. */
  cutOff(why: Ending): void {
    this.session.end(why);
    this.session.ending = why;
    while (this.session.inbox.shift());
    this.world.dropUnread();
  }

  private join(token: Uint8Array, now: number): Session {
    return new Session(this.network, this.settings.url, { token, data: this.settings.data }, now);
  }

  private newWorld(): World {
    return new World(this.settings.interpolate, this.network.traffic);
  }

  private measurePath(): void {
    const { session: { capabilities, live }, world: { clock } } = this;
    clock.pings = (capabilities & Capability.time) !== 0;
    if (live) clock.setRtt(live.rtt);
  }

  private apply(r: SessionRecord, now: number): PlayerEvent | undefined {
    const { session } = this;
    switch (r.kind) {
      case "queued":
        return { kind: "queued", place: r.place };
      case "welcome":
        this.welcome(r, now);
        break;
      case "close":
        this.cutOff({ reason: reasonOf(r.reason), text: r.text });
        break;
      case "confirm":
        session.outbox.confirm(r.received);
        break;
      case "away":
        session.awayAllowed = r.awayMs;
        break;
      case "reset":
        this.world.reset(r.epoch, r.cause === 1);
        session.outbox.add(Packet.stream, Request.epoch(r.epoch));
        if (r.cause === 1) {
          this.loseCell();
          this.notices.push({ kind: "cellLost" });
        }
        return { kind: "reset" };
      case "portal":
        this.dropPortal();
        if (!session.leaving) this.portal = new Session(this.network, beyond(session.url, r.host, r.port), { ticket: r.ticket }, now);
        break;
      case "portalCancel":
        this.dropPortal();
        this.departure = undefined;
        break;
    }
    return undefined;
  }

  private welcome(r: Extract<SessionRecord, { kind: "welcome" }>, now: number): void {
    const isNewcomer = this.id === 0 || this.redial.attempts > 0; // whom a full relay passed on, with no world to forget
    this.id = r.player;
    this.maxInput = Math.min(r.maxInput, Most.payload);
    this.joined = true;
    this.ready = this.settings.holdReady ? "owed" : "due";
    this.redial.attempts = 0;
    this.measurePath();
    this.world.clock.restartAt(this.world.tick, now);
    if (r.timeoutMs > 0) this.session.timeout = r.timeoutMs;
    if (this.arriving) {
      if (!isNewcomer) this.notices.push({ kind: "reset" }, { kind: "transferred" });
      this.arriving = false;
      this.departure = undefined;
    }
    this.notices.push({ kind: "joined", player: r.player, data: r.data });
  }

  private loseCell(): void {
    this.joined = false;
    this.ready = "done";
  }

  private dropPortal(): void {
    this.portal?.end({ reason: "left", text: "" });
    this.portal = undefined;
  }

  // Follows the last packet of a session with the portal, a redial, or else the closed event.
  private finishSession(why: Ending, now: number): void {
    const { session: { leaving }, portal, departure } = this;
    this.loseCell();
    if (portal) {
      this.session = portal;
      this.portal = undefined;
      this.arriving = true;
      this.departure = why;
      this.world = this.newWorld();
      return;
    }
    // A kick, say, is why the portal then failed. Or the portal failed just before the old relay let go.
    if (!leaving && departure && ((this.arriving && departure.reason !== "transferred") || why.reason === "transferred")) why = departure;
    if (this.id === 0 || leaving || !this.redial.plan(why.reason, now, this.network.platform.random())) {
      this.over = true;
      this.notices.push({ kind: "closed", ...why });
      return;
    }
    if (this.redial.attempts === 1) this.notices.push({ kind: "reset" });
    this.notices.push({ kind: "redial", ...why });
    this.world = this.newWorld();
    this.arriving = false;
    this.departure = undefined;
  }
}

/** Returns where a portal leads. The scheme stays, and so does the host if none is given. */
function beyond(from: URL, host: string, port: number): URL {
  const name = ["", "0.0.0.0", "::"].includes(host) ? from.hostname : host.includes(":") ? `[${host}]` : host;
  try {
    return new URL(`${from.protocol}//${name}:${port}`);
  } catch {
    throw new Fault(`a portal leads to ${JSON.stringify(host)}, which is no host`);
  }
}
