// The page of one job, in a file or live.

import { el, fill } from "./dom.js";
import { againstSection, checksSection, countersSection, factsSection, failuresSection, findingsSection, keysSection, reducersSection, serversSection, settingsSection, titleSection } from "./sections.js";
import { Timeline } from "./timeline.js";

/** @import { Child } from "./dom.js" */
/** @import { Reveal } from "./sections.js" */
/** @import { View } from "./view.js" */

/** @typedef {{kill: () => Promise<void>, log: (attempt: string) => Promise<string>}} Remote what only a server can do */

export class Report {
  /** @type {Map<string, {element: HTMLElement, shown?: string}>} */
  parts = new Map();

  /** @param {HTMLElement} root @param {Remote} [remote] */
  constructor(root, remote) {
    this.timeline = new Timeline(remote?.log);
    this.kill = remote && killControl(remote);
    /** @param {string} id */
    const part = (id) => {
      const element = el("section", { id });
      this.parts.set(id, { element });
      return element;
    };
    this.element = el("div", { hidden: true },
      el("header", {}, el("div", { class: "heading" }, part("title"), this.kill), part("facts")),
      part("findings"), this.timeline.element, part("against"), part("checks"), part("failures"),
      el("div", { class: "pair" }, part("reducers"), part("keys")), part("servers"), part("counters"), part("settings"));
    root.append(this.element);
  }

  /** Shows a job, and a second one against it. It may be called again with later data. @param {View[]} views */
  show(views) {
    const [view, other] = views;
    /** @type {Reveal} */
    const reveal = (attempts, hosts) => this.timeline.reveal(attempts, hosts);
    this.element.hidden = false;
    if (this.kill) this.kill.hidden = view.state !== "RUNNING";
    this.timeline.show(views);
    this.update("title", [view.name, view.state], () => titleSection(view));
    this.update("facts", [view.span, view.state], () => factsSection(view));
    this.update("findings", [view.findings, view.state], () => findingsSection(view, reveal));
    this.update("against", other?.id, () => againstSection(view, other));
    this.update("checks", [view.checks, view.notes], () => checksSection(view, reveal));
    this.update("failures", [view.tallies.map.failed, view.tallies.reduce.failed], () => failuresSection(this.timeline.charts[0].layout, reveal));
    this.update("reducers", view.reducers?.length, () => reducersSection(view, reveal));
    this.update("keys", [view.keys, view.reducers?.length], () => keysSection(view, reveal));
    this.update("servers", [view.tallies, view.servers?.map((server) => server.state), view.state], () => serversSection(view));
    this.update("counters", view.counters, () => countersSection(view));
    this.update("settings", view.settings?.length, () => settingsSection(view));
  }

  /** Rebuilds a part only when its data has changed, so that a reader is not disturbed. @param {string} id @param {unknown} data @param {() => Child[]} build */
  update(id, data, build) {
    const part = this.parts.get(id);
    const shown = JSON.stringify([data]);
    if (!part || part.shown === shown) return;
    part.shown = shown;
    fill(part.element, build());
  }
}

/** A button that asks once more before it kills. @param {Remote} remote */
function killControl(remote) {
  const control = el("div", { class: "controls" });
  /** @param {string} [error] @returns {void} */
  const offer = (error) => fill(control, error, el("button", { id: "kill", class: "danger", onclick: ask }, "Kill job"));
  const ask = () => fill(control, "Kill it and discard its output?",
    el("button", { id: "kill-confirm", class: "danger", onclick: kill }, "Kill"), el("button", { id: "kill", onclick: () => offer() }, "Let it run"));
  const kill = () => {
    fill(control, "Killing…");
    return remote.kill().catch((error) => offer(String(error)));
  };
  offer();
  return control;
}

export function showEmbedded() {
  new Report(/** @type {HTMLElement} */ (document.querySelector("main"))).show(JSON.parse(document.getElementById("views")?.textContent ?? ""));
}
