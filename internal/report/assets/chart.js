// The time chart: what it shows, and how the pointer and the keyboard move it.

import { describeBar } from "./attempt.js";
import { el, palette, penFor, tooltip, whenRestyled } from "./dom.js";
import { occupancy, overviewHeight, paintOverview } from "./overview.js";
import { Painter } from "./paint.js";
import { distance, isNamed, nearest } from "./view.js";

/** @import { Emphasis, Scene } from "./paint.js" */
/** @import { Bar, Layout } from "./view.js" */

/** The stretch of time in view. Two runs share one. */
export class Axis {
  from = 0;
  to = 1;
  span = 1;

  /** @param {() => void} changed */
  constructor(changed) {
    this.changed = changed;
  }

  get zoomed() {
    return this.to - this.from < this.span;
  }

  /** A view of the whole job grows with it. @param {number} span */
  grow(span) {
    const zoomed = this.zoomed;
    this.span = span;
    this.show(zoomed ? this.from : 0, zoomed ? this.to : span);
  }

  /** @param {number} from @param {number} to */
  show(from, to) {
    const length = Math.min(Math.max(to - from, 5), this.span);
    this.from = Math.min(Math.max(from, 0), this.span - length);
    this.to = this.from + length;
    this.changed();
  }

  /** @param {number} factor @param {number} around the time that stays in its place */
  zoom(factor, around = (this.from + this.to) / 2) {
    this.show(around - (around - this.from) / factor, around + (this.to - around) / factor);
  }

  /** @param {number} by */
  pan(by) {
    this.show(this.from + by, this.to + by);
  }
}

/** One job's overview and lanes. Only the lanes in sight are painted. */
export class Chart {
  overview = el("canvas", { class: "overview", "aria-hidden": "true" });
  canvas = el("canvas", {
    class: "lanes", tabindex: "0", role: "application",
    "aria-label": "Time chart. Arrow keys move between attempts, plus and minus zoom, and 0 shows the whole job.",
  });
  content = el("div", {}, this.canvas);
  scroller = el("div", { class: "scroller", tabindex: "-1" }, this.content);
  caption = el("h3", { class: "caption" });
  element = el("div", { class: "chart" }, this.caption, this.overview, this.scroller);
  tall = false;
  /** @type {Bar | undefined} */
  selected;
  /** @type {Emphasis | undefined} */
  emphasis;
  /** @type {[number, number] | undefined} the stretch being dragged over, in pixels */
  drag;
  /** @type {ReturnType<typeof occupancy> | undefined} */
  load;
  frame = 0;

  /** @param {Layout} layout @param {Axis} axis @param {number} mostHeight @param {(bar: Bar | undefined) => void} chosen */
  constructor(layout, axis, mostHeight, chosen) {
    this.layout = layout;
    this.axis = axis;
    this.mostHeight = mostHeight;
    this.chosen = chosen;
    whenRestyled(this.overview, () => this.redraw());
    this.scroller.addEventListener("scroll", () => this.redraw());
    this.canvas.addEventListener("keydown", (event) => this.press(event));
    this.canvas.addEventListener("wheel", (event) => this.roll(event), { passive: false });
    this.canvas.addEventListener("dblclick", () => axis.show(0, axis.span));
    this.canvas.addEventListener("pointerleave", (event) => tooltip(event));
    this.followPointer();
  }

  /** @returns {Scene} */
  scene() {
    const { layout, axis, selected, emphasis } = this;
    const width = this.canvas.clientWidth;
    const rows = Math.max(1, layout.rows.length);
    const rowHeight = Math.max(this.tall ? 20 : 2, Math.min(30, Math.floor(this.mostHeight / rows)));
    return {
      layout, selected, emphasis, rowHeight, colours: palette(), from: axis.from, to: axis.to,
      left: width < 640 ? 84 : 160, right: Math.max(width - 10, 100),
      height: Math.min(rows * rowHeight, this.mostHeight), scroll: Math.round(this.scroller.scrollTop),
    };
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.paint();
    });
  }

  resize() {
    const { height, rowHeight } = this.scene();
    this.scroller.style.height = `${height}px`;
    this.content.style.height = `${this.layout.rows.length * rowHeight}px`;
  }

  paint() {
    this.resize();
    const scene = this.scene();
    const columns = scene.right - scene.left;
    if (this.load?.layout !== this.layout || this.load.span !== this.axis.span || this.load.columns !== columns) {
      this.load = occupancy(this.layout, this.axis.span, columns);
    }
    paintOverview(penFor(this.overview, overviewHeight), scene, this.load);
    const pen = penFor(this.canvas, scene.height);
    new Painter(pen, scene).paint();
    if (this.drag) {
      pen.globalAlpha = 0.15;
      pen.fillStyle = scene.colours.ink;
      pen.fillRect(this.drag[0], 0, this.drag[1] - this.drag[0], scene.height);
    }
  }

  /** @param {number} x */
  timeAt(x) {
    const { from, to, left, right } = this.scene();
    return from + ((x - left) / (right - left)) * (to - from);
  }

  /** The row under the pointer, and the bar within a few pixels of it. @param {MouseEvent} event */
  pointedAt({ offsetX, offsetY }) {
    const { scroll, rowHeight, left } = this.scene();
    const row = this.layout.rows[Math.floor((offsetY + scroll) / rowHeight)];
    const time = this.timeAt(offsetX);
    const bar = row && offsetX >= left ? nearest(row.bars, time) : undefined;
    return { row, bar: bar && distance(bar, time) <= this.timeAt(offsetX + 4) - time ? bar : undefined };
  }

  followPointer() {
    const { canvas, overview, axis } = this;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.drag = [event.offsetX, event.offsetX];
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (this.drag) {
        this.drag[1] = event.offsetX;
        this.redraw();
        return tooltip(event);
      }
      const { row, bar } = this.pointedAt(event);
      canvas.style.cursor = bar ? "pointer" : "";
      tooltip(event, bar ? describeBar(this.layout, bar) : row && event.offsetX < this.scene().left && `${row.server.name} ${row.name}`);
    });
    canvas.addEventListener("pointerup", (event) => {
      if (!this.drag) return;
      const [a, b] = this.drag.sort((p, q) => p - q);
      this.drag = undefined;
      if (b - a > 5) axis.show(this.timeAt(a), this.timeAt(b));
      else this.chosen(this.pointedAt(event).bar);
    });
    canvas.addEventListener("pointercancel", () => {
      this.drag = undefined;
      this.redraw();
    });
    /** @param {PointerEvent} event */
    const centre = (event) => {
      const { left, right } = this.scene();
      if (event.buttons === 1) axis.pan(((event.offsetX - left) / (right - left)) * axis.span - (axis.from + axis.to) / 2);
    };
    overview.addEventListener("pointerdown", centre);
    overview.addEventListener("pointermove", centre);
  }

  /** A plain turn of the wheel is left to scroll the page. @param {WheelEvent} event */
  roll(event) {
    const sideways = event.shiftKey ? event.deltaX + event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) ? event.deltaX : 0;
    if (event.ctrlKey || event.metaKey) this.axis.zoom(2 ** (-Math.max(-50, Math.min(50, event.deltaY)) / 80), this.timeAt(event.offsetX));
    else if (sideways) this.axis.pan(this.timeAt(sideways) - this.timeAt(0));
    else return;
    event.preventDefault();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { axis, selected } = this;
    const around = selected && Math.min(Math.max((selected.from + selected.to) / 2, axis.from), axis.to);
    /** @param {number} by */
    const sideways = (by) => (event.shiftKey ? axis.pan((by * (axis.to - axis.from)) / 4) : this.move(by, 0));
    /** @type {Record<string, () => void>} */
    const actions = {
      "+": () => axis.zoom(2, around), "=": () => axis.zoom(2, around), "-": () => axis.zoom(0.5, around), 0: () => axis.show(0, axis.span),
      ArrowLeft: () => sideways(-1), ArrowRight: () => sideways(1), ArrowUp: () => this.move(0, -1), ArrowDown: () => this.move(0, 1),
      Escape: () => this.chosen(undefined),
    };
    if (event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  }

  /** Selects the next bar along the lane, or the nearest in the next lane that has any. @param {number} along @param {number} down */
  move(along, down) {
    const { selected, layout } = this;
    let next = selected ? undefined : layout.bars[0];
    if (selected && along) {
      const { bars } = layout.rows[selected.row];
      next = bars[bars.indexOf(selected) + along];
    }
    for (let row = (selected?.row ?? 0) + down; selected && down && !next && layout.rows[row]; row += down) {
      next = nearest(layout.rows[row].bars, (selected.from + selected.to) / 2);
    }
    if (!next) return;
    this.chosen(next);
    this.scrollTo(next.row);
    if (next.to < this.axis.from || next.from > this.axis.to) this.axis.pan(next.from - (this.axis.from + this.axis.to) / 2);
  }

  /** @param {number} row */
  scrollTo(row) {
    this.resize();
    const { rowHeight, scroll, height } = this.scene();
    if (row * rowHeight < scroll || (row + 1) * rowHeight > scroll + height) this.scroller.scrollTop = row * rowHeight - height / 2;
  }

  /** Dims all but some attempts, or else some hosts, and brings them into view. @param {string[]} attempts @param {string[]} hosts */
  emphasise(attempts, hosts) {
    const bars = attempts.flatMap((id) => this.layout.find(id) ?? []);
    this.chosen(bars[0]);
    this.emphasis = { attempts: new Set(attempts), hosts: new Set(bars.length ? [] : hosts) };
    const from = bars.reduce((time, bar) => Math.min(time, bar.from), bars[0]?.from ?? 0);
    const to = bars.reduce((time, bar) => Math.max(time, bar.to), bars[0]?.to ?? this.axis.span);
    const margin = Math.max(to - from, 20);
    this.axis.show(from - margin, to + margin);
    const names = new Set(hosts);
    this.scrollTo(bars[0]?.row ?? Math.max(0, this.layout.rows.findIndex((row) => isNamed(names, row.server))));
  }
}
