// Draws what the server made of a timing.

import { button } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { aligned, backendNames, capitalized, relative, viewerZone, wallClock, writtenClock } from "../shared/format.js";

/** @import {Backend, Diagnostic, Plan, Report} from "../shared/types.js" */

/**
 * @param {Diagnostic} diagnostic
 * @param {(field: string, value: string) => void} apply
 */
export function diagnosticNotice({ severity, message, field, suggestion }, apply) {
  return h("div", { class: `notice ${severity === "error" ? "bad" : "warn"}` },
    h("p", {}, h("strong", {}, severity === "error" ? "Error " : "Warning "), capitalized(message)),
    field && suggestion ? button(["Use ", h("code", {}, suggestion)], () => apply(field, suggestion), { class: "small suggestion" }) : null);
}

/**
 * The next runs in the schedule's zone and, where its clock reads otherwise, in the viewer's.
 * @param {string[]} next
 * @param {string} zone
 */
export function nextRuns(next, zone) {
  const written = aligned(next.map(writtenClock));
  const viewed = aligned(next.map((instant) => wallClock(instant)));
  const runs = next.map((instant, at) => ({ instant, there: written[at], here: viewed[at] }));
  const differs = runs.some(({ there, here }) => there.date !== here.date || there.time !== here.time);
  const offsetChanges = runs.some(({ there }) => there.offset !== runs[0].there.offset);
  return h("table", { class: "next" },
    h("thead", {}, h("tr", {},
      h("th", { scope: "col" }, "Next runs in ", h("b", {}, zone)),
      h("th", { scope: "col" }, differs ? ["Yours, ", h("b", {}, viewerZone)] : "From now"))),
    h("tbody", {}, runs.map(({ instant, there, here }) => h("tr", {},
      h("td", {}, h("time", { datetime: instant }, h("span", { class: "date" }, there.date), " ", h("b", {}, there.time)), offsetChanges && h("small", {}, ` ${there.offset}`)),
      h("td", { class: "muted", title: relative(instant) }, differs ? `${here.date.slice(0, -5)}, ${here.time}` : relative(instant))))));
}

/**
 * @param {Report} report
 * @param {string | null} chosen
 */
export function backendVerdicts(report, chosen) {
  const backends = /** @type {Backend[]} */ (Object.keys(backendNames));
  return h("ul", { class: "backends", "aria-label": "Backends" }, backends.map((backend) => {
    const plan = report.backends[backend];
    return plan && h("li", { "data-backend": backend, "aria-current": String(backend === chosen) },
      h("div", { class: "row" }, h("b", {}, backendNames[backend]), fidelity(plan)),
      plan.timers.map(({ expression, timezone }) => h("p", {}, h("code", {}, expression), h("small", {}, ` ${timezone}`))),
      plan.diagnostics.map(({ message }) => h("p", {}, h("small", {}, capitalized(message)))));
  }));
}

/** @param {Plan} plan */
function fidelity(plan) {
  if (!plan.supported) return h("span", { class: "badge bad" }, "Refused");
  if (plan.fidelity !== "gated") return h("span", { class: "badge good" }, "Exact");
  return h("span", { class: "badge busy", title: "Its timers also tick at other times, and cronbridge drops those ticks. The runs are the same." }, "Gated");
}
