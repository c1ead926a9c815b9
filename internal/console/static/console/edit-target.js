// The form's fields for a schedule's target.

import { button, field, input, select } from "../shared/controls.js";
import { h } from "../shared/dom.js";

/** @import {Target} from "./types.js" */

/**
 * The controls write straight into the target. A stored header's value is never
 * sent to the browser; it stays null, which keeps it, until another is typed.
 * @param {Target} target
 * @returns {{elements: HTMLElement[], fault: () => string}}
 */
export function targetFields(target) {
  /** @type {Set<{name: string, value: string | null}>} */
  const headers = new Set();
  const rows = h("div", { class: "headers" });
  const named = () => [...headers].filter(({ name }) => name);
  const store = () => (target.headers = Object.fromEntries(named().map(({ name, value }) => [name, value])));

  /** @param {string} name @param {boolean} stored */
  function addRow(name, stored) {
    const header = { name, value: stored ? null : "" };
    headers.add(header);
    const nameBox = input(name, (text) => {
      header.name = text.trim();
      store();
    }, { readonly: stored, placeholder: "Name", "aria-label": "Header name" });
    const valueBox = input("", (text) => {
      header.value = stored && text === "" ? null : text;
      store();
    }, { placeholder: stored ? "Stored. Type to replace" : "Value", "aria-label": stored ? `Value of ${name}` : "Header value" });
    const row = h("div", {}, nameBox, valueBox, button("Remove", () => {
      headers.delete(header);
      store();
      row.remove();
      add.focus();
    }, { class: "plain small", "aria-label": `Remove header ${name}` }));
    rows.append(row);
    return nameBox;
  }

  function fault() {
    const names = named().map(({ name }) => name.toLowerCase());
    const repeated = names.find((name, at) => names.indexOf(name) !== at);
    if (repeated) return `The header ${repeated} is given twice. Remove one.`;
    return [...headers].some(({ name, value }) => value && !name) ? "A header has a value but no name." : "";
  }

  const add = button("Add a header", () => addRow("", false).focus(), { class: "small" });
  for (const name of Object.keys(target.headers ?? {})) addRow(name, true);
  return {
    fault,
    elements: [
      field("URL", input(target.url, (url) => (target.url = url.trim()), { type: "url", placeholder: "https://hub.example.com/hooks/cron", "data-field": "target.url" })),
      field("Body format", select([["standard", "Standard"], ["flow-like", "Flow-Like"]], target.format ?? "standard", (format) => (target.format = format))),
      rows,
      h("div", { class: "row" }, add, h("small", {}, "Header values are never shown again.")),
    ],
  };
}
