/** @import {Snapshot} from "./api.js" */

const [minScale, maxScale] = [1e-7, 1e4];
const fitMargin = 0.9;

// A Camera maps the ground plane, where y points up, to CSS pixels.
export class Camera {
  x = 0;
  y = 0;
  scale = 1; // pixels a unit
  width = 1;
  height = 1;

  /** @param {number} x */
  screenX(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  /** @param {number} y */
  screenY(y) {
    return (this.y - y) * this.scale + this.height / 2;
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    this.x -= dx / this.scale;
    this.y += dy / this.scale;
  }

  /** Keeps the point under (px, py) where it is. @param {number} factor */
  zoom(factor, px = this.width / 2, py = this.height / 2) {
    const [dx, dy] = [px - this.width / 2, py - this.height / 2];
    this.pan(-dx, -dy);
    this.scale = Math.min(maxScale, Math.max(minScale, this.scale * factor));
    this.pan(dx, dy);
  }

  /** Shows every object. With onlyIfLost, it keeps still while they are all in sight. @param {Snapshot} snapshot */
  fit({ xs, ys }, onlyIfLost = false) {
    if (xs.length === 0) return;
    const [left, right] = extent(xs);
    const [bottom, top] = extent(ys);
    const inSight = this.screenX(left) >= 0 && this.screenX(right) <= this.width && this.screenY(top) >= 0 && this.screenY(bottom) <= this.height;
    if (onlyIfLost && inSight) return;
    [this.x, this.y] = [(left + right) / 2, (bottom + top) / 2];
    this.scale = Math.min(this.width / (right - left || 100), this.height / (top - bottom || 100));
    this.zoom(fitMargin);
  }

  /** Returns the least of 1, 2 or 5 times a power of ten that spans so many pixels. @param {number} pixels */
  roundLength(pixels) {
    const least = pixels / this.scale;
    const power = 10 ** Math.floor(Math.log10(least));
    return power * ([1, 2, 5].find((step) => step * power >= least) ?? 10);
  }
}

/** @param {Float32Array} values */
function extent(values) {
  let [least, most] = [Infinity, -Infinity];
  for (const value of values) {
    least = Math.min(least, value);
    most = Math.max(most, value);
  }
  return [least, most];
}
