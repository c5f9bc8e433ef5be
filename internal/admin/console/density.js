const tilePixels = 14;
const blurPasses = 3;
const hotOverMean = 4; // an even spread stays cool
const ramp = [[30, 60, 150, 0], [45, 80, 200, 70], [125, 70, 215, 125], [225, 70, 150, 165], [255, 130, 80, 195]];

// Density paints a heat map as a small image, which the browser smooths as it enlarges it.
export class Density {
  #image = new OffscreenCanvas(1, 1);

  /** @param {CanvasRenderingContext2D} target @param {Float32Array} xs @param {Float32Array} ys screen positions
   *  @param {{width: number, height: number}} size */
  paint(target, xs, ys, size) {
    const [columns, rows] = [size.width, size.height].map((pixels) => Math.ceil(pixels / tilePixels) + 2);
    const heat = tally(xs, ys, columns, rows);
    for (let pass = 0; pass < blurPasses; pass++) {
      blur(heat, columns, 1, rows, columns);
      blur(heat, rows, columns, columns, 1);
    }
    [this.#image.width, this.#image.height] = [columns, rows];
    this.#image.getContext("2d")?.putImageData(colorize(heat, columns, rows), 0, 0);
    target.drawImage(this.#image, -tilePixels / 2, -tilePixels / 2, columns * tilePixels, rows * tilePixels);
  }
}

/** Shares each object among four tiles, so that heat glides with it.
 *  @param {Float32Array} xs @param {Float32Array} ys @param {number} columns @param {number} rows */
function tally(xs, ys, columns, rows) {
  const heat = new Float32Array(columns * rows);
  for (let i = 0; i < xs.length; i++) {
    const x = xs[i] / tilePixels;
    const y = ys[i] / tilePixels;
    if (!(x >= 0 && y >= 0 && x < columns - 1 && y < rows - 1)) continue;
    const at = Math.floor(y) * columns + Math.floor(x);
    const right = x % 1;
    const down = y % 1;
    heat[at] += (1 - right) * (1 - down);
    heat[at + 1] += right * (1 - down);
    heat[at + columns] += (1 - right) * down;
    heat[at + columns + 1] += right * down;
  }
  return heat;
}

/** @param {Float32Array} heat @param {number} length @param {number} step @param {number} lines @param {number} lineStep */
function blur(heat, length, step, lines, lineStep) {
  for (let line = 0; line < lines; line++) {
    let before = heat[line * lineStep];
    for (let i = 0, at = line * lineStep; i < length; i++, at += step) {
      const here = heat[at];
      heat[at] = (before + here + (i + 1 < length ? heat[at + step] : here)) / 3;
      before = here;
    }
  }
}

/** @param {Float32Array} heat @param {number} columns @param {number} rows */
function colorize(heat, columns, rows) {
  let [sum, warm, most] = [0, 0, 0];
  for (const value of heat) {
    sum += value;
    warm += value > 0 ? 1 : 0;
    most = Math.max(most, value);
  }
  const hottest = Math.max(most, (hotOverMean * sum) / (warm || 1), 0.25);
  const image = new ImageData(columns, rows);
  heat.forEach((value, i) => {
    const place = (value / hottest) ** 0.75 * (ramp.length - 1);
    const low = Math.min(Math.floor(place), ramp.length - 2);
    for (let c = 0; c < 4; c++) image.data[4 * i + c] = ramp[low][c] + (ramp[low + 1][c] - ramp[low][c]) * (place - low);
  });
  return image;
}
