// The mode for the common schedules: every N minutes, hourly, daily, weekly and monthly.

import { button, input, rove, select, toggles } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { evenStep, numbers, weekdays } from "./calendar.js";
import { picksOf, whyNoPicks, writeExpression } from "./picks.js";

/** @import {Kind, Mode, Subject} from "./modes.js" */
/** @import {Children} from "../shared/dom.js" */
/** @import {Timing} from "../shared/types.js" */

/**
 * @typedef {object} Preset
 * @property {"minutes" | "hourly" | "daily" | "weekly" | "monthly"} name
 * @property {number} every minutes
 * @property {number} minute
 * @property {number} hour
 * @property {number[]} weekdays
 * @property {number} day
 */

/** @type {Preset} */
const usual = { name: "daily", every: 15, minute: 0, hour: 9, weekdays: [1], day: 1 };

/** @type {[Preset["name"], string][]} */
const names = [["minutes", "Every N minutes"], ["hourly", "Hourly"], ["daily", "Daily"], ["weekly", "Weekly"], ["monthly", "Monthly"]];

const minutesInDay = 1440;

/** @type {Mode} */
export const presetsMode = {
  name: "presets",
  label: "Presets",
  needsReport: true,
  fresh: () => write(usual),
  obstacle(kind, subject) {
    if (read(kind, subject)) return "";
    if (kind === "interval") return "They take an interval in whole minutes, from 1 to 1,440.";
    return whyNoPicks(kind, subject.report) || "It is more particular than any of them.";
  },

  open(subject) {
    const preset = read(subject.timing.interval ? "interval" : "expression", subject) ?? { ...usual };
    const settings = h("div", { class: "stack" });
    const written = h("small", { class: "written" });
    const choices = names.map(([name, label]) => button(label, () => {
      if (name === preset.name) return;
      set({ name });
      show();
    }, { "data-preset": name }));

    /** @param {Partial<Preset>} patch */
    function set(patch) {
      const when = write(Object.assign(preset, patch), subject.timing.anchor);
      caption(when);
      subject.change(when);
    }

    /** @param {Timing} when */
    function caption({ expression, interval }) {
      fill(written, expression ? ["As cron: ", h("code", {}, expression)] : interval && ["As an interval of elapsed time: ", h("code", {}, interval)]);
    }

    function show() {
      choices.forEach((choice, at) => (choice.ariaPressed = String(names[at][0] === preset.name)));
      fill(settings, controls(preset, set));
    }

    show();
    caption(subject.timing);
    const group = h("div", { class: "row choices", role: "group", "aria-label": "Preset" }, choices);
    rove(group, choices);
    return { element: h("div", { class: "stack" }, group, settings, written) };
  },
};

/**
 * @param {Preset} preset
 * @param {(patch: Partial<Preset>) => void} set
 * @returns {Children}
 */
function controls(preset, set) {
  /** @param {...Children} words */
  const sentence = (...words) => h("div", { class: "row sentence" }, ...words.map((word) => (typeof word === "string" ? h("span", {}, word) : word)));
  /** @param {"minute" | "hour" | "day"} part @param {number} first @param {number} last @param {string} label */
  const choice = (part, first, last, label) => select(
    numbers(first, last).map(([, text]) => [text, part === "day" ? text : text.padStart(2, "0")]),
    String(preset[part]), (text) => set({ [part]: Number(text) }), { "aria-label": label });
  const time = () => [choice("hour", 0, 23, "Hour"), h("span", {}, ":"), choice("minute", 0, 59, "Minute")];

  switch (preset.name) {
    case "minutes": {
      const hint = h("small", { role: "status" });
      const box = input(preset.every, (text) => {
        set({ every: Number(text) });
        hint.textContent = inRange(preset.every) ? "" : "Type a whole number from 1 to 1,440. Interval takes any other length.";
      }, { type: "number", min: 1, max: minutesInDay, "aria-label": "Minutes between runs", "data-field": "interval" });
      return sentence("Every", box, "minutes", hint);
    }
    case "hourly":
      return sentence("Every hour, at minute", choice("minute", 0, 59, "Minute"));
    case "daily":
      return sentence("Every day at", time());
    case "monthly":
      return sentence("On day", choice("day", 1, 31, "Day of the month"), "at", time());
    case "weekly": {
      // With no day, cron would mean every day, so the last one stays.
      const days = toggles("Days of the week", weekdays, preset.weekdays, (chosen) => (chosen.length ? set({ weekdays: chosen }) : days.press(preset.weekdays)));
      days.element.classList.add("week");
      return [days.element, sentence("At", time())];
    }
  }
}

/** @param {number} minutes */
function inRange(minutes) {
  return Number.isInteger(minutes) && minutes >= 1 && minutes <= minutesInDay;
}

/**
 * @param {Preset} preset
 * @param {string} [anchor] kept by an interval
 * @returns {Timing}
 */
function write({ name, every, minute, hour, weekdays, day }, anchor) {
  const at = { minute: [minute], hour: [hour] };
  switch (name) {
    case "minutes":
      if (!inRange(every)) return { interval: "", anchor };
      // A cron step starts again each hour, so it is even only if it divides the hour.
      if (anchor || 60 % every !== 0) return { interval: `${every}m`, anchor };
      return { expression: `${{ 1: "*", 60: "0" }[every] ?? `*/${every}`} * * * *` };
    case "hourly":
      return { expression: writeExpression({ minute: [minute] }) };
    case "daily":
      return { expression: writeExpression(at) };
    case "weekly":
      return { expression: writeExpression({ ...at, weekday: weekdays }) };
    case "monthly":
      return { expression: writeExpression({ ...at, day: [day] }) };
  }
}

/**
 * The preset that means exactly what the timing does, if there is one.
 * @param {Kind} kind
 * @param {Subject} subject
 * @returns {Preset | undefined}
 */
function read(kind, { timing, report }) {
  if (kind === "interval") {
    const [, count, unit] = timing.interval?.match(/^(\d+)([mh])$/) ?? [];
    const every = Number(count) * (unit === "h" ? 60 : 1);
    return inRange(every) ? { ...usual, name: "minutes", every } : undefined;
  }
  if (!report?.fields || whyNoPicks(kind, report)) return undefined;
  const { second, minute, hour, day, month, weekday } = picksOf(report.fields);
  if (second.join() !== "0" || month.length > 0) return undefined;
  const everyDay = day.length + weekday.length === 0;
  if (everyDay && hour.length === 0) {
    if (minute.length === 1) return { ...usual, name: "hourly", minute: minute[0] };
    const every = minute.length === 0 ? 1 : evenStep(minute, 60);
    return every ? { ...usual, name: "minutes", every } : undefined;
  }
  if (minute.length !== 1 || hour.length !== 1) return undefined;
  const at = { ...usual, minute: minute[0], hour: hour[0] };
  if (everyDay) return { ...at, name: "daily" };
  if (day.length === 0) return { ...at, name: "weekly", weekdays: weekday };
  return day.length === 1 && weekday.length === 0 ? { ...at, name: "monthly", day: day[0] } : undefined;
}
