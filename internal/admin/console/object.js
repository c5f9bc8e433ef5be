/** @import {GameObject} from "./api.js" */
import * as api from "./api.js";
import { byId, fillList, find, write } from "./dom.js";

const mostHexDigits = 256;

// ObjectCard shows the state of the object that is chosen, as the fields of its layout.
export class ObjectCard {
  chosen = 0; // an object's id, or 0

  #boxes = ["object-id", "why-id"].map((id) => find(id, HTMLInputElement));

  constructor() {
    byId("object-close").addEventListener("click", () => this.choose(0));
    for (const box of this.#boxes) {
      box.addEventListener("input", () => box.setCustomValidity(""));
      box.form?.addEventListener("submit", (event) => {
        event.preventDefault();
        const text = box.value.trim();
        if (/^\d*$/.test(text) && Number(text) < 2 ** 32) return this.choose(Number(text));
        box.setCustomValidity("An object's id is a whole number, up to 4294967295.");
        box.reportValidity();
      });
    }
  }

  /** @param {number} id */
  choose(id) {
    this.chosen = id;
    if (id === 0) byId("object").hidden = true;
    for (const box of this.#boxes) {
      box.value = id ? String(id) : "";
      box.setCustomValidity("");
    }
  }

  async follow() {
    const id = this.chosen;
    if (id === 0) return;
    const object = await api.object(id);
    if (id !== this.chosen) return;
    write(byId("object-name"), `Object ${id}`);
    write(byId("object-note"), object ? describe(object) : "There is no such object now.");
    fillList(byId("object-fields"), object ? fieldsOf(object) : []);
    byId("object").hidden = false;
  }
}

/** @param {GameObject} object */
function describe({ type, owner, layout, state_bytes, fields }) {
  const misfit = fields.length === 0 ? ", too few for its layout" : "";
  return `Type ${type}, ${owner ? `of player ${owner}, ` : ""}${state_bytes} bytes${layout ? misfit : ", with no layout"}`;
}

/** @param {GameObject} object */
function fieldsOf({ fields, rest }) {
  const all = rest ? [...fields, { name: "(bytes)", value: rest }] : fields;
  return all.map(({ name, value }) => [name, value.length > mostHexDigits ? `${value.slice(0, mostHexDigits)}…` : value]);
}
