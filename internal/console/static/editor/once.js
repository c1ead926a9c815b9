// The mode for a single run.

import { button, field, input } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";

/** @import {Mode} from "./modes.js" */

/** @type {Mode} */
export const onceMode = {
  name: "once",
  label: "Once",
  fresh: () => ({ scheduled_for: { date: tomorrow(), time: "09:00" } }),
  obstacle: (kind) => (kind === "once" ? "" : "It runs more than once."),

  open({ timing, change }) {
    const element = h("div", { class: "stack" });

    /** @param {{date?: string, time?: string}} local */
    function showLocal({ date, time }) {
      // A date or time box drops a value that is not in its own format, so such a value gets a text box.
      const dateType = /^(\d{4}-\d\d-\d\d)?$/.test(date ?? "") ? "date" : "text";
      const timeType = /^(\d\d:\d\d(:\d\d)?)?$/.test(time ?? "") ? "time" : "text";
      fill(element, h("div", { class: "fields" },
        field("Date", input(date, (text) => change({ scheduled_for: { date: (date = text), time } }), { type: dateType, "data-field": "scheduled_for.date" })),
        field("Time", input(time, (text) => change({ scheduled_for: { date, time: (time = text) } }),
          { type: timeType, step: time?.length === 8 && 1, "data-field": "scheduled_for.time" }))));
    }

    if (timing.run_at) {
      fill(element,
        field("At the instant", input(timing.run_at, (text) => change({ run_at: text }), { "data-field": "run_at" })),
        h("div", {}, button("Pick a new date and time instead", () => {
          const fresh = onceMode.fresh();
          showLocal(fresh.scheduled_for ?? {});
          change(fresh);
        }, { class: "small" })));
    } else {
      showLocal(timing.scheduled_for ?? {});
    }
    return { element };
  },
};

function tomorrow() {
  const now = new Date();
  return new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() + 1)).toISOString().slice(0, 10);
}
