/** @import {GameObject} from "./api.js" */
import * as api from "./api.js";
import { byId, make, write } from "./dom.js";

const mostHexDigits = 256;

// ObjectCard shows the state of the object that is chosen, as the fields of its layout.
export class ObjectCard {
  #chosen = 0; // an object's id, or 0

  constructor() {
    byId("object-close").addEventListener("click", () => this.choose(0));
  }

  /** @param {number} id */
  choose(id) {
    this.#chosen = id;
    byId("object").hidden = true;
  }

  async follow() {
    const id = this.#chosen;
    if (id === 0) return;
    const object = await api.object(id).catch((error) => {
      if (error instanceof api.Refusal && error.status === 404) return null;
      throw error;
    });
    if (id !== this.#chosen) return;
    if (object) showCard(object);
    else this.choose(0);
  }
}

/** @param {GameObject} object */
function showCard({ id, type, owner, layout, state_bytes, fields, rest }) {
  const rows = rest ? [...fields, { name: "(bytes)", value: rest }] : fields;
  const list = byId("object-fields");
  if (list.children.length !== 2 * rows.length) list.replaceChildren(...rows.flatMap(() => [make("dt"), make("dd")]));
  rows.forEach(({ name, value }, i) => {
    write(list.children[2 * i], name);
    write(list.children[2 * i + 1], value.length > mostHexDigits ? `${value.slice(0, mostHexDigits)}…` : value);
  });
  const misfit = fields.length === 0 ? ", too few for its layout" : "";
  write(byId("object-name"), `Object ${id}`);
  write(byId("object-note"), `Type ${type}, ${owner ? `of player ${owner}, ` : ""}${state_bytes} bytes${layout ? misfit : ", with no layout"}`);
  byId("object").hidden = false;
}
