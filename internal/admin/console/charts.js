import { byId, color, make, write } from "./dom.js";
import * as format from "./format.js";

/**
 * @typedef {"players" | "fanOut" | "sent" | "drops"} Figure
 * @typedef {Record<Figure, number | null>} Sample
 * @typedef {{time: number, label: string}} Mark
 * @typedef {{figure: Figure, title: string, color: string, tick: (n: number) => string, unit: string}} Design
 */

const [shortestSpan, longestSpan] = [30, 300]; // seconds
const font = "10px sans-serif";

/** @type {Design[]} */
const designs = [
  { figure: "players", title: "Players", color: "blue", tick: format.count, unit: "" },
  { figure: "fanOut", title: "Fan-out per tick", color: "violet", tick: format.rounded, unit: " ms" },
  { figure: "sent", title: "Sent to players", color: "green", tick: format.bytes, unit: "/s" },
  { figure: "drops", title: "Drops", color: "red", tick: format.short, unit: "/s" },
];

// Charts keep five minutes of samples, in this page alone.
export class Charts {
  /** @type {{time: number, sample: Sample | null}[]} */
  #history = [];
  /** @type {Mark[]} */
  #marks = [];
  #charts = designs.map((design) => this.#create(design));

  /** A sample that is null is a gap. @param {number} time in seconds @param {Sample | null} sample
   *  @param {string[]} changes since the last sample */
  add(time, sample, changes) {
    if (changes.length > 0) this.#marks.push({ time: sample ? (this.#history.at(-1)?.time ?? time) : time, label: changes.join(", ") });
    this.#history = [...this.#history.filter((entry) => entry.time > time - longestSpan && entry.time < time), { time, sample }];
    this.#marks = this.#marks.filter((mark) => mark.time > time - longestSpan);
    const times = this.#history.map((entry) => entry.time);
    for (const { design, plot, box } of this.#charts) {
      plot.setData([times, this.#history.map((entry) => entry.sample?.[design.figure] ?? null)]);
      box.ariaLabel = [design.title, ...this.#marks.map((mark) => `changed: ${mark.label}`)].join("; ");
    }
  }

  /** @param {Design} design */
  #create(design) {
    const reading = make("span", { id: `reading-${design.figure}`, className: "reading", textContent: "–" });
    const box = make("div", { id: `chart-${design.figure}`, className: "plot", role: "img" });
    const title = make("div", { className: "title" }, make("h2", { textContent: design.title }), reading);
    byId("charts").append(make("section", { className: "card chart" }, title, box));
    reading.style.color = color(design.color);

    /** @param {uPlot} plot */
    const showReading = (plot) => {
      const value = plot.data[1][plot.cursor.idx ?? plot.data[1].length - 1];
      write(reading, typeof value === "number" ? design.tick(value) + design.unit : "–");
    };
    const hooks = { draw: [(/** @type {uPlot} */ plot) => drawMarks(plot, this.#marks)], setData: [showReading], setCursor: [showReading] };
    const plot = new uPlot({ ...plotOptions(design), hooks }, [[], []], box);
    new ResizeObserver(() => plot.setSize({ width: box.clientWidth, height: box.clientHeight })).observe(box);
    return { design, plot, box };
  }
}

/** @param {Design} design @returns {uPlot.Options} */
function plotOptions(design) {
  const stroke = color(design.color);
  const axis = { stroke: color("muted"), font, ticks: { show: false }, grid: { stroke: `${color("line")}a0`, width: 1 } };
  return {
    width: 300,
    height: 130,
    padding: [10, 10, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, sync: { key: "charts" } },
    scales: {
      x: { range: (_, first, last) => [Math.min(first, last - shortestSpan), last] },
      y: { range: (_, __, most) => [0, Math.max(most * 1.3, design.figure === "fanOut" ? 0.1 : 4)] },
    },
    axes: [
      { ...axis, size: 24, space: 70, grid: { show: false }, values: (_, times) => times.map(clock) },
      { ...axis, size: 50, space: 20, values: (_, values) => values.map(design.tick) },
    ],
    series: [{}, { stroke, fill: `${stroke}1f`, width: 1.5, points: { show: false } }],
  };
}

/** @param {number} time */
const clock = (time) => new Date(time * 1000).toLocaleTimeString("en-GB");

/** Labels take turns on three lines, so that close ones stay readable. @param {uPlot} plot @param {Mark[]} marks */
function drawMarks(plot, marks) {
  const { ctx, bbox } = plot;
  const pixel = devicePixelRatio;
  ctx.save();
  ctx.strokeStyle = ctx.fillStyle = color("amber");
  ctx.lineWidth = pixel;
  ctx.font = `${10 * pixel}px sans-serif`;
  ctx.textBaseline = "top";
  ctx.setLineDash([3 * pixel, 3 * pixel]);
  marks.forEach((mark, i) => {
    const x = Math.round(plot.valToPos(mark.time, "x", true));
    if (x < bbox.left) return;
    ctx.beginPath();
    ctx.moveTo(x, bbox.top);
    ctx.lineTo(x, bbox.top + bbox.height);
    ctx.stroke();
    const fits = x + ctx.measureText(mark.label).width + 4 * pixel < bbox.left + bbox.width;
    ctx.textAlign = fits ? "left" : "right";
    const age = marks.length - 1 - i;
    if (age < 3) ctx.fillText(mark.label, x + (fits ? 4 : -4) * pixel, bbox.top + (12 * age - 2) * pixel);
  });
  ctx.restore();
}
