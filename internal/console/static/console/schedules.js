// The list of schedules.

import { input, select } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { backendNames, capitalized } from "../shared/format.js";
import { listSchedules } from "./api.js";
import { isOnDevice } from "./assignment.js";
import { live } from "./live.js";
import { empty, fromNow, moment, pageHead, Pager, table } from "./parts.js";
import { amendQuery, scheduleLink } from "./routes.js";
import { scheduleStates, stateBadge, strip, stripLength } from "./status.js";

/** @import {Schedule, Visit} from "./types.js" */

const pageSize = 25;
const typingPause = 150;

/** @param {Visit} visit */
export function schedulesPage({ query, signal }) {
  const pager = new Pager();
  const filters = () => Object.fromEntries(["search", "state", "group"].map((name) => [name, query.get(name) ?? ""]));
  const list = live(signal,
    async (signal) => ({
      filtered: Object.values(filters()).some(Boolean),
      ...await listSchedules({ ...filters(), cursor: pager.cursor, limit: String(pageSize), recent_runs: String(stripLength) }, signal),
    }),
    ({ filtered, schedules, next_cursor: next }) => [
      schedules.length > 0 ? scheduleTable(schedules, refresh) : nothing(filtered),
      pager.controls(next, refresh),
    ]);

  function refresh() {
    list.refresh();
  }

  let typing = 0;
  /** @param {string} name */
  const filterBy = (name) => (/** @type {string} */ value) => {
    amendQuery(query, { [name]: value.trim() });
    pager.reset();
    clearTimeout(typing);
    typing = setTimeout(refresh, typingPause);
  };

  const { search, state, group } = filters();
  return [
    pageHead("Schedules", newScheduleLink()),
    h("div", { class: "row filters", role: "search" },
      input(search, filterBy("search"), { id: "search", type: "search", placeholder: "Search by id", "aria-label": "Search by id", "aria-keyshortcuts": "/" }),
      select([["", "Any state"], ...scheduleStates.map((name) => /** @type {[string, string]} */ ([name, capitalized(name)]))], state, filterBy("state"), { "aria-label": "State" }),
      input(group, filterBy("group"), { placeholder: "Group", "aria-label": "Group" })),
    list.element,
  ];
}

export function newScheduleLink() {
  return h("a", { class: "button primary", href: "#/new" }, "New schedule");
}

/** @param {boolean} filtered */
function nothing(filtered) {
  return filtered
    ? empty("No schedule matches", "The search looks for part of an id. A group needs its whole name.", h("a", { class: "button", href: "#/schedules" }, "Clear the filters"))
    : empty("No schedules yet", "A schedule says when to call which URL. Make one here, or send one with PUT /v1/schedules/{id}.", newScheduleLink());
}

/**
 * @param {Schedule[]} schedules
 * @param {() => void} changed
 */
function scheduleTable(schedules, changed) {
  return table("schedules", ["Schedule", "State", "Backend", "Next run", "Recent runs"], schedules.map((schedule) => {
    const { id, group, description, timezone, next: [next] } = schedule;
    return h("tr", {},
      h("td", {},
        h("a", { href: scheduleLink(id), "data-key": `open ${id}` }, id),
        group ? h("a", { class: "tag", href: `#/schedules?${new URLSearchParams({ group })}`, title: "Group", "data-key": `group ${id}` }, group) : null,
        h("small", {}, description, timezone ? ` · ${timezone}` : null)),
      h("td", {}, stateBadge(schedule, changed)),
      h("td", {}, place(schedule)),
      h("td", {}, next ? [fromNow(next), h("small", {}, moment(next))] : h("span", { class: "muted" }, "None")),
      h("td", {}, strip(schedule.recent_runs ?? [])));
  }));
}

/**
 * Where a schedule runs, and what is amiss there.
 * @param {Schedule} schedule
 */
function place(schedule) {
  const { device, state, registration } = schedule;
  if (device && isOnDevice(schedule)) {
    return [device.device, device.update_waiting ? h("small", { class: "fault" }, "Update waiting") : h("small", {}, "Device")];
  }
  return [
    backendNames[registration.backend],
    registration.state === "error" ? h("small", { class: "fault", title: registration.error }, "Not registered")
      : registration.state === "pending" && state === "active" && h("small", {}, "Registering…"),
  ];
}
