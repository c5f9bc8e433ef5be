/** Returns the page's element with an id, which must be of a type. */
export function element<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page lacks #${id}`);
  return found;
}

/** Sets an element's text, and leaves the page alone if that is no change. */
export function setText(id: string, text: string): void {
  const target = element(id, HTMLElement);
  if (target.textContent !== text) target.textContent = text;
}

export function setBar(id: string, share: number): void {
  element(id, HTMLElement).style.transform = `scaleX(${share.toFixed(2)})`;
}
