/** @import {Setting, Status} from "./api.js" */
import * as api from "./api.js";
import { byId, make, messageOf, write } from "./dom.js";

/**
 * @typedef {object} Knob
 * @property {string} key
 * @property {"radius" | "sendrate" | "max_visible" | "budget"} field of the status
 * @property {string} label
 * @property {string} unit
 * @property {number} least
 * @property {number} most the slider's ends, which move out for a value beyond them
 * @property {boolean} canBeOff a whole number, where 0 is no limit and lies at the slider's right end
 */

/** @type {Knob[]} */
export const knobs = [
  { key: "aoi.radius", field: "radius", label: "Radius", unit: "units", least: 5, most: 500, canBeOff: false },
  { key: "sync.sendrate", field: "sendrate", label: "Sendrate", unit: "Hz", least: 1, most: 120, canBeOff: false },
  { key: "aoi.max_visible", field: "max_visible", label: "Max visible", unit: "", least: 5, most: 2000, canBeOff: true },
  { key: "sync.budget", field: "budget", label: "Budget", unit: "B/s", least: 1000, most: 1e6, canBeOff: true },
];

const steps = 100;
const settleMs = 1500; // a poll that was under way at a change still has the old value

// A Slider shows the value in force, on a logarithmic scale, and sets it when it is let go.
class Slider {
  #knob;
  /** @type {HTMLInputElement} */
  #range;
  /** @type {HTMLInputElement} */
  #number;
  #note = make("span", { className: "note warn" });
  #heldUntil = 0;

  /** @param {Knob} knob */
  constructor(knob) {
    this.#knob = { ...knob };
    this.#range = make("input", { id: `slider-${knob.field}`, type: "range", max: String(steps), ariaLabel: knob.label });
    this.#number = make("input", { id: `value-${knob.field}`, type: "number", min: "0", step: "any", placeholder: knob.canBeOff ? "no limit" : "" });
    const label = make("label", { htmlFor: this.#number.id, textContent: knob.label, title: knob.key });
    const unit = make("span", { className: "note", textContent: knob.unit });
    byId("sliders").append(make("div", { className: "slider" }, label, this.#note, this.#number, unit, this.#range));

    this.#range.addEventListener("input", () => this.#display(this.#valueAt(this.#range.valueAsNumber)));
    this.#range.addEventListener("change", () => this.#send());
    this.#number.addEventListener("change", () => this.#send());
  }

  /** @param {Status} status @param {Map<string, Setting>} settings */
  show(status, settings) {
    const { key, field } = this.#knob;
    const value = Number(status[field].toPrecision(this.#knob.canBeOff ? 15 : 6));
    const setting = Number(settings.get(key)?.value);
    const unused = field === "radius" && settings.get("aoi.enabled")?.value === false;
    this.#range.disabled = this.#number.disabled = unused;
    if (performance.now() < this.#heldUntil || this.#range.matches(":active") || this.#number.matches(":focus")) return;
    const overridden = Math.abs(value - setting) > 1e-5 * setting;
    write(this.#note, unused ? "aoi.enabled is off" : overridden ? `set to ${setting || "no limit"}` : "");
    this.#note.title = overridden ? "The cell or the governor has changed the value in force." : "";
    this.#range.valueAsNumber = this.#stepOf(value);
    this.#display(value);
  }

  /** @param {number} value */
  #display(value) {
    this.#number.value = value ? String(value) : "";
    this.#range.ariaValueText = this.#number.value || "no limit";
    this.#range.style.setProperty("--filled", `${(100 * this.#range.valueAsNumber) / steps}%`);
  }

  async #send() {
    this.#number.blur();
    const error = byId("tuning-error");
    try {
      if (this.#number.validity.badInput) throw new Error(`${this.#knob.key}: that is not a number`);
      this.#heldUntil = performance.now() + settleMs;
      await api.set(this.#knob.key, Number(this.#number.value));
      error.hidden = true;
    } catch (refusal) {
      this.#heldUntil = 0;
      write(error, messageOf(refusal));
      error.hidden = false;
    }
  }

  get #lastStep() {
    return this.#knob.canBeOff ? steps - 1 : steps;
  }

  /** @param {number} step */
  #valueAt(step) {
    const { least, most, canBeOff } = this.#knob;
    if (step > this.#lastStep) return 0;
    const value = Number((least * (most / least) ** (step / this.#lastStep)).toPrecision(2));
    return canBeOff ? Math.round(value) : value;
  }

  /** @param {number} value */
  #stepOf(value) {
    const knob = this.#knob;
    if (value === 0) return knob.canBeOff ? steps : 0;
    if (this.#valueAt(this.#range.valueAsNumber) === value) return this.#range.valueAsNumber;
    knob.least = Math.min(knob.least, value);
    knob.most = Math.max(knob.most, value);
    return Math.round((this.#lastStep * Math.log(value / knob.least)) / Math.log(knob.most / knob.least));
  }
}

export class Tuning {
  #sliders = knobs.map((knob) => new Slider(knob));

  /** @param {Status} status @param {Map<string, Setting>} settings */
  show(status, settings) {
    for (const slider of this.#sliders) slider.show(status, settings);
    const resting = settings.get("governor.enabled")?.value ? "Governor idle" : "Governor off";
    write(byId("governor"), status.governor_level > 0 ? `Governor at level ${status.governor_level}` : resting);
    byId("governor").classList.toggle("warn", status.governor_level > 0);
  }
}
