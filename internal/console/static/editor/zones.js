// A searchable list of time zones. Any text may be typed: the server says whether it is a zone.

import { input } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { viewerZone } from "../shared/format.js";

/** @type {Record<string, string>} Some browsers list these places under their former names. */
const renamed = {
  "America/Godthab": "America/Nuuk",
  "Asia/Calcutta": "Asia/Kolkata",
  "Asia/Katmandu": "Asia/Kathmandu",
  "Asia/Rangoon": "Asia/Yangon",
  "Asia/Saigon": "Asia/Ho_Chi_Minh",
  "Europe/Kiev": "Europe/Kyiv",
};

const mostShown = 50;

/**
 * @param {string | undefined} zone
 * @param {(zone: string) => void} changed
 * @returns {{element: HTMLElement, box: HTMLInputElement}}
 */
export function zonePicker(zone, changed) {
  const list = h("ul", { id: "zones", role: "listbox", "aria-label": "Time zones", tabindex: -1, hidden: true, onmousedown: (event) => event.preventDefault() });
  /** @type {string[]} */
  let matches = [];
  let active = -1;

  const box = input(zone, (text) => {
    open(text);
    changed(text);
  }, {
    id: "zone", role: "combobox", "aria-controls": "zones", "aria-expanded": "false", "aria-autocomplete": "list", "data-field": "timezone",
    onclick: () => list.hidden && open(""),
    onfocus: () => box.select(),
    onblur: close,
    onkeydown(event) {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step && list.hidden) open("");
      else if (step) activate((Math.max(active, -step) + step + matches.length) % matches.length);
      else if (event.key === "Enter" && !list.hidden && matches[active]) choose(matches[active]);
      else if (event.key === "Escape" && !list.hidden) close();
      else return;
      event.preventDefault();
    },
  });

  /** @param {string} query */
  function open(query) {
    matches = search(query).slice(0, mostShown);
    fill(list, matches.map((name, at) => h("li", { id: `zone-${at}`, role: "option", onclick: () => choose(name) },
      h("span", {}, name), h("small", {}, `${name === viewerZone ? "yours · " : ""}${offsetOf(name)}`))));
    list.hidden = matches.length === 0;
    box.ariaExpanded = String(!list.hidden);
    activate(query.trim() ? 0 : -1);
  }

  function close() {
    list.hidden = true;
    box.ariaExpanded = "false";
    box.removeAttribute("aria-activedescendant");
  }

  /** @param {number} at */
  function activate(at) {
    active = at;
    [...list.children].forEach((option, index) => (option.ariaSelected = String(index === at)));
    box.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
    list.children[at]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} name */
  function choose(name) {
    box.value = name;
    close();
    changed(name);
  }

  return { box, element: h("div", { class: "field zone" }, h("span", {}, h("label", { for: "zone" }, "Time zone")), box, list) };
}

/**
 * The zones whose names hold every word of the query. First come those with a part that starts as it does, and the viewer's.
 * @param {string} query
 */
function search(query) {
  const words = query.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().split(/[\s_/]+/);
  const names = new Set([viewerZone, "UTC", ...Intl.supportedValuesOf("timeZone")]);
  /** @param {string} name */
  const starts = (name) => Number(`_${name.toLowerCase().replaceAll("/", "_")}`.includes(`_${words.filter(Boolean).join("_")}`));
  return [...names]
    .filter((name) => words.every((word) => `${name} ${renamed[name] ?? ""}`.toLowerCase().includes(word)))
    .map((name) => renamed[name] ?? name)
    .sort((a, b) => starts(b) - starts(a));
}

/** @param {string} timeZone */
function offsetOf(timeZone) {
  const parts = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" }).formatToParts();
  return parts.find(({ type }) => type === "timeZoneName")?.value.replace("GMT", "UTC") ?? "";
}
