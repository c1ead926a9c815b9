// How the states of schedules and runs look.

import { button } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { capitalized, wallClock } from "../shared/format.js";
import { switchSchedule } from "./api.js";
import { attempt } from "./feedback.js";

/** @import {Run, Schedule} from "./types.js" */

const scheduleTones = { active: "good", paused: "warn", disabled: "bad", completed: "quiet" };
const runTones = { pending: "busy", running: "busy", succeeded: "good", failed: "bad", skipped: "warn", cancelled: "quiet" };

export const scheduleStates = Object.keys(scheduleTones);
export const runStates = Object.keys(runTones);
export const stripLength = 12;

/**
 * A schedule's state. When it is disabled, the badge is a button that reactivates it.
 * @param {Schedule} schedule
 * @param {() => void} changed
 */
export function stateBadge({ id, state, disabled_reason: reason }, changed) {
  const style = `badge ${scheduleTones[state]}`;
  if (state !== "disabled") return h("span", { class: style }, capitalized(state));
  return button(["Disabled · ", h("u", {}, "Reactivate")], () => attempt(switchSchedule(id, "resume"), `Reactivated ${id}.`).then(changed),
    { class: style, title: reason, "data-key": `reactivate ${id}` });
}

/** @param {Run} run */
export function runBadge({ state }) {
  return h("span", { class: `badge ${runTones[state]}` }, capitalized(state));
}

/**
 * Recent outcomes, with the newest at the right. Height tells them apart as well as colour.
 * @param {Run[]} runs newest first
 */
export function strip(runs) {
  const tally = runStates.map((state) => [runs.filter((run) => run.state === state).length, state]).filter(([count]) => count);
  const slots = Array.from({ length: stripLength }, (_, at) => runs.at(stripLength - 1 - at));
  return h("span", { class: "strip", role: "img", "aria-label": tally.map((entry) => entry.join(" ")).join(", ") || "No runs yet" },
    slots.map((run) => {
      if (!run) return h("i");
      const { date, time } = wallClock(run.scheduled_time);
      return h("i", { class: runTones[run.state], title: `${capitalized(run.state)}: ${date}, ${time}` });
    }));
}
