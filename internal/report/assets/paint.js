// Paints the time chart.

import { shortID, tickText } from "./format.js";
import { hasFailed, indexAt, isNamed, placesOf } from "./view.js";

/** @import { Bar, Layout } from "./view.js" */

/** @typedef {{attempts: Set<string>, hosts: Set<string>}} Emphasis what a finding points at */

/**
 * @typedef {object} Scene
 * @property {Layout} layout
 * @property {Record<string, string>} colours
 * @property {number} from the time at the plot's left edge
 * @property {number} to
 * @property {number} left the plot's edges, in pixels
 * @property {number} right
 * @property {number} height
 * @property {number} rowHeight
 * @property {number} scroll
 * @property {Bar | undefined} selected
 * @property {Emphasis | undefined} emphasis
 */

export const stageNames = ["wait", "shuffle", "sort", "reduce"];

/** Round times for an axis, at least 80 pixels apart. @param {Scene} scene */
export function ticks({ from, to, left, right }) {
  const least = (80 * (to - from)) / (right - left);
  const steps = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 10e3, 15e3, 30e3, 60e3, 120e3, 300e3, 600e3, 900e3, 1800e3];
  const step = steps.find((size) => size >= least) ?? 3600e3 * Math.ceil(least / 3600e3);
  const times = [];
  for (let time = Math.ceil(from / step) * step; time <= to; time += step) times.push({ time, label: tickText(time, step, to) });
  return times;
}

/** Paints one frame of the lanes. */
export class Painter {
  /** Plain bars too narrow to tell apart are filled as one run, which keeps 100,000 of them quick. */
  run = { colour: "", left: 0, right: 0, top: 0, height: 0 };

  /** @param {CanvasRenderingContext2D} pen @param {Scene} scene */
  constructor(pen, scene) {
    this.pen = pen;
    this.scene = scene;
    this.scale = (scene.right - scene.left) / (scene.to - scene.from);
    this.inset = scene.rowHeight >= 16 ? 2 : scene.rowHeight >= 7 ? 1 : 0;
    this.barHeight = scene.rowHeight - Math.max(2 * this.inset, scene.rowHeight >= 4 ? 1 : 0);
    this.firstRow = Math.floor(scene.scroll / scene.rowHeight);
    this.rows = scene.layout.rows.slice(this.firstRow, Math.ceil((scene.scroll + scene.height) / scene.rowHeight));
  }

  /** Far-off times are kept near the plot, where a canvas is still exact. @param {number} time */
  x(time) {
    return Math.round(Math.min(Math.max(this.scene.left + (time - this.scene.from) * this.scale, -50), this.scene.right + 50));
  }

  /** @param {number} row */
  y(row) {
    return row * this.scene.rowHeight - this.scene.scroll;
  }

  paint() {
    const { pen, scene } = this;
    this.servers();
    pen.beginPath();
    pen.rect(scene.left - 1, 0, scene.right - scene.left + 8, scene.height);
    pen.clip();
    pen.fillStyle = scene.colours.line;
    for (const { time } of ticks(scene)) pen.fillRect(this.x(time), 0, 1, scene.height);

    /** @type {Bar[][]} */
    const [marked, emphasised] = [[], []];
    pen.globalAlpha = scene.emphasis ? 0.22 : 1;
    for (const { bars, server } of this.rows) {
      const onHost = scene.emphasis && isNamed(scene.emphasis.hosts, server);
      for (let i = indexAt(bars, scene.from); i < bars.length && bars[i].from <= scene.to; i++) {
        const bar = bars[i];
        if (onHost || scene.emphasis?.attempts.has(bar.id)) emphasised.push(bar);
        else if (bar.state || bar.speculative) marked.push(bar);
        else this.bar(bar);
      }
    }
    this.flush();
    for (const bar of marked) this.bar(bar);
    this.flush();
    this.criticalPath();
    pen.globalAlpha = 1;
    for (const bar of emphasised) this.bar(bar);
    this.flush();
    const { maps_end: mapsEnd, reduces } = scene.layout.view;
    if (mapsEnd && reduces) this.milestone(mapsEnd);
    this.submission();
    if (scene.selected) this.ring(scene.selected);
  }

  /** Shades every other server, and names those that there is room for. Those that a finding names come first. */
  servers() {
    const { pen, scene } = this;
    const { colours, rowHeight, layout } = scene;
    const named = new Set(layout.view.findings.filter((f) => f.cause.endsWith("-host")).flatMap(placesOf));
    const slotWidth = rowHeight >= 13 && scene.left > 120 ? 58 : 0;
    const { domain } = layout;
    const crowded = this.rows.filter((row) => row.first).length * 10 > scene.height;
    const labels = [];
    let shaded = layout.rows.slice(0, this.firstRow + 1).filter((row) => row.first).length % 2 === 0;
    for (const [i, row] of this.rows.entries()) {
      const top = this.y(this.firstRow + i);
      if (i > 0 && row.first) shaded = !shaded;
      pen.fillStyle = colours.band;
      if (shaded && !crowded) pen.fillRect(0, top, scene.right + 8, rowHeight);
      pen.fillStyle = colours.line;
      if (row.first && !crowded) pen.fillRect(0, top, scene.right + 8, 1);
      if (row.first || i === 0) {
        const y = Math.max(top, 0) + Math.min(Math.max(rowHeight, 14), rowHeight * row.server.lanes.length) / 2;
        labels.push({ name: row.server.name.slice(0, -domain.length || undefined) || "never placed", y: Math.max(y, 6), named: isNamed(named, row.server) });
      }
      pen.fillStyle = colours.muted;
      pen.textAlign = "right";
      if (slotWidth) pen.fillText(row.name, scene.left - 8, top + rowHeight / 2);
      pen.textAlign = "left";
      if (row.first && rowHeight >= 11 && row.server.lanes.every((lane) => !lane.bars)) {
        pen.fillText("ran nothing", scene.left + 6, top + rowHeight / 2);
      }
    }
    /** @type {number[]} */
    const taken = [];
    for (const { name, y, named: bad } of labels.sort((a, b) => Number(b.named) - Number(a.named))) {
      if (y > scene.height - 4 || taken.some((other) => Math.abs(other - y) < (crowded ? 22 : 12))) continue;
      taken.push(y);
      pen.fillStyle = bad ? colours.bad : colours.ink;
      pen.fillText(this.fit((bad ? "▲ " : "") + name, scene.left - slotWidth - 14), 8, y);
      if (crowded) pen.fillRect(scene.left - 6, Math.round(y), 4, 1);
    }
  }

  /** @param {string} text @param {number} room */
  fit(text, room) {
    const width = this.pen.measureText(text).width;
    return width <= room ? text : text.slice(0, Math.max(1, Math.floor((text.length * room) / width) - 2)) + "…";
  }

  /** @param {Bar} bar */
  bar(bar) {
    const { colours } = this.scene;
    const top = this.y(bar.row) + this.inset;
    let left = this.x(bar.from);
    let right = Math.max(this.x(bar.to), left + (bar.state || bar.speculative ? 3 : 1));
    if (right - left > 4) right--;
    const ended = hasFailed(bar) ? "failed" : bar.state === "KILLED" ? "killed" : "";
    let colour = bar.kind ? "other" : "map";
    const start = left;
    if (bar.stages) {
      for (const [stage, time] of bar.stages.entries()) {
        const end = Math.min(this.x(time), right - (ended ? Math.min(right - start, 8) : 1));
        const trim = stage === 0 && this.barHeight < 13 ? Math.floor(this.barHeight / 3) : 0;
        if (end > left) this.box(colours[stageNames[stage]], left, end, top + trim, this.barHeight - 2 * trim);
        left = Math.max(left, end);
      }
      colour = bar.state && bar.stages[0] >= bar.to ? "wait" : "reduce";
    }
    this.box(colours[ended || colour], left, right, top);
    if (bar.state || bar.speculative || (right - start > 60 && this.barHeight >= 13)) {
      this.flush();
      this.decorate(bar, ended, start, left, right, top);
    }
  }

  /** @param {string} colour @param {number} left @param {number} right @param {number} top */
  box(colour, left, right, top, height = this.barHeight) {
    const { run } = this;
    if (run.colour === colour && run.top === top && left <= run.right && left >= run.left) {
      run.right = Math.max(run.right, right);
      return;
    }
    this.flush();
    this.run = { colour, left, right, top, height };
  }

  flush() {
    const { pen, run } = this;
    if (run.colour) {
      pen.fillStyle = run.colour;
      pen.fillRect(run.left, run.top, run.right - run.left, run.height);
    }
    run.colour = "";
  }

  /**
   * Adds what tells bars apart without colour: a cross, hatching, a diamond, an arrow, and the name.
   * @param {Bar} bar @param {string} ended @param {number} left @param {number} working where the last stage starts
   * @param {number} right @param {number} top
   */
  decorate(bar, ended, left, working, right, top) {
    const { pen, barHeight } = this;
    const { colours } = this.scene;
    const middle = top + barHeight / 2;
    const size = Math.min(4, Math.max(2.5, barHeight / 2 - 1));
    pen.beginPath();
    if (ended === "killed") {
      for (let x = working + 1; barHeight >= 4 && x + barHeight <= right; x += 6) {
        pen.moveTo(x, top + barHeight);
        pen.lineTo(x + barHeight, top);
      }
      pen.moveTo(right - 0.5, Math.min(top, middle - 2));
      pen.lineTo(right - 0.5, Math.max(top + barHeight, middle + 2));
      this.stroke(colours.muted, 1);
    } else if (ended) {
      const x = right - Math.min(size + 3, (right - left) / 2);
      for (const slope of [size, -size]) {
        pen.moveTo(x - size, middle - slope);
        pen.lineTo(x + size, middle + slope);
      }
      this.stroke(colours.ink, 1.5);
    } else if (bar.state) {
      this.shape([right + 1, middle - size], [right + 2 + size, middle], [right + 1, middle + size]);
    }
    if (bar.speculative) this.shape([left - size, middle], [left, middle - size], [left + size, middle], [left, middle + size]);
    const textLeft = Math.max(left, this.scene.left) + 7;
    if (barHeight >= 13 && Math.min(right, this.scene.right) - textLeft > (ended ? 84 : 70) && ended !== "killed") {
      pen.fillStyle = bar.stages && this.x(bar.stages[0]) > textLeft + 30 ? colours.muted : colours["on-bar"];
      pen.fillText(shortID(bar.id), textLeft, middle);
    }
  }

  /** @param {string} colour @param {number} width */
  stroke(colour, width) {
    this.pen.strokeStyle = colour;
    this.pen.lineWidth = width;
    this.pen.stroke();
  }

  /** @param {...[number, number]} corners */
  shape(...corners) {
    this.pen.beginPath();
    for (const [x, y] of corners) this.pen.lineTo(x, y);
    this.pen.fillStyle = this.scene.colours.ink;
    this.pen.fill();
  }

  /** Underlines each step, and joins it to the next where both are wide enough to follow. */
  criticalPath() {
    const { pen, scene } = this;
    const weight = this.barHeight >= 13 ? 3 : 2;
    pen.fillStyle = scene.colours.ink;
    pen.beginPath();
    let last = { left: 0, right: -1, y: 0 };
    for (const bar of scene.layout.path) {
      const [left, right] = [this.x(bar.step_from ?? 0), this.x(bar.to)];
      const y = this.y(bar.row) + this.inset + this.barHeight - weight / 2;
      if (right > last.right || y !== last.y) pen.fillRect(left, y - weight / 2, Math.max(1, right - left), weight);
      if (last.right - last.left > 3 && right - left > 3) {
        pen.moveTo(last.right - 0.5, last.y);
        pen.lineTo(last.right - 0.5, y);
        pen.lineTo(left, y);
      }
      last = { left, right, y };
    }
    pen.setLineDash([1, 2]);
    this.stroke(scene.colours.ink, 1);
    pen.setLineDash([]);
  }

  /** @param {number} time */
  milestone(time) {
    const { pen, scene } = this;
    pen.beginPath();
    pen.setLineDash([5, 4]);
    pen.moveTo(this.x(time) - 0.5, 0);
    pen.lineTo(this.x(time) - 0.5, scene.height);
    this.stroke(scene.colours.muted, 1);
    pen.setLineDash([]);
  }

  /** Explains the room on the left, when an attempt seems to have started before its job. */
  submission() {
    const { pen, scene } = this;
    const time = (scene.layout.view.submit_ms ?? 0) - scene.layout.view.origin_ms;
    if (time <= 0) return;
    this.milestone(time);
    pen.fillStyle = scene.colours.muted;
    pen.textAlign = "right";
    const words = ["The job was submitted here. Earlier bars are from hosts whose clocks are behind.", "submitted"];
    pen.fillText(words.find((text) => pen.measureText(text).width < this.x(time) - scene.left - 6) ?? "", this.x(time) - 6, 10);
  }

  /** @param {Bar} bar */
  ring(bar) {
    const left = this.x(bar.from);
    this.pen.beginPath();
    this.pen.roundRect(left - 2, this.y(bar.row) + this.inset - 2, Math.max(this.x(bar.to) - left, 2) + 3, this.barHeight + 4, 3);
    this.stroke(this.scene.colours.ink, 2);
  }
}
