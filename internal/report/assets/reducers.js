// Records for each reducer, as columns.

import { el, palette, penFor, tooltip, whenRestyled } from "./dom.js";
import { countText, numberText } from "./format.js";

/** @import { Reducer } from "./view.js" */

/** @param {Reducer[]} reducers @param {(attempts: string[]) => void} reveal */
export function reducerChart(reducers, reveal) {
  const sizes = reducers.map((reducer) => reducer.records).sort((a, b) => a - b);
  const median = sizes[(sizes.length - 1) >> 1];
  const largest = reducers.reduce((a, b) => (b.records > a.records ? b : a));
  const canvas = el("canvas", { role: "img", "aria-label": `Records for each of ${countText(reducers.length, "reducer")}` });
  const pitch = () => Math.min(140, canvas.clientWidth / reducers.length);
  const floor = 150;
  /** @param {number} records */
  const heightOf = (records) => Math.max(1, (records / Math.max(1, largest.records)) * (floor - 4));

  whenRestyled(canvas, () => {
    const [pen, colours, step] = [penFor(canvas, floor + 20), palette(), pitch()];
    const gap = step > 4 ? Math.max(1, step / 6) : 0;
    pen.textAlign = "center";
    for (const [i, { records, number }] of reducers.entries()) {
      pen.fillStyle = colours.reduce;
      pen.fillRect(Math.floor(i * step), floor - heightOf(records), Math.ceil(step - gap), heightOf(records));
      pen.fillStyle = colours.muted;
      if (i % Math.ceil(44 / step) === 0) pen.fillText(String(number), Math.max(4, i * step + (step - gap) / 2), floor + 11);
    }
    pen.fillStyle = colours.ink;
    for (let x = 0; x < step * reducers.length - gap; x += 7) pen.fillRect(x, Math.round(floor - heightOf(median)), 3, 1);
  });

  /** Where reducers share a pixel, it is the largest that shows. @param {MouseEvent} event */
  const pointedAt = ({ offsetX }) => {
    const first = Math.floor(offsetX / pitch());
    return reducers.slice(first, first + Math.ceil(1 / pitch())).sort((a, b) => b.records - a.records).at(0);
  };
  canvas.addEventListener("pointermove", (event) => {
    const one = pointedAt(event);
    tooltip(event, one && `Reducer ${one.number}: ${countText(one.records, "record")}${one.keys === undefined ? "" : `, ${countText(one.keys, "key")}`}`);
  });
  canvas.addEventListener("pointerleave", (event) => tooltip(event));
  canvas.addEventListener("click", (event) => {
    const one = pointedAt(event);
    if (one) reveal([one.attempt]);
  });
  return [
    el("p", {}, "Most: ", el("button", { class: "link", onclick: () => reveal([largest.attempt]) }, `reducer ${largest.number}`),
      `, with ${numberText(largest.records)}`, median > 0 && ` (${(largest.records / median).toFixed(1)} × the median)`,
      el("span", { class: "muted" }, `. Median, dashed: ${numberText(median)}. Fewest: ${numberText(sizes[0])}.`)),
    canvas,
  ];
}
