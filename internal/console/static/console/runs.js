// Lists of runs, with their filters: every schedule's, or one schedule's.

import { select } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { capitalized } from "../shared/format.js";
import { listRuns } from "./api.js";
import { live } from "./live.js";
import { empty, pageHead, Pager } from "./parts.js";
import { amendQuery } from "./routes.js";
import { runTable, sourceNames } from "./run-table.js";
import { runStates } from "./status.js";

/** @import {Visit} from "./types.js" */

/** @param {Visit} visit */
export function runsPage(visit) {
  const { filters, element } = runList(visit, 25);
  return [pageHead("Runs", filters), element];
}

/**
 * @param {Visit} visit
 * @param {number} pageSize
 */
export function runList({ id, query, signal }, pageSize) {
  const pager = new Pager();
  /** @type {Set<string>} */
  const opened = new Set();
  const chosen = () => ({ state: query.get("state") ?? "", source: query.get("source") ?? "" });
  const list = live(signal,
    async (signal) => ({
      filtered: Object.values(chosen()).some(Boolean),
      ...await listRuns(id, { ...chosen(), cursor: pager.cursor, limit: String(pageSize) }, signal),
    }),
    ({ filtered, runs, next_cursor: next }) => [
      runs.length > 0 ? runTable(runs, { named: !id, opened, changed: refresh })
        : filtered ? empty("No run matches", "Try another outcome or source.")
        : empty("No runs yet", "Each occurrence appears here as a run, or with the reason that it did not run."),
      pager.controls(next, refresh),
    ]);

  function refresh() {
    list.refresh();
  }

  /** @param {"state" | "source"} name @param {string} label @param {[string, string][]} options */
  const filter = (name, label, options) => select([["", `Any ${label}`], ...options], chosen()[name], (value) => {
    amendQuery(query, { [name]: value });
    pager.reset();
    refresh();
  }, { "aria-label": capitalized(label) });

  const filters = h("div", { class: "row" },
    filter("state", "outcome", runStates.map((state) => [state, capitalized(state)])),
    filter("source", "source", Object.entries(sourceNames)));
  return { filters, element: list.element, refresh };
}
