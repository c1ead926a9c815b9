// A stacked bar chart over time, which can be read by pointer or with the arrow keys.

import { fill, h } from "../shared/dom.js";
import { wallClock } from "../shared/format.js";

/** @typedef {{start: string, parts: number[], reading: string}} Bar */

/**
 * @param {object} chart
 * @param {string} chart.title
 * @param {string} chart.summary shown until a bar is pointed at
 * @param {{name: string, tone: string}[]} chart.series from the bottom up
 * @param {Bar[]} chart.bars
 * @param {(value: number) => string} chart.format
 * @param {(highest: number) => number} [chart.ceiling] the top of the scale
 */
export function barChart({ title, summary, series, bars, format, ceiling = roundAbove }) {
  const top = ceiling(Math.max(...bars.map(({ parts }) => parts.reduce((sum, part) => sum + part, 0))));
  const reading = h("p", { class: "reading", role: "status" }, summary);
  const columns = bars.map(({ parts }, at) => h("div", { onpointerenter: () => point(at) }, parts.map((value, index) => {
    const part = h("i", { class: series[index].tone });
    part.style.height = `${(100 * value) / top}%`;
    return value > 0 && part;
  })));
  let current = -1;

  /** @param {number} at a bar, or -1 for none */
  function point(at) {
    columns[current]?.classList.remove("pointed");
    columns[(current = at)]?.classList.add("pointed");
    const clock = bars[at] && wallClock(bars[at].start);
    fill(reading, clock ? [h("b", {}, `${clock.date.slice(0, -5)}, ${clock.time}`), ` ${bars[at].reading}`] : summary);
  }

  /** @param {KeyboardEvent} event */
  function step(event) {
    const to = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: bars.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    point(Math.max(0, Math.min(to, bars.length - 1)));
  }

  return h("figure", { class: "card chart" },
    h("figcaption", {}, h("h2", {}, title),
      series.length > 1 && h("ul", { class: "key" }, series.map(({ name, tone }) => h("li", { class: tone }, name)))),
    reading,
    h("div", { class: "scale", "aria-hidden": "true" }, [top, top / 2, 0].map((value) => h("span", {}, value ? format(value) : "0"))),
    h("div", {
      class: "bars", tabindex: 0, role: "group", "aria-label": `${title}. The arrow keys read each bar.`, "data-key": title,
      onkeydown: step, onpointerleave: () => point(-1), onblur: () => point(-1),
    }, columns),
    h("div", { class: "axis", "aria-hidden": "true" }, ticks(bars)));
}

/**
 * The least round number that is no less than a value, and whose half is whole.
 * @param {number} value
 */
export function roundAbove(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].map((factor) => Math.round(factor * power)).find((round) => round >= value && round % 2 === 0) ?? value;
}

/**
 * Labels the bars with which the viewer's clock starts a quarter of a day or, over several days, a day.
 * @param {Bar[]} bars
 */
function ticks(bars) {
  const clocks = bars.map(({ start }) => wallClock(start));
  const days = new Set(clocks.map(({ date }) => date)).size > 3;
  const stretch = clocks.map(({ date, time }) => (days ? date : Math.floor(parseInt(time, 10) / 6)));
  return clocks.flatMap(({ date, time }, at) => {
    if (at === 0 || stretch[at] === stretch[at - 1] || at > 0.96 * bars.length) return [];
    const label = h("span", {}, days ? date.slice(0, 3) : time);
    label.style.left = `${(100 * at) / bars.length}%`;
    return label;
  });
}
