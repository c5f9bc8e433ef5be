// Tracers and bursts, which only the page knows of.

import { type Point, add, gunRange, polar } from "./rules.js";

export const colours = {
  page: "#070b14", ground: "#0e1626", grid: "#18243a", edge: "#3b5584", text: "#e6edf7", muted: "#93a3be",
  me: "#4cc9f0", person: "#ffc857", bot: "#ff7a8a", coin: "#ffd966", sight: "#52e0a4", drone: "#b69cff",
};

const bursts = {
  coin: { colour: colours.coin, radius: 2, span: 350 },
  hurt: { colour: colours.bot, radius: 1.8, span: 250 },
  hit: { colour: colours.text, radius: 2.6, span: 300 },
  kill: { colour: colours.person, radius: 6, span: 600 },
};

interface Effect {
  at: Point;
  start: number;
  span: number;
  colour: string;
}

export class Effects {
  #tracers: (Effect & { aim: number; width: number })[] = [];
  #bursts: (Effect & { radius: number })[] = [];

  shot(at: Point, aim: number, by: "me" | "person" | "bot", now: number): void {
    this.#tracers.push({ at, aim, start: now, span: 260, colour: colours[by], width: by === "bot" ? 0.1 : 0.24 });
  }

  burst(at: Point, kind: keyof typeof bursts, now: number): void {
    this.#bursts.push({ at, start: now, ...bursts[kind] });
  }

  expire(now: number): void {
    const alive = (effect: Effect): boolean => now < effect.start + effect.span;
    this.#tracers = this.#tracers.filter(alive);
    this.#bursts = this.#bursts.filter(alive);
  }

  /** Draws in metres. */
  draw(c: CanvasRenderingContext2D, now: number): void {
    const line = (from: Point, to: Point, width: number): void => {
      c.lineWidth = width;
      c.beginPath();
      c.moveTo(from.x, from.y);
      c.lineTo(to.x, to.y);
      c.stroke();
    };
    for (const { at, aim, start, span, colour, width } of this.#tracers) {
      const age = (now - start) / span;
      const along = (distance: number): Point => add(at, polar(aim, distance));
      const [tail, head] = [along(1.2 + age * age * gunRange), along(Math.min(0.3 + 3 * age, 1) * gunRange)];
      c.strokeStyle = colour;
      c.globalAlpha = 0.18 * (1 - age);
      line(tail, head, 3.5 * width);
      c.globalAlpha = 1 - age;
      line(tail, head, width);
    }
    for (const { at, radius, start, span, colour } of this.#bursts) {
      const age = (now - start) / span;
      const reach = radius * (1 - 0.7 * (1 - age) ** 3);
      c.strokeStyle = colour;
      c.globalAlpha = 1 - age;
      for (let way = start % 40; way < 360; way += 40) line(add(at, polar(way, reach * (0.5 + age / 2))), add(at, polar(way, reach)), 0.16);
    }
    c.globalAlpha = 1;
  }
}
