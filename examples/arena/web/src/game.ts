// The player's frame: take the events, place everything, and make the commands that are due.

import type { Player, PlayerEvent } from "throng-player";
import type { Controls, Intent } from "./controls.js";
import { Effects } from "./effects.js";
import * as rules from "./rules.js";
import { type Point, type Runner, Button, Type, add, angle, length, origin, sub } from "./rules.js";

export interface Entity {
  id: number;
  index: number;
  type: number;
  /** Empty for a bot. */
  name: string;
  /** The latest state that has come. */
  state: Uint8Array;
  /** What is drawn. Things that are no runners have only a place and a yaw. */
  shown: Runner;
  /** Where it is drawn on the map. */
  at: Point;
  inSight: boolean;
  opacity: number;
  bubble?: { text: string; until: number };
}

const fadeTime = 200;

export class Game {
  prediction = true;
  interpolation = true;

  readonly entities = new Map<number, Entity>();
  readonly effects = new Effects();
  me: Entity | undefined;
  ship: Entity | undefined;
  drone: Entity | undefined;
  /** The player's own runner, as the cell last told it. */
  confirmed: Runner | undefined;
  fieldRadius = 0;
  score = { coins: 0, kills: 0 };
  /** What the states that have come would have cost whole, each with a byte of slot and one of length. */
  wholeBytes = 0;

  /** Others' shots, which wait until their shooters are drawn at the time of firing. */
  #shots: { shooter: Entity; aim: number; at: number }[] = [];

  constructor(readonly player: Player, readonly controls: Controls) {}

  handle(e: PlayerEvent, now: number): void {
    switch (e.kind) {
      case "joined":
        this.fieldRadius = rules.parseField(e.data);
        this.score = { coins: 0, kills: 0 };
        break;
      case "reset":
        this.entities.clear();
        this.me = this.ship = this.drone = this.confirmed = undefined;
        break;
      case "spawn":
        this.#spawn(e.object, e.index, e.type, e.owner === this.player.id);
        break;
      case "enter":
      case "state": {
        const entity = this.entities.get(e.object);
        if (entity) entity.state = e.state;
        if (e.kind === "state") this.wholeBytes += 2 + e.state.length;
        break;
      }
      case "remove":
        this.#remove(e.object, e.destroyed, now);
        break;
      case "applied":
        this.confirmed = rules.parseRunner(e.state);
        break;
      case "ownerState":
        this.score = rules.parseScore(e.state);
        break;
      case "call":
        this.#call(e.name, this.entities.get(e.object), e.payload, now);
        break;
      default:
    }
  }

  step(now: number, elapsed: number): void {
    for (const entity of this.entities.values()) {
      if (entity === this.me) continue;
      const sample = this.interpolation ? this.player.sample(entity.index) : undefined;
      const state = sample?.state ?? entity.state;
      entity.shown = { ...rules.parseRunner(state), ...rules.parseThing(state) };
    }
    for (let due = this.player.commandsDue(); due > 0; due--) this.#command(this.controls.take(), now);
    this.#showMe(elapsed);

    for (const entity of this.entities.values()) entity.at = this.place(entity.shown);
    const eye = this.me?.at ?? origin;
    for (const entity of this.entities.values()) {
      // The rest have ranges of their own, which the relay applies.
      entity.inSight = entity.type !== Type.runner || entity.shown.aboard || this.player.inSight(eye, entity.at, 0, entity.inSight);
      entity.opacity = Math.min(Math.max(entity.opacity + (entity.inSight ? elapsed : -elapsed) / fadeTime, 0), 1);
    }
    for (const { shooter, aim, at } of this.#shots) {
      if (at <= now && shooter.inSight) this.effects.shot(shooter.at, aim, shooter.name ? "person" : "bot", now);
    }
    this.#shots = this.#shots.filter((shot) => shot.at > now);
    this.effects.expire(now);
  }

  place(runner: Runner): Point {
    return add(runner, runner.aboard && this.ship ? this.ship.shown : origin);
  }

  /** Says what the Board button would do now, if anything. */
  boarding(): "board" | "leave" | undefined {
    if (!this.me || !this.ship) return undefined;
    if (this.me.shown.aboard) return "leave";
    return length(sub(this.me.at, this.ship.at)) < rules.deckRadius - 0.5 ? "board" : undefined;
  }

  /** Is how many milliseconds behind the cell the others are drawn. */
  renderDelay(): number {
    const { now, render, interval, rtt } = this.player.clock();
    return this.interpolation ? (now.tick + now.fraction - render.tick - render.fraction) * interval : rtt / 2;
  }

  #spawn(id: number, index: number, type: number, mine: boolean): void {
    const state = new Uint8Array();
    const entity = { id, index, type, name: "", state, shown: rules.parseRunner(state), at: origin, inSight: false, opacity: 0 };
    this.entities.set(id, entity);
    if (type === Type.ship) this.ship = entity;
    if (type === Type.drone) this.drone = entity;
    if (type === Type.runner && mine) this.me = entity;
  }

  #remove(id: number, destroyed: boolean, now: number): void {
    const entity = this.entities.get(id);
    if (destroyed && entity?.type === Type.coin) this.effects.burst(entity.at, "coin", now);
    if (entity === this.ship) this.ship = undefined;
    this.entities.delete(id);
  }

  #call(name: string, entity: Entity | undefined, payload: Uint8Array, now: number): void {
    if (name === "Name" && entity) {
      entity.name = rules.parseText(payload);
    } else if (name === "+Shot" && entity && (entity !== this.me || !this.prediction)) {
      const aim = rules.parseThing(payload).yaw;
      if (entity === this.me) this.effects.shot(entity.at, aim, "me", now);
      else this.#shots.push({ shooter: entity, aim, at: now + Math.min(this.renderDelay() - this.player.clock().rtt / 2, 500) });
    } else if (name === "Hit") {
      const hit = rules.parseHit(payload);
      const victim = this.entities.get(hit.runner);
      if (victim) this.effects.burst(victim.at, hit.health === 0 ? "kill" : victim === this.me ? "hurt" : "hit", now);
    } else if (name === "Chat") {
      const { runner, text } = rules.parseChat(payload);
      const speaker = this.entities.get(runner);
      if (speaker) speaker.bubble = { text, until: now + 5000 };
    }
  }

  #predict(): Uint8Array | undefined {
    return this.player.predict((state, command) => rules.move(this.fieldRadius, state, command));
  }

  #command(intent: Intent, now: number): void {
    const buttons = (intent.heading === undefined ? 0 : Button.run) | (intent.fire ? Button.fire : 0) | (intent.board ? Button.board : 0);
    const command = { heading: intent.heading ?? 0, aim: intent.aim, target: 0, buttons };
    const next = this.#predict()?.slice();
    if (next && this.me && rules.move(this.fieldRadius, next, rules.encodeCommand(command))) {
      const from = this.place(rules.parseRunner(next)); // a shot leaves from the end of this step
      const target = this.#target(from, intent);
      if (target) {
        command.aim = angle(sub(this.place(target.shown), from));
        command.target = target.id;
        this.player.aim(target.index);
      }
      if (this.prediction) this.effects.shot(this.me.at, command.aim, "me", now);
    }
    this.player.command(rules.encodeCommand(command));
  }

  #target(from: Point, intent: Intent): Entity | undefined {
    let best: Entity | undefined;
    let least = intent.assist;
    for (const entity of this.entities.values()) {
      if (entity.type !== Type.runner || entity === this.me || !entity.inSight) continue;
      const off = Math.abs(((angle(sub(this.place(entity.shown), from)) - intent.aim + 540) % 360) - 180);
      if (off < least) [best, least] = [entity, off];
    }
    return best;
  }

  /** Commands move the runner in steps, so the picture follows at the runner's own speed, and faster if it is far behind. */
  #showMe(elapsed: number): void {
    if (!this.me) return;
    const predicted = this.prediction ? this.#predict() : undefined;
    const goal = predicted ? rules.parseRunner(predicted) : (this.confirmed ?? rules.parseRunner(this.me.state));
    const before = this.me.shown;
    const way = sub(goal, before);
    const distance = length(way);
    const step = (Math.max(rules.speed, (distance * rules.tickRate) / 1.5) * elapsed) / 1000;
    const share = step >= distance || distance > 8 || before.aboard !== goal.aboard ? 1 : step / distance;
    this.me.shown = { ...goal, x: before.x + way.x * share, y: before.y + way.y * share, yaw: this.prediction ? this.controls.peek().aim : goal.yaw };
  }
}
