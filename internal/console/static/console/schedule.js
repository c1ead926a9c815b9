// A schedule's page: what it is, where it is registered, and what became of its runs.

import { fill, h } from "../shared/dom.js";
import { aligned, backendNames, capitalized, counted, writtenClock } from "../shared/format.js";
import { scheduleActions } from "./actions.js";
import { ApiError, getSchedule } from "./api.js";
import { assignmentAlerts, assignmentCard, isOnDevice } from "./assignment.js";
import { explainCard } from "./explain.js";
import { indented } from "./json.js";
import { live } from "./live.js";
import { card, empty, facts, fromNow, pageHead } from "./parts.js";
import { runList } from "./runs.js";
import { stateBadge } from "./status.js";

/** @import {Registration, Schedule, Visit} from "./types.js" */

/** @param {Visit} visit */
export function schedulePage(visit) {
  const runs = runList(visit, 12);
  const cards = h("div", { class: "stack" });
  const explanation = explainCard(visit);
  const head = live(visit.signal,
    (signal) => getSchedule(visit.id, signal).catch((error) => {
      if (error instanceof ApiError && error.status === 404) return null;
      throw error;
    }),
    (found) => {
      explanation.hidden = !found;
      if (!found) {
        fill(cards);
        return [pageHead(visit.id), empty("There is no such schedule", "It may have been deleted. Any runs that it had stay below until their retention ends.")];
      }
      const { schedule, payload } = found;
      fill(cards, nextCard(schedule), definitionCard(schedule, payload),
        !isOnDevice(schedule) && registrationCard(schedule.registration), assignmentCard(schedule, refresh));
      return [pageHead(schedule.id, scheduleActions(schedule, payload, refresh)), summary(schedule, refresh), ...alerts(schedule), ...assignmentAlerts(schedule, refresh)];
    });

  function refresh() {
    head.refresh();
    runs.refresh();
  }

  return [
    head.element,
    h("div", { class: "columns" },
      h("section", { class: "stack" }, h("header", { class: "section-head" }, h("h2", {}, "Runs"), runs.filters), runs.element),
      h("div", { class: "stack" }, explanation, cards)),
  ];
}

/**
 * @param {Schedule} schedule
 * @param {() => void} changed
 */
function summary(schedule, changed) {
  const { description, expression, interval, group } = schedule;
  return h("div", { class: "row summary" },
    stateBadge(schedule, changed),
    h("span", {}, description),
    expression || interval ? h("code", { class: "tag" }, expression ?? interval) : null,
    group ? h("a", { class: "tag", href: `#/schedules?${new URLSearchParams({ group })}`, "data-key": "group" }, `Group ${group}`) : null);
}

/** @param {Schedule} schedule */
function alerts({ state, disabled_reason: reason, consecutive_failures: failures, registration }) {
  /** @param {string} tone @param {string} title @param {string} text */
  const notice = (tone, title, text) => h("div", { class: `notice ${tone}` }, h("p", {}, h("strong", {}, `${title} `), capitalized(text)));
  return [
    state === "disabled" && notice("bad", "Disabled", reason ?? "It runs again once it is reactivated."),
    state === "active" && failures > 0 && notice("warn", "Failing", failures === 1 ? "The last run failed." : `The last ${counted(failures, "run")} failed.`),
    registration.error ? notice("bad", "Not registered", registration.error) : null,
  ];
}

/** @param {Schedule} schedule */
function nextCard({ next, timezone, state }) {
  return card("Next runs", h("small", {}, timezone), next.length === 0
    ? h("p", { class: "muted" }, state === "completed" ? "No occurrence is left." : `None while it is ${state}.`)
    : h("ol", { class: "upcoming" }, aligned(next.map(writtenClock)).map(({ date, time }, at) =>
      h("li", {}, h("span", {}, `${date}, `, h("b", {}, time)), h("small", {}, fromNow(next[at]))))));
}

/**
 * @param {Schedule} schedule
 * @param {string} payload
 */
function definitionCard(schedule, payload) {
  const { target, retry, active_window: window } = schedule;
  return card("Definition", h("small", {}, `Revision ${schedule.revision}, `, fromNow(schedule.updated_at)),
    facts([
      ["Target", h("code", {}, target.url)],
      ["Headers", Object.keys(target.headers ?? {}).join(", ")],
      ["Format", target.format !== "standard" && target.format],
      ["First run", schedule.anchor],
      ["Window", window && `${window.days?.join(", ") ?? "every day"}, ${window.from ?? "00:00"} to ${window.to ?? "24:00"}`],
      ["Starts", schedule.start_at],
      ["Ends", schedule.end_at],
      ["Overlap", schedule.overlap],
      ["Catch-up", [schedule.catch_up, schedule.grace && `grace ${schedule.grace}`].filter(Boolean).join(", ")],
      ["Completion", schedule.completion === "callback" ? `callback, within ${schedule.run_timeout ?? "1h"}` : schedule.completion],
      ["Retry", retry && [retry.attempts && counted(retry.attempts, "attempt"), retry.min_backoff && `from ${retry.min_backoff}`, retry.max_backoff && `up to ${retry.max_backoff}`].filter(Boolean).join(", ")],
      ["Spread", schedule.spread],
    ]),
    payload && payload !== "{}" ? h("pre", { class: "payload", role: "region", tabindex: 0, "aria-label": "Payload", "data-key": "payload" }, indented(payload)) : null);
}

/** @param {Registration} registration */
function registrationCard({ backend, state, timers, provider_fired_at: provider, backstop_fired_at: backstop }) {
  const tone = { registered: "good", pending: "busy", error: "bad" }[state];
  const remote = backend !== "builtin";
  return card("Backend", h("span", { class: `badge ${tone}` }, capitalized(state)),
    facts([
      ["Runs on", backendNames[backend]],
      ["Last fired", provider ? fromNow(provider) : remote && "Not yet"],
      ["Backstop fired", backstop ? fromNow(backstop) : remote && "Never"],
    ]),
    timers.map((timer) => h("div", { class: "timer" }, facts([
      ["Timer", [h("code", {}, timer.expression), h("small", {}, ` ${timer.timezone}`)]],
      ["Resource", h("code", {}, timer.resource ?? timer.name)],
      ["Last ticked", timer.fired_at ? fromNow(timer.fired_at) : "Not yet"],
    ]))));
}
