/** @import {Player, PlayerView, Snapshot} from "./api.js" */
import { byId, find, make, write } from "./dom.js";
import * as format from "./format.js";
import { Scene } from "./scene.js";

const mouse = { drag: 4, reach: 10 }; // pixels
const finger = { drag: 10, reach: 22 };
const zoomStep = 1.5;
const panPixels = 60;
const longestGlideMs = 1000;

// WorldMap is the map's canvas and controls. It draws only while something moves.
export class WorldMap {
  room = 0;

  #scene = new Scene();
  #canvas = find("map", HTMLCanvasElement);
  #rooms = find("room", HTMLSelectElement);
  #stillness = matchMedia("(prefers-reduced-motion: reduce)");
  #glide = { start: 0, length: 1 };
  #frameWanted = false;
  /** @type {"fresh" | "fitted" | "steered"} */
  #framing = "fresh";
  #roomChosen = false;

  /** @param {{onPlayer: (id: number) => void, onObject: (id: number) => void}} handlers */
  constructor(handlers) {
    new ResizeObserver(() => this.#resize()).observe(this.#canvas);
    this.#listenToPointer(handlers);
    this.#listenToControls();
  }

  /** @param {Snapshot} snapshot @param {PlayerView | null} player */
  show(snapshot, player) {
    const now = performance.now();
    this.#glide = { start: now, length: Math.min(now - this.#glide.start, longestGlideMs) };
    if (this.#framing !== "steered" && snapshot.total > 0) {
      this.#scene.camera.fit(snapshot, this.#framing === "fitted");
      this.#framing = "fitted";
    }
    this.#scene.update(snapshot, player?.room === this.room ? player : null);
    if (!this.#roomChosen && snapshot.total === 0 && snapshot.rooms.length > 0) this.#enter(snapshot.rooms[0]);
    this.#listRooms(snapshot.rooms);
    const sample = snapshot.ids.length < snapshot.total ? `${format.count(snapshot.ids.length)} of ` : "";
    write(byId("map-count"), `${sample}${format.count(snapshot.total)} objects`);
    byId("map-traits").hidden = snapshot.traits.length === 0;
    byId("map-empty").hidden = snapshot.total > 0;
    this.#redraw();
  }

  /** Brings a player into sight. @param {Player} player */
  reveal({ room, focus }) {
    this.#roomChosen = true;
    this.#canvas.scrollIntoView({ block: "nearest" });
    const { camera } = this.#scene;
    if (room !== this.room) {
      this.#enter(room);
    } else if (focus && this.#framing === "steered") {
      this.#steer(() => Object.assign(camera, focus));
    }
  }

  /** @param {number} room */
  #enter(room) {
    this.room = room;
    this.#framing = "fresh";
  }

  /** @param {number[]} rooms */
  #listRooms(rooms) {
    const names = [...new Set([this.room, ...rooms])].sort((a, b) => a - b).map(String);
    if (names.join() !== Array.from(this.#rooms.options, (option) => option.value).join()) {
      this.#rooms.replaceChildren(...names.map((name) => make("option", { textContent: name })));
    }
    if (this.#rooms.value !== String(this.room)) this.#rooms.value = String(this.room);
  }

  #resize() {
    const { clientWidth, clientHeight } = this.#canvas;
    Object.assign(this.#scene.camera, { width: clientWidth, height: clientHeight });
    this.#canvas.width = clientWidth * devicePixelRatio;
    this.#canvas.height = clientHeight * devicePixelRatio;
    this.#canvas.getContext("2d")?.scale(devicePixelRatio, devicePixelRatio);
    if (this.#framing === "fitted") this.#scene.camera.fit(this.#scene.snapshot);
    this.#redraw();
  }

  #redraw() {
    if (this.#frameWanted) return;
    this.#frameWanted = true;
    requestAnimationFrame(() => {
      this.#frameWanted = false;
      const progress = this.#stillness.matches ? 1 : Math.min(1, (performance.now() - this.#glide.start) / this.#glide.length);
      const context = this.#canvas.getContext("2d");
      if (context) this.#scene.draw(context, progress);
      if (progress < 1) this.#redraw();
    });
  }

  /** @param {() => void} move */
  #steer(move) {
    move();
    this.#framing = "steered";
    this.#redraw();
  }

  /** @param {{onPlayer: (id: number) => void, onObject: (id: number) => void}} handlers */
  #listenToPointer({ onPlayer, onObject }) {
    const canvas = this.#canvas;
    const { camera } = this.#scene;
    const picking = find("pick", HTMLInputElement);
    let press = { x: 0, y: 0, dragged: false, ...mouse };
    canvas.addEventListener("pointerdown", (event) => {
      if (!event.isPrimary) return;
      canvas.setPointerCapture(event.pointerId);
      press = { x: event.offsetX, y: event.offsetY, dragged: false, ...(event.pointerType === "touch" ? finger : mouse) };
    });
    canvas.addEventListener("pointermove", ({ offsetX: x, offsetY: y, pointerId, isPrimary }) => {
      if (!canvas.hasPointerCapture(pointerId)) {
        canvas.classList.toggle("over", this.#scene.pick(x, y, mouse.reach, false) !== null);
      } else if (isPrimary && (press.dragged || Math.hypot(x - press.x, y - press.y) > press.drag)) {
        this.#steer(() => camera.pan(x - press.x, y - press.y));
        press = { ...press, x, y, dragged: true };
      }
    });
    canvas.addEventListener("click", ({ offsetX: x, offsetY: y, shiftKey }) => {
      if (press.dragged) return;
      const objectsOnly = shiftKey || picking.checked;
      const [owned, any] = [true, false].map((ownedOnly) => this.#scene.pick(x, y, press.reach, ownedOnly));
      if (owned && !objectsOnly) onPlayer(owned.owner);
      else if (any) onObject(any.id);
      else if (!objectsOnly) onPlayer(0);
    });
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.#steer(() => camera.zoom(zoomStep ** (-event.deltaY / 200), event.offsetX, event.offsetY));
    }, { passive: false });
  }

  #listenToControls() {
    const { camera } = this.#scene;
    /** @type {Record<string, (() => void)>} */
    const moves = {
      "+": () => camera.zoom(zoomStep),
      "-": () => camera.zoom(1 / zoomStep),
      ArrowLeft: () => camera.pan(panPixels, 0),
      ArrowRight: () => camera.pan(-panPixels, 0),
      ArrowUp: () => camera.pan(0, panPixels),
      ArrowDown: () => camera.pan(0, -panPixels),
    };
    this.#canvas.addEventListener("keydown", (event) => {
      if (!(event.key in moves) || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.#steer(moves[event.key]);
    });
    byId("zoom-in").addEventListener("click", () => this.#steer(moves["+"]));
    byId("zoom-out").addEventListener("click", () => this.#steer(moves["-"]));
    byId("fit").addEventListener("click", () => this.#enter(this.room));
    byId("density").addEventListener("change", () => {
      this.#scene.showDensity = find("density", HTMLInputElement).checked;
      this.#redraw();
    });
    this.#rooms.addEventListener("change", () => {
      this.#roomChosen = true;
      this.#enter(Number(this.#rooms.value));
    });
  }
}
