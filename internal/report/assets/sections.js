// The parts of the page around the time chart. Each returns its content, or nothing if the job gives it nothing to say.

import { describeFailure } from "./attempt.js";
import { el, fill, meter, paged, progressBar, statePill, table } from "./dom.js";
import { bytesText, clockText, countText, durationText, numberText, percentText, shortID, titleText } from "./format.js";
import { reducerChart } from "./reducers.js";
import { hasFailed, placesOf } from "./view.js";

/** @import { Child } from "./dom.js" */
/** @import { Bar, Layout, Server, View } from "./view.js" */
/** @typedef {(attempts: string[], hosts?: string[]) => void} Reveal */

/** @param {string} title @param {...(Child | Child[])} content */
function titled(title, ...content) {
  return [el("h2", {}, title), el("div", { class: "card" }, ...content)];
}

/** @param {View} view @param {"failed" | "killed"} outcome */
function tallyOf(view, outcome) {
  return view.tallies.map[outcome] + view.tallies.reduce[outcome];
}

/** A host that only set the job up or cleaned after it is not one of its servers. @param {Server} server */
function isCounted({ name, lanes }) {
  return name && lanes.some(({ bars }) => !bars || bars.some((bar) => !bar.kind || bar.stages));
}

/** @param {View} view */
export function titleSection(view) {
  return [el("h1", {}, view.name || view.id), statePill(view.state), view.redacted && el("span", { class: "pill" }, "keys, stderr and paths left out")];
}

/** @param {View} view */
export function factsSection(view) {
  const servers = view.servers?.filter(isCounted) ?? [];
  /** @param {string} name @param {Child} value */
  const figure = (name, value) => el("div", {}, el("dt", {}, name), el("dd", {}, value));
  /** @param {string} kind @param {number} share @param {number} done @param {number} total */
  const phase = (kind, share, done, total) => (view.state === "SUCCEEDED" ? numberText(total) : progressBar(kind, share, done, total));
  return [
    el("p", { class: "muted facts" }, [view.id, view.user, clockText(view.submit_ms), view.output, view.cluster && `on ${view.cluster.engine}`,
      view.waiting && `waiting: ${view.waiting}`, view.state === "RUNNING" && view.status]
      .map((fact) => fact && el("span", {}, fact))),
    el("dl", { class: "figures" },
      figure("Time", durationText(view.time)),
      figure("Maps", phase("map", view.map_progress, view.maps_done, view.maps)),
      figure("Reduces", phase("reduce", view.reduce_progress, view.reduces_done, view.reduces)),
      view.cluster ? figure("Workers", `${numberText(servers.filter(({ state }) => state !== "lost").length)} of ${numberText(view.cluster.workers)}`)
        : figure("Servers", numberText(servers.length)),
      figure("Failed attempts", numberText(tallyOf(view, "failed"))),
      figure("Killed attempts", numberText(tallyOf(view, "killed")))),
  ];
}

/** @param {View} view @param {Reveal} reveal */
export function findingsSection(view, reveal) {
  if (view.findings.length === 0) {
    return titled("Findings", el("p", { class: "muted" }, view.state === "RUNNING" ? "None so far." : "None: nothing was found that cost this job time."));
  }
  return [el("h2", {}, "Findings"), ...view.findings.map((finding, i) => {
    const [attempts, hosts, fix] = [finding.attempts ?? [], placesOf(finding), finding.fix ?? []];
    const target = attempts.length ? countText(attempts.length, "attempt") : hosts.length && countText(hosts.length, finding.workers?.length ? "worker" : "host");
    return el("article", { class: `card finding ${finding.cause}` },
      el("div", {}, el("h3", {}, titleText(finding.cause)),
        finding.seconds > 0 && el("p", { class: "lost" }, el("b", {}, durationText(1000 * finding.seconds)), " lost",
          meter("shuffle", (1000 * finding.seconds) / Math.max(1, view.time)))),
      el("div", {}, el("p", { class: "summary" }, linked(finding.summary, reveal)), finding.advice && el("p", {}, finding.advice),
        [fix.join(" "), finding.try].map((command) => command && el("p", {}, el("code", {}, command))),
        finding.evidence?.length && el("details", { open: finding.cause === "job-failed" }, el("summary", { class: "muted" }, "Evidence"),
          el("ul", { class: "muted evidence" }, finding.evidence.map((sentence) => el("li", {}, linked(sentence, reveal)))))),
      target && el("button", { id: `finding-${i}`, onclick: () => reveal(attempts, hosts) }, `Show ${target}`));
  })];
}

/** @param {View} view @param {Reveal} reveal */
export function checksSection(view, reveal) {
  /** @type {Record<string, string>} */
  const signs = { fine: "✓", problem: "▲" };
  return titled("Checks", el("dl", { class: "checks" }, view.checks.map(({ name, verdict, summary }) => el("div", {},
    el("dt", {}, titleText(name)),
    el("dd", {}, el("span", { class: `pill ${verdict.replace(" ", "-")}` }, `${signs[verdict] ?? "?"} ${verdict}`)), el("dd", {}, linked(summary, reveal))))),
  view.notes && el("ul", { class: "notes muted" }, view.notes.map((note) => el("li", {}, note))));
}

/** @param {View} view @param {Reveal} reveal */
export function reducersSection(view, reveal) {
  return view.reducers && view.reducers.length > 1 ? titled("Records for each reducer", reducerChart(view.reducers, reveal)) : [];
}

/** @param {View} view @param {Reveal} reveal */
export function keysSection({ keys, reducers = [] }, reveal) {
  const total = Math.max(1, reducers.reduce((sum, reducer) => sum + reducer.records, 0));
  return keys ? titled("Heaviest keys", table(["Key", "#Records", "Share of all", "Attempt"], keys, ({ key, records, attempt }) => [
    key ? el("span", { class: "mono key" }, key) : el("span", { class: "muted" }, "the empty key"), numberText(records),
    el("span", { class: "progress" }, percentText(records / total), meter("reduce", records / total)), attemptLink(attempt, reveal),
  ], 5)) : [];
}

/** @param {string} id @param {Reveal} reveal */
function attemptLink(id, reveal) {
  return el("button", { class: "link mono", onclick: () => reveal([id]) }, shortID(id));
}

/** Shortens the attempts' ids in a sentence, and links them to their bars. @param {string} sentence @param {Reveal} reveal */
function linked(sentence, reveal) {
  return sentence.split(/(?<![\w/])(attempt_\d+_\d+_[mr]_\d+_\d+)\b/).map((part, i) => (i % 2 ? attemptLink(part, reveal) : part));
}

/** Groups the failed attempts by the kind of their error. @param {Layout} layout @param {Reveal} reveal */
export function failuresSection({ view, bars, rows }, reveal) {
  /** @type {Map<string, Bar[]>} */
  const groups = new Map();
  /** @param {Bar} bar */
  const failure = (bar) => view.failures?.[(bar.failure ?? 0) - 1];
  for (const bar of bars.filter((each) => hasFailed(each)).sort((a, b) => a.to - b.to)) {
    const key = failure(bar)?.kind ?? "";
    if (!groups.get(key)?.push(bar)) groups.set(key, [bar]);
  }
  if (groups.size === 0) return [];
  const list = el("div", {});
  const ranked = [...groups.values()].sort((a, b) => b.length - a.length);
  const more = paged(list, ranked, (group) => el("details", { open: group === ranked[0] },
    el("summary", {}, el("b", {}, `${numberText(group.length)} × `), failure(group[0])?.summary),
    el("p", { class: "muted" }, attemptLink(group[0].id, reveal),
      group.length > 1 && [" and ", el("button", { class: "link", onclick: () => reveal(group.map((bar) => bar.id)) }, `${numberText(group.length - 1)} more`)],
      `, on ${countText(new Set(group.map((bar) => rows[bar.row].server)).size, "server")}`),
    describeFailure(view, group[0])), 10);
  return titled("Failures", list, more);
}

/** @param {View} view */
export function serversSection({ servers = [], span, cluster, origin_ms }) {
  const ours = servers.some((server) => server.worker);
  /** @param {Server} server */
  const cells = ({ name, lanes, worker, load, state, reason }) => {
    const bars = lanes.flatMap((lane) => lane.bars ?? []);
    const busy = bars.reduce((sum, bar) => sum + bar.to - (bar.stages?.[0] ?? bar.from), 0) / (span * lanes.length);
    return [
      name, numberText(worker?.slots ?? lanes.filter((lane) => lane.bars).length), numberText(bars.length), numberText(bars.filter(hasFailed).length),
      el("span", { class: "progress" }, percentText(busy), meter("map", busy)),
      ...(ours ? [worker && bytesText(worker.memory_bytes), load && percentText(load.busy), load && percentText(load.io_wait)] : []),
      ...(cluster && worker ? [durationText(worker.joined_ms - origin_ms), el("span", {}, statePill(state ?? ""), reason && ` ${reason}`)] : []),
    ];
  };
  const titles = ["Server", ours ? "#Slots" : "#Lanes", "#Attempts", "#Failed", "At work", ...(ours ? ["#Memory", "#Host CPU", "#I/O wait"] : []),
    ...(cluster ? ["#Joined after", "State"] : [])];
  return servers.length ? titled(ours ? "Workers" : "Servers", table(titles, servers.filter(isCounted), cells, 8)) : [];
}

/** @param {View} view */
export function countersSection({ counters }) {
  return counters ? titled("Counters", el("div", { class: "counters" }, counters.map((group) =>
    table([group.label, "#"], group.counters, ({ label, value }) => [label, numberText(BigInt(value))])))) : [];
}

/** @param {View} view */
export function settingsSection({ settings }) {
  if (!settings) return [];
  const list = el("div", { class: "settings" });
  /** @returns {void} */
  const draw = () => fill(list, table(["Name", "Value"],
    settings.filter((pair) => pair.join("=").toLowerCase().includes(filter.value.toLowerCase())), (pair) => pair, 12));
  const filter = el("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the settings", oninput: draw });
  draw();
  return [el("div", { class: "heading" }, el("h2", {}, "Settings"), filter), el("div", { class: "card" }, list)];
}

/** The figures and settings of two runs, side by side. @param {View} view @param {View | undefined} other */
export function againstSection(view, other) {
  return other ? titled("What differs", table(["", `This run: ${view.id}`, `Against: ${other.id}`], view.differences ?? [], (row) => row, 30)) : [];
}
