/** @import {Move, Position} from "./api.js" */
import * as api from "./api.js";
import { byId, make, messageOf, write } from "./dom.js";

const speeds = [0.1, 0.5, 1, 2, 10, 60];

// Timeline moves through a recording. For a live relay it asks once, and shows nothing.
export class Timeline {
  /** @type {Position | null | undefined} */
  #position; // null for a live relay
  #moves = 0;
  #dragging = false;
  #refusal = "";
  #play = make("button", { id: "timeline-play" });
  #speed = make("select", { id: "timeline-speed", ariaLabel: "Speed" }, ...speeds.map((speed) => new Option(`${speed}×`, String(speed), false, speed === 1)));
  #range = make("input", { id: "timeline-range", type: "range", ariaLabel: "Time" });
  #now = make("span", { id: "timeline-now" });
  #note = make("p", { id: "timeline-note", className: "warn", role: "status" });

  async refresh() {
    if (this.#position === null) return;
    const moves = this.#moves;
    const position = await api.move({});
    if (position && !this.#position) this.#build();
    if (moves === this.#moves) this.#show(position);
  }

  #build() {
    const box = make("input", { id: "timeline-to", type: "text", placeholder: "14:03, +90s or -5m", ariaLabel: "Time to go to", autocomplete: "off" });
    const form = make("form", { className: "ask" }, box, make("button", { textContent: "Go" }));
    /** @param {string} id @param {string} textContent @param {string} title @param {number} step */
    const stepper = (id, textContent, title, step) => make("button", { id, textContent, title, ariaLabel: title, onclick: () => this.#move({ step }) });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#move({ to: box.value.trim() });
    });
    this.#play.addEventListener("click", () => this.#move({ speed: this.#position?.speed ? 0 : Number(this.#speed.value) }));
    this.#speed.addEventListener("change", () => this.#position?.speed && this.#move({ speed: Number(this.#speed.value) }));
    this.#range.addEventListener("input", () => (this.#dragging = true));
    this.#range.addEventListener("change", () => this.#move({ to: new Date(this.#range.valueAsNumber).toISOString() }).then(() => (this.#dragging = false)));
    // A drag that ends where it began fires no change.
    for (const end of ["pointerup", "pointercancel"]) this.#range.addEventListener(end, () => (this.#dragging = false));
    const [back, on] = [stepper("timeline-back", "‹", "The tick before", -1), stepper("timeline-on", "›", "The next tick", 1)];
    byId("charts").after(make("section", { id: "timeline", className: "card", ariaLabel: "Timeline" },
      this.#range, back, this.#play, on, this.#speed, this.#now, form, this.#note));
    document.head.append(make("link", { rel: "stylesheet", href: "console/timeline.css" }));
    byId("sliders").inert = true;
  }

  /** @param {Move} move */
  async #move(move) {
    const moves = ++this.#moves;
    this.#refusal = "";
    try {
      const position = await api.move(move);
      if (moves === this.#moves) this.#show(position);
    } catch (error) {
      this.#refusal = messageOf(error);
    }
  }

  /** @param {Position | null} position */
  #show(position) {
    this.#position = position;
    if (!position) return;
    write(this.#play, position.speed ? "Pause" : "Play");
    write(this.#now, `${position.text} · tick ${position.tick}`);
    write(this.#note, this.#refusal || position.note);
    if (this.#dragging) return;
    Object.assign(this.#range, { min: Date.parse(position.start), max: Date.parse(position.end), ariaValueText: position.text });
    this.#range.valueAsNumber = Date.parse(position.at);
  }
}
