// The overview: the load to come, and how runs have been going.

import { button } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { counted, duration, wallClock } from "../shared/format.js";
import { getOverview } from "./api.js";
import { barChart, roundAbove } from "./chart.js";
import { live } from "./live.js";
import { empty, pageHead } from "./parts.js";
import { amendQuery } from "./routes.js";
import { newScheduleLink } from "./schedules.js";

/** @import {Forecast, Overview, Period, Visit} from "./types.js" */

const ranges = new Map([["24h", "24 hours"], ["7d", "7 days"]]);

/** @param {number} count */
const compact = (count) => count.toLocaleString("en-US", { notation: count < 100_000 ? "standard" : "compact", maximumFractionDigits: 1 });

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {Visit} visit */
export function overviewPage({ query, signal }) {
  const view = live(signal,
    async (signal) => {
      const range = query.get("range") === "7d" ? "7d" : "24h";
      return { range, ...await getOverview(range, signal) };
    },
    ({ range, forecast, history }) => {
      if (forecast && sum(Object.values(forecast.schedules)) === 0 && history.every((period) => finished(period) + period.skipped === 0)) {
        return empty("Welcome to cronbridge", "Once there are schedules, this page draws the next 24 hours of load, and lateness and failures over time.", newScheduleLink());
      }
      return [
        figures({ forecast, history }, ranges.get(range) ?? ""),
        forecast ? loadChart(forecast) : h("div", { class: "card" }, h("p", { class: "loading" }, "Counting the next 24 hours…")),
        h("header", { class: "section-head" }, h("h2", {}, `The last ${ranges.get(range)}`),
          h("div", { class: "segments", role: "group", "aria-label": "Range" }, [...ranges].map(([name, label]) =>
            button(label, () => choose(name), { "aria-pressed": String(name === range), "data-key": name })))),
        h("div", { class: "halves" }, outcomeChart(history), latenessChart(history)),
      ];
    });

  /** @param {string} range */
  function choose(range) {
    amendQuery(query, { range });
    view.refresh();
  }

  return [pageHead("Overview"), view.element];
}

/** @param {Period} period */
function finished({ succeeded, failed }) {
  return succeeded + failed;
}

/** @param {Period[]} history */
function meanLateness(history) {
  return sum(history.map((period) => period.mean_late_ms * finished(period))) / sum(history.map(finished));
}

/**
 * @param {Overview} overview
 * @param {string} span
 */
function figures({ forecast, history }, span) {
  const { active = 0, paused = 0, disabled = 0 } = forecast?.schedules ?? {};
  const [ended, failed] = [sum(history.map(finished)), sum(history.map((period) => period.failed))];
  /** @param {string} name @param {string} value @param {...(string | HTMLElement)} note */
  const figure = (name, value, ...note) => h("div", { class: "card" }, h("dt", {}, name), h("dd", {}, h("b", {}, value), h("small", {}, note)));
  /** @param {number} count @param {string} word @param {string} href @param {boolean} [bad] */
  const link = (count, word, href, bad) => h("a", { href, class: bad && count > 0 && "fault", "data-key": word }, `${compact(count)} ${word}`);
  return h("dl", { class: "figures" },
    figure("Active schedules", forecast ? compact(active) : "–",
      link(paused, "paused", "#/schedules?state=paused"), " · ", link(disabled, "disabled", "#/schedules?state=disabled", true)),
    figure("Runs to come", forecast ? compact(sum(forecast.load.map(({ runs }) => runs))) : "–", "in the next 24 hours"),
    // Rounded down, so that a failure never shows as 100%.
    figure("Succeeded", ended ? `${Math.floor((1000 * (ended - failed)) / ended) / 10}%` : "–", link(failed, "failed", "#/runs?state=failed", true), ` in ${span}`),
    figure("Mean lateness", ended ? duration(meanLateness(history)) : "–", `over ${counted(ended, "run")}`));
}

/** @param {Forecast} forecast */
function loadChart({ load }) {
  const busiest = load.reduce((most, slot) => (slot.runs > most.runs ? slot : most));
  return barChart({
    title: "The next 24 hours",
    summary: busiest.runs ? `The busiest quarter of an hour starts at ${wallClock(busiest.start).time}, with ${counted(busiest.runs, "run")}.` : "Nothing is due.",
    series: [{ name: "Runs", tone: "accent" }],
    bars: load.map(({ start, runs }) => ({ start, parts: [runs], reading: `${counted(runs, "run")} in 15 minutes` })),
    format: compact,
  });
}

/** @param {Period[]} history */
function outcomeChart(history) {
  /** @param {Period[]} periods */
  const reading = (periods) => /** @type {const} */ (["succeeded", "failed", "skipped"])
    .map((outcome) => `${compact(sum(periods.map((period) => period[outcome])))} ${outcome}`).join(", ");
  return barChart({
    title: "Outcomes",
    summary: reading(history),
    series: [{ name: "Failed", tone: "bad" }, { name: "Skipped", tone: "warn" }, { name: "Succeeded", tone: "good" }],
    bars: history.map((period) => ({ start: period.start, parts: [period.failed, period.skipped, period.succeeded], reading: reading([period]) })),
    format: compact,
  });
}

/** @param {Period[]} history */
function latenessChart(history) {
  /** @param {Period[]} periods */
  const reading = (periods) => (sum(periods.map(finished)) === 0 ? "No runs"
    : `${duration(meanLateness(periods))} on average, ${duration(Math.max(...periods.map((period) => period.max_late_ms)))} at worst`);
  return barChart({
    title: "Lateness",
    summary: reading(history),
    series: [{ name: "Mean", tone: "accent" }, { name: "Worst", tone: "accent pale" }],
    bars: history.map((period) => ({ start: period.start, parts: [period.mean_late_ms, period.max_late_ms - period.mean_late_ms], reading: reading([period]) })),
    format: duration,
    ceiling(ms) {
      const unit = [3600e3, 60e3].find((length) => ms > length) ?? 1;
      return roundAbove(ms / unit) * unit;
    },
  });
}
