import { ahead } from "./bytes.js";

/** A moment on the cell's clock: `fraction`, from 0 to below 1, of the way from the end of `tick` to the end of the next. */
export interface Time {
  readonly tick: number;
  readonly fraction: number;
}

export const endOf = (tick: number): Time => ({ tick, fraction: 0 });

/** Returns the time so many ticks later, or for a negative number earlier. Ticks wrap at 2³². */
export function addTicks(time: Time, ticks: number): Time {
  const sum = time.fraction + ticks;
  const whole = Math.floor(sum);
  return { tick: (time.tick + whole) >>> 0, fraction: Math.min(sum - whole, 1 - Number.EPSILON / 2) };
}

/** Returns how many ticks one time is after another. */
export const ticksAfter = (time: Time, other: Time): number => ahead(time.tick, other.tick) + time.fraction - other.fraction;

export const clamp = (value: number, least: number, most: number): number => Math.min(Math.max(value, least), most);
