// What narrows a recurring schedule: its active window, its start and end, and its rules for clock changes.

import { field, input, select, toggles } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { weekdays } from "./calendar.js";

/** @import {Kind} from "./modes.js" */
/** @import {Timing} from "../shared/types.js" */

/**
 * @param {Timing} timing
 * @param {Kind} kind
 * @param {(patch: Timing) => void} amend
 * @returns {HTMLElement[]}
 */
export function limits(timing, kind, amend) {
  if (kind === "once") return [];
  const sections = [activeWindow(timing, amend), bounds(timing, amend)];
  return kind === "expression" ? [...sections, clockChanges(timing, amend)] : sections;
}

/**
 * @param {string} title
 * @param {boolean} open
 * @param {...HTMLElement} content
 */
function section(title, open, ...content) {
  return h("details", { open }, h("summary", {}, title), h("div", { class: "stack" }, content));
}

/** @param {Timing} timing @param {(patch: Timing) => void} amend */
function activeWindow(timing, amend) {
  let window = { ...timing.active_window };
  /** @param {Timing["active_window"]} patch */
  const set = (patch) => amend({ active_window: (window = { ...window, ...patch }) });
  const named = (window.days ?? []).map((day) => day.trim().slice(0, 3).toLowerCase());
  const pressed = weekdays.filter(([, name]) => named.includes(name.toLowerCase())).map(([day]) => day);
  const days = toggles("Active days", weekdays, pressed, (chosen) =>
    set({ days: weekdays.filter(([day]) => chosen.includes(day)).map(([, name]) => name.toLowerCase()) }));
  days.element.classList.add("week");
  return section("Active window", Boolean(timing.active_window),
    days.element,
    h("div", { class: "fields pair" },
      field("From", input(window.from, (from) => set({ from }), { placeholder: "00:00", "data-field": "active_window.from" })),
      field("Until", input(window.to, (to) => set({ to }), { placeholder: "24:00", "data-field": "active_window.to" }))),
    h("small", {}, "Runs outside the window are dropped, not put off. With no day chosen, every day counts."));
}

/** @param {Timing} timing @param {(patch: Timing) => void} amend */
function bounds(timing, amend) {
  return section("Start and end", Boolean(timing.start_at || timing.end_at),
    h("div", { class: "fields" },
      field("Not before", input(timing.start_at, (text) => amend({ start_at: text }), { "data-field": "start_at" }), "Such as 2027-01-01T00:00:00Z"),
      field("Only before", input(timing.end_at, (text) => amend({ end_at: text }), { "data-field": "end_at" }), "Such as 2028-01-01T00:00:00+01:00")));
}

/** @param {Timing} timing @param {(patch: Timing) => void} amend */
function clockChanges(timing, amend) {
  let dst = { ...timing.dst };
  /** @param {Timing["dst"]} patch */
  const set = (patch) => amend({ dst: (dst = { ...dst, ...patch }) });
  return section("Daylight saving", dst.gap === "skip" || dst.repeat === "twice",
    h("div", { class: "fields" },
      field("A time that the clocks skip",
        select([["shift", "Runs right after the gap"], ["skip", "Does not run"]], dst.gap || "shift", (gap) => set({ gap }), { "data-field": "dst.gap" })),
      field("A time that occurs twice",
        select([["once", "Runs the first time"], ["twice", "Runs both times"]], dst.repeat || "once", (repeat) => set({ repeat }), { "data-field": "dst.repeat" }))));
}
