/** @import {Setting, Status} from "./api.js" */
import * as api from "./api.js";
import { byId, make, messageOf, write } from "./dom.js";

/**
 * @typedef {object} Knob
 * @property {string} key
 * @property {"radius" | "sendrate" | "max_visible" | "budget"} field of the status
 * @property {string} label
 * @property {string} unit
 * @property {number[]} stops of the slider, where 0 is no limit
 */

/** @param {number} least @param {number} most */
function roundValues(least, most) {
  const all = [1, 10, 100, 1e3, 1e4, 1e5].flatMap((power) => [10, 12, 15, 20, 25, 30, 40, 50, 60, 70, 80].map((n) => (n * power) / 10));
  return [...all.filter((value) => value >= least && value < most), most];
}

/** @type {Knob[]} */
export const knobs = [
  { key: "aoi.radius", field: "radius", label: "Radius", unit: "units", stops: roundValues(5, 500) },
  { key: "sync.sendrate", field: "sendrate", label: "Sendrate", unit: "Hz", stops: [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 90, 120] },
  { key: "aoi.max_visible", field: "max_visible", label: "Max visible", unit: "", stops: [...roundValues(5, 2000), 0] },
  { key: "sync.budget", field: "budget", label: "Budget", unit: "B/s", stops: [...roundValues(1000, 1e6), 0] },
];

// A Slider shows the value in force. It never reads what is typed: the relay does, as it would for ctl set.
class Slider {
  #knob;
  #stops;
  /** @type {HTMLInputElement} */
  #range;
  /** @type {HTMLInputElement} */
  #box;
  #note = make("span", { className: "note warn" });
  #error = make("p", { className: "error" });
  #errorLasts = false; // past the next reading, as a refusal does
  #value = 0;
  #editing = false;
  #sentAt = 0; // a reading that was asked for before this may have the old value

  /** @param {Knob} knob */
  constructor(knob) {
    this.#knob = knob;
    this.#stops = knob.stops;
    const placeholder = knob.stops.includes(0) ? "0 = no limit" : "";
    this.#range = make("input", { id: `slider-${knob.field}`, type: "range", ariaLabel: knob.label, disabled: true });
    this.#box = make("input", { id: `value-${knob.field}`, type: "text", autocomplete: "off", spellcheck: false, enterKeyHint: "done", placeholder, disabled: true });
    const label = make("label", { htmlFor: this.#box.id, textContent: knob.label, title: knob.key });
    const unit = make("span", { className: "note", textContent: knob.unit });
    byId("sliders").append(make("div", { className: "slider" }, label, this.#range, this.#box, unit, this.#note));
    byId("tuning-error").append(this.#error);
    this.#listen();
  }

  #listen() {
    this.#range.addEventListener("input", () => {
      this.#editing = true;
      this.#display(this.#stops[this.#range.valueAsNumber]);
    });
    this.#range.addEventListener("change", () => this.#set(String(this.#stops[this.#range.valueAsNumber])));
    // A drag that ends where it began fires no change, and one that does fires it after these.
    for (const end of ["pointerup", "pointercancel"]) this.#range.addEventListener(end, () => setTimeout(() => (this.#editing = false)));
    this.#box.addEventListener("input", () => (this.#editing = true));
    this.#box.addEventListener("keydown", ({ key, isComposing }) => {
      if (key === "Escape") this.#cancel();
      else if (key === "Enter" && this.#editing && !isComposing) this.#set(this.#box.value);
    });
    // Going to another window must not set half a number.
    this.#box.addEventListener("blur", () => this.#editing && document.hasFocus() && this.#set(this.#box.value));
  }

  /** @param {Status} status @param {Map<string, Setting>} settings @param {number} askedAt */
  show(status, settings, askedAt) {
    if (askedAt < this.#sentAt) return;
    const { key, field } = this.#knob;
    const value = Number.isInteger(status[field]) ? status[field] : Number(status[field].toPrecision(6));
    const setting = Number(settings.get(key)?.value);
    const unused = field === "radius" && settings.get("aoi.enabled")?.value === false;
    const overridden = Math.abs(value - setting) > 1e-5 * setting;
    this.#range.disabled = this.#box.disabled = unused;
    write(this.#note, unused ? "aoi.enabled is off" : overridden ? `Set to ${setting || "no limit"}, but moved by the cell or the governor` : "");
    if (!this.#errorLasts || value !== this.#value) write(this.#error, "");
    this.#value = value;
    if (!this.#editing) this.#showValue();
  }

  #showValue() {
    this.#stops = [...new Set([...this.#knob.stops, this.#value])].sort((a, b) => (a || Infinity) - (b || Infinity));
    this.#range.max = String(this.#stops.length - 1);
    this.#range.valueAsNumber = this.#stops.indexOf(this.#value);
    this.#display(this.#value);
  }

  /** Keeps a selection, so that typing still replaces the value. @param {number} value */
  #display(value) {
    const [box, text] = [this.#box, value ? String(value) : ""];
    if (box.value !== text) {
      const selected = box === document.activeElement && box.selectionStart === 0 && box.selectionEnd === box.value.length;
      box.value = text;
      if (selected) box.select();
    }
    this.#range.ariaValueText = text || "no limit";
    this.#range.style.setProperty("--filled", `${(100 * this.#range.valueAsNumber) / (this.#stops.length - 1)}%`);
  }

  #cancel() {
    this.#editing = false;
    write(this.#error, "");
    this.#showValue();
  }

  /** @param {string} text */
  async #set(text) {
    this.#editing = false;
    this.#sentAt = Infinity;
    try {
      await api.set(this.#knob.key, text);
      write(this.#error, "");
    } catch (error) {
      this.#errorLasts = api.isRefusal(error, 400);
      write(this.#error, this.#errorLasts ? messageOf(error) : `${this.#knob.key} may not have been set: ${messageOf(error)}`);
      if (!this.#editing) this.#showValue();
    }
    this.#sentAt = performance.now();
  }
}

export class Tuning {
  #sliders = knobs.map((knob) => new Slider(knob));

  /** @param {Status} status @param {Map<string, Setting>} settings @param {number} askedAt by performance.now */
  show(status, settings, askedAt) {
    for (const slider of this.#sliders) slider.show(status, settings, askedAt);
    const resting = settings.get("governor.enabled")?.value ? "Governor idle" : "Governor off";
    write(byId("governor"), status.governor_level > 0 ? `Governor at level ${status.governor_level}` : resting);
    byId("governor").classList.toggle("warn", status.governor_level > 0);
  }
}
