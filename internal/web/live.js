// The live pages: the list of jobs, and a job as it runs. They poll, and only while they can be seen.

import { el, fill, progressBar, statePill, table } from "../report/assets/dom.js";
import { clockText, durationText } from "../report/assets/format.js";
import { Report } from "../report/assets/report.js";

/** @import { Summary, View } from "../report/assets/view.js" */

/** Asks the server, with proof of a token. The comment on the Go package says why. */
class Client {
  /** The token of `kozo ui` is remembered, so that a job's address works without one. */
  remembered = localStorage.getItem("kozo-token");
  given = new URLSearchParams(location.hash.slice(1)).get("token");
  /** @type {string | null} */
  accepted = null;
  challenge = "";

  /** @param {string} path @param {string} method */
  async ask(path, method = "GET") {
    const tokens = [...new Set([this.remembered, this.given])].filter((token) => token !== null);
    let response = await this.send(path, method, this.accepted);
    for (const token of tokens) {
      if (response.status !== 401) break;
      this.challenge = (response.headers.get("WWW-Authenticate") ?? "").replace("Kozo ", "");
      this.accepted = token;
      response = await this.send(path, method, token);
    }
    if (response.status === 401) {
      throw new Error("This needs a token. Open the whole address that the job printed, or the one that “kozo ui” printed.");
    }
    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  /** @param {string} path @param {string} method @param {string | null} token */
  async send(path, method, token) {
    const headers = new Headers();
    if (token) {
      const bytes = new TextEncoder();
      const key = await crypto.subtle.importKey("raw", bytes.encode(token), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
      const proof = new Uint8Array(await crypto.subtle.sign("HMAC", key, bytes.encode(this.challenge)));
      headers.set("Authorization", "Kozo " + Array.from(proof, (byte) => byte.toString(16).padStart(2, "0")).join(""));
    }
    return fetch(path, { method, headers }).catch(() => {
      throw new Error("Nothing is serving this page now. Run “kozo ui”, and it will carry on.");
    });
  }
}

/**
 * Calls step until it returns false, and shows its errors. A large job is asked less often, to leave it its cores.
 * @param {HTMLElement} banner @param {number} pause @param {() => Promise<boolean>} step
 */
async function poll(banner, pause, step) {
  for (let again = true; again; ) {
    const began = performance.now();
    try {
      again = await step();
      banner.textContent = "";
    } catch (error) {
      banner.textContent = error instanceof Error ? error.message : String(error);
    }
    await new Promise((resume) => setTimeout(resume, Math.max(pause, 5 * (performance.now() - began))));
    if (document.hidden) await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
  }
}

/** @param {Client} client @param {HTMLElement} root @param {HTMLElement} banner */
function followList(client, root, banner) {
  const filter = el("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the jobs", oninput: () => draw() });
  const list = el("div", { class: "card" });
  /** @type {Summary[]} */
  let jobs = [];
  let shown = "";
  const draw = () => {
    const word = filter.value.toLowerCase();
    const matches = jobs.filter((job) => [job.id, job.name, job.user, job.state].join(" ").toLowerCase().includes(word));
    fill(list, jobs.length === 0 ? el("p", { class: "muted" }, "No job has run yet.") : table(
      ["Job", "State", "Maps", "Reduces", "Started", "#Time", "User"], matches, (job) => [
        el("a", { href: `/jobdetails.jsp?jobid=${encodeURIComponent(job.id)}`, id: job.id }, job.name || job.id,
          el("small", { class: "mono" }, job.id)),
        statePill(job.state),
        progressBar("map", job.map_progress, job.maps_done, job.maps),
        progressBar("reduce", job.reduce_progress, job.reduces_done, job.reduces),
        clockText(job.submit_ms),
        job.submit_ms ? durationText((job.finish_ms ?? job.updated_ms ?? job.submit_ms) - job.submit_ms) : "",
        job.user,
      ], 200));
  };
  root.append(el("header", { class: "heading" }, el("h1", {}, "Jobs"), filter), list);
  document.title = "Jobs · kozo";
  return poll(banner, 1000, async () => {
    const text = await (await client.ask("/api/jobs")).text();
    if (client.accepted) localStorage.setItem("kozo-token", client.accepted);
    if (text !== shown) {
      shown = text;
      jobs = JSON.parse(text).reverse();
      jobs.sort((a, b) => Number(b.state === "RUNNING") - Number(a.state === "RUNNING"));
      draw();
    }
    return true;
  });
}

/** @param {Client} client @param {HTMLElement} root @param {HTMLElement} banner @param {string} job */
function followJob(client, root, banner, job) {
  const query = `?jobid=${encodeURIComponent(job)}`;
  const back = el("nav", { hidden: true }, el("a", { href: "/" }, "← All jobs"));
  root.append(back);
  const report = new Report(root, {
    kill: async () => void (await client.ask("/api/kill" + query, "POST")),
    log: async (attempt) => (await client.ask(`/api/log${query}&attempt=${encodeURIComponent(attempt)}`)).text(),
  });
  return poll(banner, 500, async () => {
    /** @type {View} */
    const view = await (await client.ask("/api/job" + query)).json();
    back.hidden = client.accepted !== client.remembered;
    document.title = `${view.name || view.id} · kozo`;
    report.show([view]);
    return view.state === "RUNNING";
  });
}

export function showLive() {
  const root = /** @type {HTMLElement} */ (document.querySelector("main"));
  const banner = el("p", { class: "banner", role: "alert" });
  root.append(banner);
  addEventListener("hashchange", () => location.reload());
  const job = new URLSearchParams(location.search).get("jobid");
  return job ? followJob(new Client(), root, banner, job) : followList(new Client(), root, banner);
}
