// One attempt in words, for the tooltip and for the panel under the chart.

import { el, statePill } from "./dom.js";
import { durationText, numberText } from "./format.js";

/** @import { Bar, Layout, View } from "./view.js" */

/** @param {Layout} layout @param {Bar} bar */
export function describeBar(layout, bar) {
  const row = layout.rows[bar.row];
  const [waited, shuffled, sorted] = bar.stages ?? [];
  const staged = bar.stages && !bar.state;
  const facts = [
    ["Where", `${row.server.name || "never placed"}, ${row.name}`],
    ["Time", bar.unstarted ? "never started" : `${durationText(bar.to - bar.from)}, from ${durationText(bar.from)}`],
    ["Waiting for maps", waited > bar.from && durationText(waited - bar.from)],
    ["Shuffle", staged && durationText(shuffled - waited)],
    ["Sort", staged && durationText(sorted - shuffled)],
    ["Reduce", staged && durationText(bar.to - sorted)],
    ["Records in", bar.in !== undefined && numberText(bar.in)],
    ["Records out", bar.out !== undefined && numberText(bar.out)],
    ["Input", bar.input],
    ["Output", bar.part],
    ["Reason", bar.failure && layout.view.failures?.[bar.failure - 1].summary],
  ];
  const tags = [bar.stages ? "" : bar.kind, bar.speculative && "speculative", bar.local && "input on this host", bar.lost && "output lost after it succeeded", bar.step && "critical path"];
  return el("div", { class: "attempt" },
    el("p", { class: "heading" }, el("b", { class: "mono" }, bar.id), statePill(bar.state ?? "SUCCEEDED"),
      tags.map((tag) => tag && el("span", { class: "pill" }, tag))),
    el("dl", {}, facts.map(([name, value]) => value && el("div", {}, el("dt", {}, String(name)), el("dd", {}, String(value))))));
}

/** The rest of a failure: its details and the script's stderr. @param {View} view @param {Bar} bar */
export function describeFailure(view, bar) {
  const { detail, stderr } = view.failures?.[(bar.failure ?? 0) - 1] ?? {};
  return [detail && textBlock(detail), stderr && el("h4", {}, "End of stderr"), stderr && textBlock(stderr)];
}

/** It takes the focus, so that the keyboard can scroll it. @param {string} text */
export function textBlock(text) {
  return el("pre", { tabindex: "0" }, text);
}
