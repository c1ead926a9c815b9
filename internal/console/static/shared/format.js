// Times, lengths of time and names, as people read them.

/** @import {Backend} from "./types.js" */

/** @type {Record<Backend, string>} */
export const backendNames = {
  builtin: "Built-in",
  aws: "AWS EventBridge",
  gcp: "Cloud Scheduler",
  kubernetes: "Kubernetes",
  device: "Device",
};

export const viewerZone = new Intl.DateTimeFormat().resolvedOptions().timeZone;

/**
 * The wall clock at an instant, such as "Mon 4 Jan 2027" and "09:00". Seconds appear when they are not zero.
 * @param {string | number} instant
 * @param {string} [timeZone] by default, the viewer's
 * @returns {{date: string, time: string}}
 */
export function wallClock(instant, timeZone) {
  const parts = new Intl.DateTimeFormat("en-US", {
    timeZone, hourCycle: "h23", weekday: "short", day: "numeric", month: "short", year: "numeric",
    hour: "2-digit", minute: "2-digit", second: "2-digit",
  }).formatToParts(new Date(instant));
  const { weekday, day, month, year, hour, minute, second } = Object.fromEntries(parts.map(({ type, value }) => [type, value]));
  return { date: `${weekday} ${day} ${month} ${year}`, time: `${hour}:${minute}${second === "00" ? "" : `:${second}`}` };
}

/**
 * The wall clock as the server wrote it, by the server's zone rules, which may be newer than the browser's.
 * @param {string} instant RFC 3339
 */
export function writtenClock(instant) {
  const offset = instant.match(/[+-]\d\d:\d\d$/)?.[0] ?? "";
  return { ...wallClock(`${instant.slice(0, 19)}Z`, "UTC"), offset: `UTC${offset}` };
}

/**
 * Gives all of some clocks seconds if any has them, so that a column of them lines up.
 * @template {{time: string}} Clock
 * @param {Clock[]} clocks
 * @returns {Clock[]}
 */
export function aligned(clocks) {
  const width = Math.max(...clocks.map(({ time }) => time.length));
  return clocks.map((clock) => ({ ...clock, time: clock.time.padEnd(width, ":00") }));
}

/**
 * A length of time in its two largest units.
 * @param {number} ms
 */
export function duration(ms) {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 9950) return `${Number((ms / 1000).toFixed(1))} s`;
  const seconds = Math.round(ms / 1000);
  /** @type {[number, string][]} */
  const units = [[Math.floor(seconds / 86400), "d"], [Math.floor(seconds / 3600) % 24, "h"], [Math.floor(seconds / 60) % 60, "min"], [seconds % 60, "s"]];
  const first = units.findIndex(([amount]) => amount > 0);
  return units.slice(first, first + 2).filter(([amount]) => amount > 0).map((unit) => unit.join(" ")).join(" ");
}

/**
 * How far an instant is from now, such as "in 5 min" or "2 h 10 min ago".
 * @param {string} instant
 */
export function relative(instant) {
  const ms = Date.parse(instant) - Date.now();
  const distance = Math.abs(ms);
  const grain = distance < 60e3 ? 1e3 : distance < 7 * 86400e3 ? 60e3 : 86400e3;
  const rounded = Math.round(distance / grain) * grain;
  if (rounded === 0) return "now";
  return ms > 0 ? `in ${duration(rounded)}` : `${duration(rounded)} ago`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
