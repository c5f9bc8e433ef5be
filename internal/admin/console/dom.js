// Text reaches the page only through textContent. The content policy makes the browser refuse any other way.

/** @template {HTMLElement} T @param {string} id @param {new () => T} type @returns {T} */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page lacks #${id}`);
  return element;
}

/** @param {string} id */
export const byId = (id) => find(id, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Partial<HTMLElementTagNameMap[K]>} [properties] @param {Node[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Leaves equal text alone, so that a selection in it lasts. @param {Element} element @param {string} text */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Reuses rows, so that a refresh loses no click or focus. A cell that is null is left to the caller.
 *  @param {HTMLTableSectionElement} body @param {(string | null)[][]} rows */
export function fillTable(body, rows) {
  while (body.rows.length > rows.length) body.deleteRow(-1);
  rows.forEach((texts, i) => {
    const row = body.rows[i] ?? body.insertRow();
    texts.forEach((text, j) => {
      const cell = row.cells[j] ?? row.insertCell();
      if (text !== null) write(cell, text);
    });
  });
}

/** @param {HTMLElement} list @param {string[][]} pairs of a term and its value */
export function fillList(list, pairs) {
  if (list.children.length !== 2 * pairs.length) list.replaceChildren(...pairs.flatMap(() => [make("dt"), make("dd")]));
  pairs.flat().forEach((text, i) => write(list.children[i], text));
}

/** Fills an element with a link, or with plain text if there is no address.
 *  @param {HTMLElement} parent @param {string} text @param {string} address */
export function link(parent, text, address) {
  const anchor = parent.querySelector("a") ?? parent.appendChild(make("a"));
  write(anchor, text);
  if (address) anchor.href = address;
  else anchor.removeAttribute("href");
}

/** Returns a colour of the style sheet. @param {string} name */
export const color = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
