// Keyboard, mouse and two thumbs, as one Intent.

import { type Point, angle, length, sub } from "./rules.js";

export interface Intent {
  /** In degrees, or undefined to stand still. */
  heading: number | undefined;
  aim: number;
  /** How many degrees the aim may be bent towards a runner. */
  assist: number;
  fire: boolean;
  board: boolean;
}

/** A stick is centred where its thumb came down. Both points are in CSS pixels. */
export interface Stick {
  role: "run" | "shoot";
  centre: Point;
  at: Point;
}

export const stickRadius = 48;
const deadZone = 10;

// By place on the keyboard, so that any layout has them under one hand.
const directions: Record<string, [number, number] | undefined> = {
  KeyW: [0, -1], KeyA: [-1, 0], KeyS: [0, 1], KeyD: [1, 0],
  ArrowUp: [0, -1], ArrowLeft: [-1, 0], ArrowDown: [0, 1], ArrowRight: [1, 0],
};

export class Controls {
  readonly sticks = new Map<number, Stick>();
  readonly #canvas: HTMLElement;
  readonly #keys = new Set<string>();
  #mouse: Point | undefined;
  #mouseDown = false;
  #aim = 0;
  // A press that ends between two commands still counts.
  #fired = false;
  #boarded = false;

  constructor(canvas: HTMLElement) {
    this.#canvas = canvas;
    addEventListener("keydown", (e) => { this.#keyDown(e); });
    addEventListener("keyup", (e) => this.#keys.delete(e.code));
    addEventListener("blur", () => { this.#releaseAll(); });
    canvas.addEventListener("contextmenu", (e) => { e.preventDefault(); });
    canvas.addEventListener("pointerdown", (e) => { this.#pointerDown(e); });
    canvas.addEventListener("pointermove", (e) => { this.#pointerMove(e); });
    for (const type of ["pointerup", "pointercancel"] as const) {
      addEventListener(type, (e) => {
        if (!this.sticks.delete(e.pointerId)) this.#mouseDown = false;
      });
    }
  }

  board(): void {
    this.#boarded = true;
  }

  /** Returns what the player wants now. */
  peek(): Intent {
    const way = { x: 0, y: 0 };
    for (const key of this.#keys) {
      const [x, y] = directions[key] ?? [0, 0];
      way.x += x;
      way.y += y;
    }
    const heading = this.#tilt("run") ?? (length(way) > 0 ? angle(way) : undefined);
    const thumb = this.#tilt("shoot");
    const middle = { x: this.#canvas.clientWidth / 2, y: this.#canvas.clientHeight / 2 };
    this.#aim = thumb ?? (this.#mouse ? angle(sub(this.#mouse, middle)) : (heading ?? this.#aim));
    const fire = this.#fired || this.#mouseDown || this.#keys.has("Space") || thumb !== undefined;
    return { heading, aim: this.#aim, assist: this.#mouse ? 4 : 14, fire, board: this.#boarded };
  }

  /** Is peek for a command, which uses up the presses. */
  take(): Intent {
    const intent = this.peek();
    this.#fired = this.#boarded = false;
    return intent;
  }

  #tilt(role: Stick["role"]): number | undefined {
    for (const stick of this.sticks.values()) {
      const way = sub(stick.at, stick.centre);
      if (stick.role === role && length(way) > deadZone) return angle(way);
    }
    return undefined;
  }

  #keyDown(e: KeyboardEvent): void {
    const typing = e.target instanceof HTMLInputElement && e.target.type === "text";
    const forWidget = e.target !== document.body && !e.code.startsWith("Key"); // arrows and space work the switches
    if (typing || forWidget || e.ctrlKey || e.metaKey || e.altKey) return;
    if (e.code === "KeyE" && !e.repeat) this.board();
    if (e.code === "Space") this.#fired = true;
    if (e.code === "Space" || directions[e.code]) {
      this.#keys.add(e.code);
      e.preventDefault();
    }
  }

  #pointerDown(e: PointerEvent): void {
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    const at = { x: e.clientX, y: e.clientY };
    if (e.pointerType === "mouse") {
      this.#mouse = at;
      this.#mouseDown = this.#fired = e.button === 0;
      return;
    }
    this.#mouse = undefined;
    this.sticks.set(e.pointerId, { role: at.x < this.#canvas.clientWidth / 2 ? "run" : "shoot", centre: at, at });
    document.body.classList.add("touched");
  }

  #pointerMove(e: PointerEvent): void {
    const at = { x: e.clientX, y: e.clientY };
    const stick = this.sticks.get(e.pointerId);
    if (stick) stick.at = at;
    else if (e.pointerType === "mouse") this.#mouse = at;
  }

  #releaseAll(): void {
    this.#keys.clear();
    this.sticks.clear();
    this.#mouseDown = false;
  }
}
