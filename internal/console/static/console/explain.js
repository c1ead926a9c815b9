// Answers "why did it not run at...?".

import { fill, h } from "../shared/dom.js";
import { capitalized, viewerZone } from "../shared/format.js";
import { explain } from "./api.js";
import { messageOf } from "./feedback.js";
import { card } from "./parts.js";
import { runBadge } from "./status.js";

/** @import {Visit} from "./types.js" */

/** @param {Visit} visit */
export function explainCard({ id, signal }) {
  const now = new Date();
  const thisHour = new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate(), now.getHours())).toISOString().slice(0, 16);
  const box = h("input", { type: "datetime-local", step: 1, required: true, value: thisHour, "aria-label": `Date and time in ${viewerZone}` });
  const answer = h("div", { id: "explanation", role: "status" }, h("small", {}, `Any time, past or future, in ${viewerZone}.`));
  let latest = new AbortController();

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    latest.abort();
    const asking = AbortSignal.any([signal, (latest = new AbortController()).signal]);
    try {
      const { explanation, run } = await explain(id, new Date(box.value).toISOString(), asking);
      fill(answer, h("div", { class: "notice quiet" }, h("p", {}, capitalized(explanation)), run && runBadge(run)));
    } catch (error) {
      if (!asking.aborted) fill(answer, h("div", { class: "notice bad" }, h("p", {}, messageOf(error))));
    }
  }

  return card("Why did it not run at…?", null, h("form", { class: "row explain", onsubmit: submit }, box, h("button", {}, "Explain")), answer);
}
