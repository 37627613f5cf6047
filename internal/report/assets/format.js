// Values as words.

/** @param {number | bigint} n */
export function numberText(n) {
  return n.toLocaleString("en-US");
}

/** @param {number} n @param {string} noun */
export function countText(n, noun) {
  return `${numberText(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {number} share */
export function percentText(share) {
  return `${(100 * share).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;
}

/** @param {number} n */
export function bytesText(n) {
  const unit = Math.min(4, Math.floor(Math.log2(Math.max(n, 1)) / 10));
  return `${(n / 1024 ** unit).toFixed(unit ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][unit]}`;
}

/** A length of time, to about three figures. @param {number} ms */
export function durationText(ms) {
  const seconds = Math.round(ms / 1000);
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (seconds < 60) return `${(ms / 1000).toFixed(ms < 10000 ? 2 : 1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

/** A place on an axis whose ticks are step apart. @param {number} ms @param {number} step @param {number} end */
export function tickText(ms, step, end) {
  if (end < 1000) return `${ms} ms`;
  const decimals = Math.max(0, 3 - Math.floor(Math.log10(step)));
  if (end < 120000) return `${(ms / 1000).toFixed(decimals)} s`;
  const seconds = ((ms % 60000) / 1000).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  const minutes = Math.floor(ms / 60000);
  return end < 3600000 ? `${minutes}:${seconds}` : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${seconds}`;
}

/** @param {number | undefined} ms since the epoch */
export function clockText(ms) {
  return ms ? new Date(ms).toLocaleString("sv-SE") : "";
}

/** An attempt's id without the job's, such as m_000012_0. @param {string} id */
export function shortID(id) {
  return id.split("_").slice(-3).join("_");
}

/** Turns a name such as hot-key into a title. @param {string} name */
export function titleText(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll("-", " ");
}
