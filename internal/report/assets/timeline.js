// The section that holds the charts: their controls, their legend and the chosen attempt.

import { describeBar, describeFailure, textBlock } from "./attempt.js";
import { Axis, Chart } from "./chart.js";
import { el, fill } from "./dom.js";
import { countText, durationText } from "./format.js";
import { Layout, hasFailed } from "./view.js";

/** @import { Bar, View } from "./view.js" */

/** @type {[string, string, (bar: Bar) => unknown][]} each entry's class, its words, and the bars that call for it */
const legendEntries = [
  ["map", "Map", (bar) => !bar.kind],
  ["wait", "Waiting for maps", (bar) => bar.stages && bar.stages[0] > bar.from],
  ["shuffle", "Shuffle", (bar) => bar.stages],
  ["sort", "Sort", (bar) => bar.stages],
  ["reduce", "Reduce", (bar) => bar.stages],
  ["other", "Setup, cleanup", (bar) => bar.kind && !bar.stages],
  ["failed", "Failed", (bar) => hasFailed(bar)],
  ["killed", "Killed", (bar) => bar.state === "KILLED"],
  ["speculative", "Speculative", (bar) => bar.speculative],
  ["unfinished", "Not finished", (bar) => bar.state && bar.state !== "KILLED" && !hasFailed(bar)],
  ["critical", "Critical path", (bar) => bar.step],
];

export class Timeline {
  /** @type {Chart[]} */
  charts = [];
  described = "";
  axis = new Axis(() => this.redraw());
  range = el("output", { id: "range", class: "muted" });
  tall = el("input", { type: "checkbox", onchange: () => this.rearrange() });
  lastFirst = el("input", { type: "checkbox", onchange: () => this.rearrange() });
  tallOption = el("label", {}, this.tall, "Tall lanes");
  orderOption = el("label", {}, this.lastFirst, "Last to finish first");
  legend = el("ul", { class: "legend" });
  holder = el("div", {});
  details = el("div", { "aria-live": "polite" });
  log = el("div", {});
  element = el("section", { id: "timeline" },
    el("div", { class: "heading" }, el("h2", {}, "Time chart"), this.range,
      el("div", { class: "controls" }, this.tallOption, this.orderOption,
        el("button", { id: "zoom-out", "aria-label": "Zoom out", onclick: () => this.axis.zoom(0.5) }, "−"),
        el("button", { id: "zoom-in", "aria-label": "Zoom in", onclick: () => this.axis.zoom(2) }, "+"),
        el("button", { id: "zoom-all", onclick: () => this.reset() }, "Whole job"))),
    el("div", { class: "card" }, this.legend, this.holder, el("div", { id: "chosen" }, this.details, this.log)));

  /** @param {((attempt: string) => Promise<string>) | undefined} fetchLog */
  constructor(fetchLog) {
    this.fetchLog = fetchLog;
  }

  /** Takes new data, and keeps the zoom and the selection. @param {View[]} views */
  show(views) {
    for (const [i, view] of views.entries()) {
      const layout = new Layout(view, this.lastFirst.checked);
      if (!this.charts[i]) {
        this.charts[i] = new Chart(layout, this.axis, views.length > 1 ? 320 : 600, (bar) => this.choose(this.charts[i], bar));
        this.holder.append(this.charts[i].element);
      }
      const chart = this.charts[i];
      chart.layout = layout;
      chart.selected &&= layout.find(chart.selected.id);
      chart.tall = this.tall.checked;
      fill(chart.caption, views.length > 1 && [i ? "Against " : "This run ", el("span", { class: "muted" }, `${view.id} · ${durationText(view.time)}`)]);
      chart.resize();
    }
    const layouts = this.charts.map((chart) => chart.layout);
    this.tallOption.hidden = this.charts.every((chart) => chart.layout.rows.length * 20 <= chart.mostHeight);
    this.orderOption.hidden = views.every((view) => (view.servers?.length ?? 0) < 3);
    fill(this.legend, legendEntries.map(([name, words, applies]) =>
      layouts.some((layout) => layout.bars.some(applies)) && el("li", {}, el("i", { class: name }), words)),
    views.some((view) => view.maps_end && view.reduces) && el("li", {}, el("i", { class: "maps-end" }), "Last map ends"));
    this.axis.grow(Math.max(...views.map((view) => view.span)));
    this.describe();
  }

  rearrange() {
    this.show(this.charts.map((chart) => chart.layout.view));
  }

  redraw() {
    const { from, to, zoomed } = this.axis;
    const attempts = this.charts.reduce((sum, chart) => sum + chart.layout.bars.length, 0);
    this.range.value = zoomed ? `${durationText(to - from)}, from ${durationText(from)}` : countText(attempts, "attempt");
    for (const chart of this.charts) chart.redraw();
  }

  reset() {
    this.choose(this.charts[0], undefined);
    this.axis.show(0, this.axis.span);
  }

  /** @param {Chart} chart @param {Bar | undefined} bar */
  choose(chart, bar) {
    for (const each of this.charts) {
      each.selected = each === chart ? bar : undefined;
      if (!bar) each.emphasis = undefined;
    }
    fill(this.log);
    this.describe();
    this.redraw();
  }

  describe() {
    const chart = this.charts.find((each) => each.selected);
    const bar = chart?.selected;
    const shown = JSON.stringify(bar ?? null);
    if (shown === this.described) return;
    this.described = shown;
    if (!chart || !bar) {
      fill(this.details, el("p", { class: "hint" }, "Click a bar for its details. Drag across the lanes, or hold Ctrl and scroll, to zoom. Keys: arrows, + − 0."));
      return;
    }
    fill(this.details, describeBar(chart.layout, bar), describeFailure(chart.layout.view, bar));
    void this.showLog(chart, bar);
  }

  /** @param {Chart} chart @param {Bar} bar */
  async showLog(chart, bar) {
    const text = await this.fetchLog?.(bar.id).catch(() => undefined); // The page's banner tells of a lost server.
    if (text === undefined || chart.selected?.id !== bar.id || text === this.log.querySelector("pre")?.textContent) return;
    const block = textBlock(text);
    fill(this.log, text ? [el("h4", {}, "stderr"), block] : el("p", { class: "hint" }, "No stderr is kept for this attempt."));
    block.scrollTop = block.scrollHeight;
  }

  /** Points at bars of the first job. @param {string[]} attempts @param {string[]} hosts */
  reveal(attempts, hosts = []) {
    this.charts[0].emphasise(attempts, hosts);
    this.element.scrollIntoView();
    this.charts[0].canvas.focus({ preventScroll: true });
  }
}
