const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, notation: "compact" });

/** @param {number} n */
export const count = (n) => whole.format(n);

/** @param {number} n */
export const rounded = (n) => threeDigits.format(n);

/** @param {number} n */
export const short = (n) => compact.format(n);

/** @param {number} share */
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** @param {number} n */
export function bytes(n) {
  const units = ["B", "kB", "MB", "GB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(n, 1)) / 3));
  return `${rounded(n / 1000 ** power)} ${units[power]}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  const [d, h, m, s] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  if (d > 0) return `${d}d ${h}h`;
  return h > 0 ? `${h}h ${m}m` : `${m}m ${s}s`;
}

/** @param {{ready: boolean, draining: boolean}} relay */
export function state(relay) {
  if (relay.draining) return "Draining";
  return relay.ready ? "Ready" : "No cell";
}

/** Join data need not be text: a dot stands for what is not. @param {{id: number, name?: string}} player */
export function name({ id, name = "" }) {
  const text = name.split(/[\p{Cc}\uFFFD]+/u).filter((part) => part.trim()).join("·");
  return text || `Player ${id}`;
}
