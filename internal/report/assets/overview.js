// The strip above the lanes: how many attempts were at work, over the whole job. A tail or a gap shows here first.

import { numberText } from "./format.js";
import { stageNames, ticks } from "./paint.js";
import { hasFailed } from "./view.js";

/** @import { Scene } from "./paint.js" */
/** @import { Layout } from "./view.js" */

export const overviewHeight = 88;

/** The layers, from the bottom up. */
const layers = ["map", "other", "reduce", "sort", "shuffle", "failed", "killed", "wait"];

/** The mean number of attempts in each layer, for each of so many columns. @param {Layout} layout @param {number} span @param {number} columns */
export function occupancy(layout, span, columns) {
  const changes = Object.fromEntries(layers.map((layer) => [layer, new Float64Array(columns + 2)]));
  /** @param {string} layer @param {number} time @param {number} change */
  const note = (layer, time, change) => {
    const at = (time / span) * columns;
    const column = Math.floor(at);
    changes[layer][column] += change * (1 - (at - column));
    changes[layer][column + 1] += change * (at - column);
  };
  for (const bar of layout.bars) {
    let from = bar.from;
    for (const [stage, end] of (bar.stages ?? []).entries()) {
      note(stageNames[stage], from, 1);
      note(stageNames[stage], (from = end), -1);
    }
    const layer = hasFailed(bar) ? "failed" : bar.state === "KILLED" ? "killed" : bar.stages ? "reduce" : bar.kind ? "other" : "map";
    note(layer, from, 1);
    note(layer, bar.to, -1);
  }
  let below = new Float64Array(columns);
  const tops = layers.map((layer) => {
    let level = 0;
    return (below = below.map((base, column) => base + (level += changes[layer][column])));
  });
  return { layout, span, columns, tops, peak: Math.max(1, Math.ceil(Math.max(...below) - 1e-6)) };
}

/** Paints the strip, the stretch that is in view, and the axis. @param {CanvasRenderingContext2D} pen @param {Scene} scene @param {ReturnType<typeof occupancy>} load */
export function paintOverview(pen, scene, { span, tops, peak }) {
  const { colours, left, right, from, to } = scene;
  const [top, floor] = [6, overviewHeight - 26];
  for (const [i, levels] of [...tops.entries()].reverse()) {
    pen.beginPath();
    pen.moveTo(left, floor);
    for (const [column, level] of levels.entries()) {
      pen.lineTo(left + column, floor - (level / peak) * (floor - top));
      pen.lineTo(left + column + 1, floor - (level / peak) * (floor - top));
    }
    pen.lineTo(right, floor);
    pen.fillStyle = colours[layers[i]];
    pen.fill();
  }
  pen.fillStyle = colours.line;
  pen.fillRect(left, floor, right - left, 1);
  if (to - from < span) {
    const [a, b] = [from, to].map((time) => left + (time / span) * (right - left));
    pen.fillStyle = colours.card;
    pen.globalAlpha = 0.7;
    pen.fillRect(left, 0, a - left, floor);
    pen.fillRect(b, 0, right - b, floor);
    pen.globalAlpha = 1;
    pen.strokeStyle = colours.ink;
    pen.strokeRect(Math.round(a) + 0.5, top - 2.5, Math.max(2, Math.round(b - a)), floor - top + 3);
  }
  pen.fillStyle = colours.ink;
  pen.fillText("Running", 8, top + 18);
  pen.fillStyle = colours.muted;
  pen.fillText(`up to ${numberText(peak)}`, 8, top + 33);
  for (const { time, label } of ticks(scene)) {
    const x = left + ((time - from) / (to - from)) * (right - left);
    pen.textAlign = x > right - 24 ? "right" : "center";
    pen.fillText(label, x, overviewHeight - 9);
  }
}
