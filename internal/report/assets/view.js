// The shapes of the data, which view.go writes. Bars' times are milliseconds from the job's origin.

/**
 * @typedef {object} Summary
 * @property {string} id
 * @property {string} name
 * @property {string} user
 * @property {string} state
 * @property {string} [output]
 * @property {string} [status]
 * @property {number} [submit_ms]
 * @property {number} [launch_ms]
 * @property {number} [updated_ms]
 * @property {number} [finish_ms]
 * @property {number} maps
 * @property {number} reduces
 * @property {number} maps_done
 * @property {number} reduces_done
 * @property {number} map_progress
 * @property {number} reduce_progress
 */

/**
 * @typedef {object} Details
 * @property {number} origin_ms
 * @property {number} span
 * @property {number} time
 * @property {number} maps_end
 * @property {boolean} redacted
 * @property {{engine: string, workers: number}} [cluster]
 * @property {string} [waiting]
 * @property {Record<string, {succeeded: number, failed: number, killed: number, unfinished: number}>} tallies
 * @property {{name: string, verdict: string, summary: string}[]} checks
 * @property {Finding[]} findings
 * @property {string[]} [notes]
 * @property {Server[]} [servers]
 * @property {Reducer[]} [reducers]
 * @property {{key: string, records: number, attempt: string}[]} [keys]
 * @property {{kind: string, summary: string, detail?: string, stderr?: string}[]} [failures]
 * @property {{label: string, counters: {label: string, value: string}[]}[]} [counters]
 * @property {[string, string][]} [settings]
 * @property {[string, string, string][]} [differences]
 */

/** @typedef {Summary & Details} View */

/** @typedef {{number: number, attempt: string, records: number, keys?: number}} Reducer */

/**
 * @typedef {object} Finding
 * @property {string} cause
 * @property {number} seconds
 * @property {string} summary
 * @property {string} advice
 * @property {string} try
 * @property {string[] | null} evidence
 * @property {string[] | null} attempts
 * @property {string[] | null} hosts
 * @property {string[] | null} workers
 * @property {string[] | null} fix
 */

/**
 * @typedef {object} Server
 * @property {string} name
 * @property {{name: string, host: string, slots: number, memory_bytes: number, joined_ms: number}} [worker]
 * @property {string} [state] a worker's
 * @property {string} [reason] why it was lost or avoided
 * @property {{busy: number, io_wait: number}} [load]
 * @property {{name: string, bars?: Bar[]}[]} lanes
 */

/**
 * @typedef {object} Bar
 * @property {string} id
 * @property {string} [kind] absent for a map
 * @property {string} [state] absent for a success
 * @property {number} from
 * @property {number} to
 * @property {number[]} [stages] where a reduce's wait, shuffle and sort end
 * @property {boolean} [unstarted]
 * @property {boolean} [speculative]
 * @property {boolean} [local]
 * @property {boolean} [lost]
 * @property {number} [step] its place on the critical path
 * @property {number} [step_from]
 * @property {number} [in]
 * @property {number} [out]
 * @property {string} [input]
 * @property {string} [part]
 * @property {number} [failure]
 * @property {number} row the index of its lane, which Layout adds
 */

/** @typedef {{server: Server, name: string, first: boolean, bars: Bar[]}} Row */

/** A job's lanes from top to bottom, and ways to find its bars. */
export class Layout {
  /** @type {Row[]} */
  rows = [];
  /** @type {Bar[]} */
  bars = [];
  /** @type {Bar[]} */
  path = [];
  /** @type {Map<string, Bar> | undefined} */
  index;

  /** @param {View} view @param {boolean} lastFirst puts the servers that worked latest at the top */
  constructor(view, lastFirst = false) {
    this.view = view;
    const servers = [...(view.servers ?? [])];
    const names = servers.map((server) => server.name).filter(Boolean);
    const domain = /\.[a-z].*/.exec(names[0] ?? "")?.[0] ?? "";
    /** What all the servers' names end with, which labels can do without. */
    this.domain = names.every((name) => name.endsWith(domain)) ? domain : "";
    if (lastFirst) {
      const ends = new Map(servers.map((s) => [s, s.lanes.reduce((end, lane) => Math.max(end, lane.bars?.at(-1)?.to ?? 0), 0)]));
      servers.sort((a, b) => (ends.get(b) ?? 0) - (ends.get(a) ?? 0));
    }
    for (const server of servers) {
      for (const [i, { name, bars = [] }] of server.lanes.entries()) {
        for (const bar of bars) {
          bar.row = this.rows.length;
          this.bars.push(bar);
          if (bar.step) this.path[bar.step - 1] = bar;
        }
        this.rows.push({ server, name, first: i === 0, bars });
      }
    }
  }

  /** @param {string} id */
  find(id) {
    this.index ??= new Map(this.bars.map((bar) => [bar.id, bar]));
    return this.index.get(id);
  }
}

/** The index of the last bar that starts by a time, or else 0. @param {Bar[]} bars @param {number} time */
export function indexAt(bars, time) {
  let low = 0;
  for (let high = bars.length - 1; low < high; ) {
    const middle = (low + high + 1) >> 1;
    if (bars[middle].from <= time) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** How far a time is from a bar. @param {Bar} bar @param {number} time */
export function distance(bar, time) {
  return Math.max(0, bar.from - time, time - bar.to);
}

/** @param {Bar[]} bars @param {number} time @returns {Bar | undefined} */
export function nearest(bars, time) {
  const at = indexAt(bars, time);
  return bars[at + 1] && distance(bars[at + 1], time) < distance(bars[at], time) ? bars[at + 1] : bars[at];
}

/** @param {Bar} bar */
export function hasFailed(bar) {
  return bar.state === "FAILED" || bar.state === "ERROR";
}

/** Whether a finding's hosts or workers include a server. @param {Set<string>} names @param {Server} server */
export function isNamed(names, { name, worker }) {
  return worker ? names.has(worker.name) || names.has(worker.host.toLowerCase()) : names.has(name);
}

/** A finding's workers where it names any, since others may share their hosts. @param {Finding} finding */
export function placesOf({ workers, hosts }) {
  return workers?.length ? workers : hosts ?? [];
}
