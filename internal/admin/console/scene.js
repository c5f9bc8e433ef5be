/** @import {PlayerView, Point, Snapshot} from "./api.js" */
import { Camera } from "./camera.js";
import { Density } from "./density.js";
import { color } from "./dom.js";
import * as format from "./format.js";

const jumpPixels = 80; // a longer step is a teleport, and is not animated
const mostRoundDots = 3000; // past this, dots are squares, which draw far faster

// A Scene draws the latest snapshot, gliding there from the one before.
export class Scene {
  camera = new Camera();
  showDensity = true;
  /** @type {Snapshot} */
  snapshot = { total: 0, rooms: [], ids: new Uint32Array(), owners: new Uint32Array(), xs: new Float32Array(), ys: new Float32Array(), traits: [] };

  #density = new Density();
  #colors = { other: color("other"), owned: color("blue"), seen: color("amber"), line: color("line"), muted: color("muted") };
  #from = { xs: new Float32Array(), ys: new Float32Array() };
  #screen = { xs: new Float32Array(), ys: new Float32Array() };
  /** @type {PlayerView | null} */
  #player = null;
  /** @type {Point | null | undefined} */
  #focusFrom = null;
  #seen = new Uint8Array();
  /** @type {Map<number, number>} */
  #places = new Map(); // of each id in the snapshot

  /** @param {Snapshot} next @param {PlayerView | null} player */
  update(next, player) {
    const old = this.snapshot;
    const view = new Set(player?.view);
    this.#from = { xs: next.xs.slice(), ys: next.ys.slice() };
    this.#seen = Uint8Array.from(next.ids, (id) => Number(view.has(id)));
    next.ids.forEach((id, i) => {
      const was = this.#places.get(id);
      if (was !== undefined && this.#isStep(next.xs[i] - old.xs[was], next.ys[i] - old.ys[was])) {
        this.#from.xs[i] = old.xs[was];
        this.#from.ys[i] = old.ys[was];
      }
    });
    this.#focusFrom = player?.id === this.#player?.id ? this.#player?.focus : null;
    this.#player = player;
    this.snapshot = next;
    this.#places = new Map(Array.from(next.ids, (id, i) => [id, i]));
    this.#screen = { xs: new Float32Array(next.ids.length), ys: new Float32Array(next.ids.length) };
    this.#project(0);
  }

  /** @param {number} dx @param {number} dy */
  #isStep(dx, dy) {
    return Math.hypot(dx, dy) * this.camera.scale < jumpPixels;
  }

  /** Finds the object nearest to a pixel. @param {number} px @param {number} py @param {number} reach in pixels
   *  @param {boolean} ownedOnly */
  pick(px, py, reach, ownedOnly) {
    const { ids, owners } = this.snapshot;
    let [best, least] = [-1, reach ** 2];
    for (let i = 0; i < ids.length; i++) {
      const distance = (this.#screen.xs[i] - px) ** 2 + (this.#screen.ys[i] - py) ** 2;
      if (distance < least && (owners[i] !== 0 || !ownedOnly)) [best, least] = [i, distance];
    }
    return best < 0 ? null : { id: ids[best], owner: owners[best] };
  }

  /** @param {CanvasRenderingContext2D} context @param {number} progress of the glide, from 0 to 1 */
  draw(context, progress) {
    const { owners } = this.snapshot;
    const size = Math.min(3.5, Math.max(0.8, 70 / Math.sqrt(this.#project(progress) + 1)));
    context.clearRect(0, 0, this.camera.width, this.camera.height);
    this.#drawGrid(context);
    if (this.showDensity) this.#density.paint(context, this.#screen.xs, this.#screen.ys, this.camera);
    this.#drawTraits(context, size);
    context.globalCompositeOperation = "screen"; // so that a crowd glows rather than hides its heat
    this.#drawDots(context, this.#colors.other, size * 0.8, (i) => owners[i] === 0 && !this.#seen[i]);
    context.globalCompositeOperation = "source-over";
    this.#drawDots(context, this.#colors.owned, Math.max(size * 1.2, 1.25), (i) => owners[i] !== 0 && !this.#seen[i]);
    this.#drawDots(context, this.#colors.seen, size * 1.2, (i) => this.#seen[i] === 1);
    this.#drawArea(context, progress);
    this.#drawScale(context);
  }

  /** Returns how many objects are on the screen. @param {number} progress */
  #project(progress) {
    const { xs, ys } = this.snapshot;
    const from = this.#from;
    let shown = 0;
    for (let i = 0; i < xs.length; i++) {
      this.#screen.xs[i] = this.camera.screenX(from.xs[i] + (xs[i] - from.xs[i]) * progress);
      this.#screen.ys[i] = this.camera.screenY(from.ys[i] + (ys[i] - from.ys[i]) * progress);
      if (this.#onScreen(i)) shown++;
    }
    return shown;
  }

  /** @param {number} i */
  #onScreen(i) {
    const { xs, ys } = this.#screen;
    return xs[i] >= 0 && ys[i] >= 0 && xs[i] <= this.camera.width && ys[i] <= this.camera.height;
  }

  /** @param {CanvasRenderingContext2D} context @param {string} fill @param {number} radius @param {(i: number) => boolean} wanted */
  #drawDots(context, fill, radius, wanted) {
    const { xs, ys } = this.#screen;
    const round = radius > 70 / Math.sqrt(mostRoundDots);
    context.fillStyle = fill;
    for (let i = 0; i < xs.length; i++) {
      if (!wanted(i) || !this.#onScreen(i)) continue;
      if (round) {
        circle(context, xs[i], ys[i], radius);
        context.fill();
      } else {
        context.fillRect(xs[i] - radius, ys[i] - radius, 2 * radius, 2 * radius);
      }
    }
  }

  /** Draws edges, ranges, lines to parents and boxes round what is private.
   * @param {CanvasRenderingContext2D} context @param {number} dot the radius of one */
  #drawTraits(context, dot) {
    const { xs, ys } = this.#screen;
    const { scale } = this.camera;
    context.lineWidth = 1;
    for (const { index: i, parent, isPrivate, size, range } of this.snapshot.traits) {
      context.strokeStyle = `${this.#seen[i] ? this.#colors.seen : this.#colors.muted}a0`;
      if (size * scale > dot) this.#drawRing(context, i, size * scale, []);
      if (range * scale > dot) this.#drawRing(context, i, (size + range) * scale, [4, 6]);
      if (isPrivate) context.strokeRect(xs[i] - dot - 2, ys[i] - dot - 2, 2 * dot + 4, 2 * dot + 4);
      const to = this.#places.get(parent);
      if (to !== undefined && (this.#onScreen(i) || this.#onScreen(to))) {
        context.beginPath();
        context.moveTo(xs[i], ys[i]);
        context.lineTo(xs[to], ys[to]);
        context.stroke();
      }
    }
  }

  /** Skips a ring that misses the screen, and the dashes of a huge one, which would take long.
   * @param {CanvasRenderingContext2D} context @param {number} i @param {number} radius @param {number[]} dashes */
  #drawRing(context, i, radius, dashes) {
    const { width, height } = this.camera;
    const [x, y, corner] = [this.#screen.xs[i], this.#screen.ys[i], Math.hypot(width, height) / 2];
    if (Math.abs(Math.hypot(x - width / 2, y - height / 2) - radius) > corner) return;
    context.setLineDash(radius < 4 * corner ? dashes : []);
    circle(context, x, y, radius);
    context.stroke();
    context.setLineDash([]);
  }

  /** @param {CanvasRenderingContext2D} context */
  #drawGrid(context) {
    const { camera } = this;
    const step = camera.roundLength(60) * camera.scale;
    context.fillStyle = `${this.#colors.line}70`;
    for (let x = camera.screenX(0) % step; x < camera.width; x += step) context.fillRect(Math.round(x), 0, 1, camera.height);
    for (let y = camera.screenY(0) % step; y < camera.height; y += step) context.fillRect(0, Math.round(y), camera.width, 1);
  }

  /** @param {CanvasRenderingContext2D} context @param {number} progress */
  #drawArea(context, progress) {
    const to = this.#player?.focus;
    if (!this.#player || !to) return;
    const from = this.#focusFrom && this.#isStep(to.x - this.#focusFrom.x, to.y - this.#focusFrom.y) ? this.#focusFrom : to;
    const first = { x: from.x + (to.x - from.x) * progress, y: from.y + (to.y - from.y) * progress };
    for (const focus of [first, ...this.#player.other_foci ?? []]) this.#drawFocus(context, focus, this.#player.radius);
  }

  /** @param {CanvasRenderingContext2D} context @param {Point} focus @param {number} radius */
  #drawFocus(context, focus, radius) {
    const [x, y] = [this.camera.screenX(focus.x), this.camera.screenY(focus.y)];
    context.lineWidth = 1.5;
    context.strokeStyle = this.#colors.seen;
    context.fillStyle = `${this.#colors.seen}14`;
    circle(context, x, y, radius * this.camera.scale);
    context.fill();
    context.stroke();
    context.strokeStyle = "white";
    circle(context, x, y, 6);
    context.stroke();
  }

  /** @param {CanvasRenderingContext2D} context */
  #drawScale(context) {
    const length = this.camera.roundLength(60);
    const [right, bottom, pixels] = [this.camera.width - 18, this.camera.height - 16, length * this.camera.scale];
    context.fillStyle = this.#colors.muted;
    context.fillRect(right - pixels, bottom, pixels, 1);
    context.fillRect(right - pixels, bottom - 4, 1, 4);
    context.fillRect(right - 1, bottom - 4, 1, 4);
    context.font = "11px sans-serif";
    context.textAlign = "center";
    context.fillText(`${format.rounded(length)} units`, right - pixels / 2, bottom - 6);
  }
}

/** @param {CanvasRenderingContext2D} context @param {number} x @param {number} y @param {number} radius */
function circle(context, x, y, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
}
