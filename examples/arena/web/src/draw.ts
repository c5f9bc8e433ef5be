// The picture: the world in metres, then text and thumbs in CSS pixels, and the small map.

import { type Stick, stickRadius } from "./controls.js";
import { colours } from "./effects.js";
import type { Entity, Game } from "./game.js";
import { type Point, Type, add, angle, deckRadius, length, origin, parseRunner, polar, radians, sub } from "./rules.js";

type Context = CanvasRenderingContext2D;

const font = 'Inter, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif';
const sightShare = 0.95 / 1.1; // of the area of interest: where inSight lets an object appear
const bodyRadius = 0.8; // as drawn
const gridStep = 5;

/** Sizes a canvas to its box, and returns a context that counts in CSS pixels. */
function prepare(canvas: HTMLCanvasElement, alpha: boolean): { c: Context; width: number; height: number } {
  const c = canvas.getContext("2d", { alpha });
  if (!c) throw new Error("this browser cannot draw on a canvas");
  const { clientWidth: width, clientHeight: height } = canvas;
  const density = Math.min(devicePixelRatio, 2);
  const [across, down] = [Math.round(width * density), Math.round(height * density)];
  if (canvas.width !== across || canvas.height !== down) [canvas.width, canvas.height] = [across, down];
  c.setTransform(density, 0, 0, density, 0, 0);
  c.lineCap = c.lineJoin = "round";
  return { c, width, height };
}

function paint(c: Context, fill: string, stroke = "", width = 0): void {
  if (fill) {
    c.fillStyle = fill;
    c.fill();
  }
  if (stroke) {
    c.strokeStyle = stroke;
    c.lineWidth = width;
    c.stroke();
  }
}

function circle(c: Context, at: Point, radius: number, fill: string, stroke = "", width = 0): void {
  c.beginPath();
  c.arc(at.x, at.y, radius, 0, 2 * Math.PI);
  paint(c, fill, stroke, width);
}

function polygon(c: Context, sides: number, radius: number, turn: number, fill: string, stroke: string, width: number): void {
  c.beginPath();
  for (let i = 0; i < sides; i++) {
    const corner = polar(turn + (360 * i) / sides, radius);
    c.lineTo(corner.x, corner.y);
  }
  c.closePath();
  paint(c, fill, stroke, width);
}

const colourOf = (game: Game, runner: Entity): string => (runner === game.me ? colours.me : runner.name ? colours.person : colours.bot);

function drawGround(c: Context, radius: number, eye: Point, reach: Point): void {
  circle(c, origin, radius, colours.ground, colours.edge, 0.3);
  c.beginPath();
  for (const axis of ["x", "y"] as const) {
    const from = Math.max(eye[axis] - reach[axis], -radius);
    for (let at = Math.ceil(from / gridStep) * gridStep; at < Math.min(eye[axis] + reach[axis], radius); at += gridStep) {
      const half = Math.sqrt(radius * radius - at * at);
      if (axis === "x") c.rect(at, -half, 0.08, 2 * half);
      else c.rect(-half, at, 2 * half, 0.08);
    }
  }
  paint(c, colours.grid);
  c.setLineDash([0.1, 1.6]);
  circle(c, origin, radius / 2, "", colours.edge, 0.25); // the ship's lane
  c.setLineDash([]);
}

function drawShip(c: Context, now: number): void {
  const r = deckRadius + 1;
  for (const y of [-8, 8]) {
    c.beginPath();
    c.ellipse(-r - 3, y, 4.5 + Math.sin(now / 60 + y) / 2, 1.2, 0, 0, 2 * Math.PI);
    paint(c, "#4cc9f055");
    c.beginPath();
    c.roundRect(-r - 2.5, y - 2.2, 9, 4.4, 1);
    paint(c, "#1b2c4a", "#5479b8", 0.2);
  }
  c.beginPath();
  c.arc(0, 0, r, radians(55), radians(305));
  c.quadraticCurveTo(r + 1, -7.6, r + 8, 0);
  c.quadraticCurveTo(r + 1, 7.6, r * Math.cos(radians(55)), r * Math.sin(radians(55)));
  paint(c, "#1b2c4a", "#5479b8", 0.25);
  circle(c, origin, deckRadius - 0.2, "#152340", "#35507f", 0.2);
  c.beginPath();
  for (let y = -12.5; y < deckRadius; y += 2.5) {
    const half = Math.sqrt((deckRadius - 0.4) ** 2 - y * y);
    c.moveTo(-half, y);
    c.lineTo(half, y);
  }
  paint(c, "", "#1f3256", 0.1);
  c.beginPath();
  for (const x of [-3, 0, 3]) {
    c.moveTo(x - 1.2, -2.6);
    c.lineTo(x + 1.2, 0);
    c.lineTo(x - 1.2, 2.6);
  }
  paint(c, "", "#2c4675", 0.7);
  circle(c, { x: r + 3.2, y: 0 }, 0.5, "#5479b8");
}

function drawTower(c: Context, now: number): void {
  c.beginPath();
  c.moveTo(0, 0);
  c.arc(0, 0, 14, now / 1500, now / 1500 + 0.5);
  paint(c, "#b69cff14");
  polygon(c, 6, 4, 0, "#1d2244", "#6c5fb0", 0.25);
  polygon(c, 6, 2.4, 30, "#2a2d5c", "#6c5fb0", 0.15);
  circle(c, origin, 0.9, colours.drone);
}

function drawRunner(c: Context, colour: string, health: number): void {
  circle(c, origin, 2 * bodyRadius, `${colour}1c`);
  c.beginPath();
  c.moveTo(0, 0);
  c.lineTo(1.9 * bodyRadius, 0);
  paint(c, "", colours.text, 0.32);
  circle(c, origin, bodyRadius, colours.page, colour, 0.16);
  circle(c, origin, bodyRadius * Math.sqrt(health / 100), colour);
}

function drawEntity(c: Context, game: Game, entity: Entity, now: number): void {
  c.save();
  c.globalAlpha = entity.opacity;
  c.translate(entity.at.x, entity.at.y);
  c.rotate(radians(entity.shown.yaw));
  if (entity.type === Type.ship) drawShip(c, now);
  if (entity.type === Type.tower) drawTower(c, now);
  if (entity.type === Type.runner) drawRunner(c, colourOf(game, entity), entity.shown.health);
  if (entity.type === Type.drone) polygon(c, 3, 1, 0, "#2a2d5c", colours.drone, 0.2);
  if (entity.type === Type.coin) {
    circle(c, origin, 1, `${colours.coin}1c`);
    c.scale(0.35 + 0.65 * Math.abs(Math.sin(now / 400 + entity.id)), 1);
    circle(c, origin, 0.5, colours.coin, "#b8862b", 0.12);
  }
  c.restore();
}

/** Shows the two circles, and each runner where the cell last said it was. */
function drawOverlay(c: Context, game: Game, eye: Point, pixel: number): void {
  const radius = game.player.radius;
  circle(c, eye, radius * sightShare, "", `${colours.sight}80`, 1.5 * pixel);
  c.setLineDash([6 * pixel, 7 * pixel]);
  circle(c, eye, radius, "", `${colours.me}a0`, 1.5 * pixel);
  if (game.drone) circle(c, game.drone.at, radius, "", `${colours.drone}50`, 1.5 * pixel);
  c.setLineDash([]);
  for (const entity of game.entities.values()) {
    if (entity.type !== Type.runner) continue;
    const latest = entity === game.me && game.confirmed ? game.confirmed : parseRunner(entity.state);
    circle(c, game.place(latest), bodyRadius, "", `${colourOf(game, entity)}70`, pixel);
  }
}

function label(c: Context, text: string, at: Point, colour: string, background = ""): void {
  c.font = `600 12px ${font}`;
  c.textAlign = "center";
  c.textBaseline = "middle";
  if (background) {
    const width = Math.min(c.measureText(text).width, 260) + 16;
    c.beginPath();
    c.roundRect(at.x - width / 2, at.y - 11, width, 22, 8);
    paint(c, background);
  }
  c.fillStyle = colour;
  c.fillText(text, at.x, at.y + 0.5, 260);
}

function drawName(c: Context, game: Game, entity: Entity, at: Point, now: number): void {
  c.globalAlpha = entity.opacity;
  label(c, entity.name, at, colourOf(game, entity));
  if (entity.bubble && now < entity.bubble.until) {
    const letters = Array.from(entity.bubble.text);
    label(c, letters.slice(0, 36).join("") + (letters.length > 36 ? "…" : ""), { x: at.x, y: at.y - 22 }, colours.page, colours.text);
  }
  c.globalAlpha = 1;
}

function drawStick(c: Context, { centre, at }: Stick): void {
  const way = sub(at, centre);
  circle(c, centre, stickRadius, "#e6edf710", "#e6edf740", 1.5);
  circle(c, add(centre, polar(angle(way), Math.min(length(way), stickRadius))), 22, "#e6edf760");
}

export function drawView(canvas: HTMLCanvasElement, game: Game, overlay: boolean, now: number): void {
  const { c, width, height } = prepare(canvas, false);
  const scale = Math.max(Math.min(width, height) / 65, 9); // pixels a metre
  const eye = game.me?.at ?? origin;
  const onScreen = (at: Point, up = 0): Point => ({ x: width / 2 + (at.x - eye.x) * scale, y: height / 2 + (at.y - eye.y) * scale - up });
  c.fillStyle = colours.page;
  c.fillRect(0, 0, width, height);

  c.save();
  c.translate(width / 2, height / 2);
  c.scale(scale, scale);
  c.translate(-eye.x, -eye.y);
  drawGround(c, game.fieldRadius, eye, { x: width / 2 / scale, y: height / 2 / scale });
  if (game.me) circle(c, eye, game.player.radius * sightShare, "#6ea8ff0e");
  for (const type of [Type.tower, Type.coin, Type.ship, Type.runner, Type.drone]) {
    if (type === Type.runner) game.effects.draw(c, now);
    for (const entity of game.entities.values()) {
      if (entity.type === type && entity.opacity > 0) drawEntity(c, game, entity, now);
    }
  }
  if (overlay && game.me) drawOverlay(c, game, eye, 1 / scale);
  c.restore();

  if (overlay && game.me) {
    const radius = game.player.radius;
    label(c, `Area of interest, ${radius.toFixed(0)} m`, onScreen(add(eye, { x: 0, y: -radius })), colours.me, colours.ground);
    label(c, "Line of sight", onScreen(add(eye, { x: 0, y: -radius * sightShare })), colours.sight, colours.ground);
  }
  for (const entity of game.entities.values()) {
    if (entity.name) drawName(c, game, entity, onScreen(entity.at, 2 * bodyRadius * scale + 8), now);
  }
  for (const stick of game.controls.sticks.values()) drawStick(c, stick);
}

/** Draws the whole field, with all that the relay sends: what is near the runner or its drone. */
export function drawMap(canvas: HTMLCanvasElement, game: Game): void {
  const { c, width } = prepare(canvas, true);
  c.clearRect(0, 0, width, width);
  if (!game.me) return;
  const pixel = game.fieldRadius / (width / 2 - 2);
  c.translate(width / 2, width / 2);
  c.scale(1 / pixel, 1 / pixel);
  circle(c, origin, game.fieldRadius, "#101828e6", colours.edge, pixel);
  c.save();
  c.clip();
  circle(c, game.me.at, game.player.radius, `${colours.me}20`, `${colours.me}80`, pixel);
  if (game.drone) circle(c, game.drone.at, game.player.radius, `${colours.drone}20`, `${colours.drone}80`, pixel);
  if (game.ship) circle(c, game.ship.at, deckRadius, "#5479b860");
  for (const entity of game.entities.values()) {
    if (entity.type === Type.runner) circle(c, entity.at, (entity.name ? 3 : 1.6) * pixel, colourOf(game, entity));
    if (entity.type === Type.tower || entity.type === Type.drone) circle(c, entity.at, 2.5 * pixel, colours.drone);
  }
  c.restore();
}
