// Builds elements. Text only ever becomes a text node, and the page's policy forbids parsing any as markup.

import { numberText, titleText } from "./format.js";

/** @typedef {Node | string | false | null | undefined | 0} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | boolean | (() => unknown)>} attributes where a function is a listener, as in onclick
 * @param {...(Child | Child[])} children
 */
export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, ...children);
  return element;
}

/** Replaces what an element holds. An element with the focus passes it to its namesake. @param {Element} parent @param {...(Child | Child[])} children */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement?.id : "";
  parent.replaceChildren();
  for (const child of children.flat()) if (child) parent.append(child);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/**
 * Shows items a page at a time, with a button for more.
 * @template T
 * @param {HTMLElement} parent @param {T[]} items @param {(item: T) => Node} draw @param {number} page
 */
export function paged(parent, items, draw, page) {
  let shown = 0;
  const more = el("button", { class: "more", onclick: () => extend(Math.max(page, 200)) });
  /** @param {number} count */
  const extend = (count) => {
    parent.append(...items.slice(shown, (shown += count)).map(draw));
    more.textContent = `Show more (${numberText(items.length - shown)} left)`;
    more.hidden = shown >= items.length;
  };
  extend(page);
  return more;
}

/**
 * @template T
 * @param {string[]} titles where # before a title aligns its column right
 * @param {T[]} items @param {(item: T) => Child[]} cells @param {number} page
 */
export function table(titles, items, cells, page = 100) {
  const align = titles.map((title) => ({ class: title.startsWith("#") && "number" }));
  const body = el("tbody", {});
  const more = paged(body, items, (item) => el("tr", {}, cells(item).map((cell, i) => el("td", align[i], cell))), page);
  const head = el("thead", {}, el("tr", {}, titles.map((title, i) => el("th", align[i], title.replace("#", "")))));
  return el("div", { class: "table" }, el("table", {}, head, body), more);
}

/** @param {string} state */
export function statePill(state) {
  return el("span", { class: `pill ${state.toLowerCase()}` }, titleText(state));
}

/** @param {string} kind @param {number} share */
export function meter(kind, share) {
  const filled = el("span", { class: kind });
  filled.style.width = `${100 * Math.min(1, share)}%`;
  return el("span", { class: "meter" }, filled);
}

/** @param {string} kind @param {number} share @param {number} done @param {number} total */
export function progressBar(kind, share, done, total) {
  if (total === 0) return el("span", { class: "muted" }, "none");
  return el("span", { class: "progress" }, `${numberText(done)} of ${numberText(total)}`, meter(kind, share));
}

/** Sizes a canvas for the screen, and returns a clean pen that measures in CSS pixels. @param {HTMLCanvasElement} canvas @param {number} height */
export function penFor(canvas, height) {
  canvas.style.height = `${height}px`;
  const [width, tall] = [canvas.clientWidth, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== tall) Object.assign(canvas, { width, height: tall });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  pen.textBaseline = "middle";
  return pen;
}

/** The theme's colours, by their names in page.css. */
export function palette() {
  const style = getComputedStyle(document.documentElement);
  const names = ["card", "band", "line", "ink", "muted", "on-bar", "map", "wait", "shuffle", "sort", "reduce", "other", "failed", "killed", "bad"];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
}

/** Calls draw when an element's size or the theme changes. @param {Element} element @param {() => void} draw */
export function whenRestyled(element, draw) {
  new ResizeObserver(draw).observe(element);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}

/** Shows a box by the pointer, or with no content hides it. @param {MouseEvent} event @param {Child[]} content */
export function tooltip(event, ...content) {
  const box = document.getElementById("tooltip") ?? document.body.appendChild(el("div", { id: "tooltip", role: "tooltip" }));
  fill(box, content);
  box.hidden = !box.firstChild;
  const below = event.clientY + 16 + box.offsetHeight < innerHeight;
  box.style.left = `${Math.max(4, Math.min(event.clientX + 14, document.documentElement.clientWidth - box.offsetWidth - 4))}px`;
  box.style.top = `${below ? event.clientY + 16 : event.clientY - box.offsetHeight - 10}px`;
}
