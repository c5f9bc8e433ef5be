// The player's name and the chat. What others wrote reaches the page only as text nodes.

import { element } from "./dom.js";

const maxLines = 7;
const names = ["Otter", "Heron", "Lynx", "Wren", "Gecko", "Marten", "Ibis", "Koi", "Tapir", "Vole", "Puffin", "Newt"];

export class Chat {
  #name = `${names[Math.floor(Math.random() * names.length)] ?? ""} ${(10 + Math.random() * 89).toFixed(0)}`;

  /** Send says whether the input was taken. */
  constructor(send: (input: "Name" | "Chat", text: string) => boolean) {
    const name = element("name", HTMLInputElement);
    const text = element("text", HTMLInputElement);
    name.value = this.#name;
    name.addEventListener("change", () => {
      name.value = this.#name = name.value.trim() || this.#name;
      send("Name", this.#name); // or else at the next join
    });
    element("say", HTMLFormElement).addEventListener("submit", (e) => {
      e.preventDefault();
      if (text.value.trim() && !send("Chat", text.value)) {
        this.notice("Not sent: you are not connected.");
        return;
      }
      text.value = "";
      text.blur();
    });
    addEventListener("keydown", (e) => {
      if (e.isComposing) return;
      if (e.key === "Enter" && e.target === document.body) {
        e.preventDefault();
        text.focus();
      } else if (e.target instanceof HTMLElement && (e.key === "Escape" || (e.key === "Enter" && e.target === name))) {
        e.target.blur();
      }
    });
  }

  get name(): string {
    return this.#name;
  }

  line(name: string, text: string): void {
    const [who, what] = [document.createElement("bdi"), document.createElement("bdi")];
    who.className = "name";
    who.textContent = name;
    what.textContent = text;
    this.#add("", who, " ", what);
  }

  notice(text: string): void {
    this.#add("notice", text);
  }

  #add(className: string, ...parts: (Node | string)[]): void {
    const lines = element("lines", HTMLOListElement);
    const line = document.createElement("li");
    line.className = className;
    line.append(...parts);
    lines.append(line);
    if (lines.childElementCount > maxLines) lines.firstElementChild?.remove();
  }
}
