// Following indexing and training.

import { get, send } from "./api.js";
import { $, announce, counted, formatTime, iconButton, make, on } from "./dom.js";

const POLL_MS = 500;
const POLLS_BETWEEN_LISTINGS = 20;
const rows = new Map();
let timer = null;
let polls = 0;

export function jobRow(title, onStop) {
  const bar = make("progress", { ariaLabel: title });
  const words = make("p", { className: "hint" });
  const heading = make("div", { className: "row" },
    make("strong", { className: "grow cut" }, title), iconButton("✕", "Stop, or dismiss", onStop));
  const element = make("li", {}, heading, bar, words);
  $("jobs").append(element);
  return { element, bar, words };
}

function outcome({ kind, state, error, result }) {
  if (state === "failed") return error;
  if (state === "stopped") return "Stopped. What was done is kept.";
  if (kind === "train") return `${result.name} is ready, under Labels.`;
  return `Done: ${result.indexed} indexed, ${result.unchanged} unchanged.`;
}

function update(row, job) {
  if (row.ended) return;
  if (job.state === "waiting" || job.state === "running") {
    if (job.share) row.bar.value = job.share;
    else row.bar.removeAttribute("value");
    const left = job.seconds_left === null ? "" : `, ${formatTime(job.seconds_left, 0)} left`;
    const starting = job.kind === "index" ? "Starting. The first time, this downloads the encoder." : "Starting";
    row.words.textContent = job.state === "waiting" ? "Waiting" : (job.step || starting) + left;
    return;
  }
  row.ended = true;
  row.bar.remove();
  Object.assign(row.words, { textContent: outcome(job), className: job.error ? "bad" : "hint", role: "status" });
  const listed = (title, texts) => make("details", {}, title, ...texts.map((text) => make("p", {}, text)));
  if (job.result?.failures) {
    const title = make("summary", { className: "bad" }, `${counted(job.result.failures, "file")} could not be read`);
    row.element.append(listed(title, job.result.failed.map(({ error }) => error)));
  }
  if (job.warnings.length) row.element.append(listed(make("summary", {}, counted(job.warnings.length, "warning")), job.warnings));
}

async function poll() {
  clearTimeout(timer);
  const jobs = await get("jobs");
  for (const [number, row] of rows) {
    if (!jobs.some((job) => job.number === number)) row.element.remove(), rows.delete(number);
  }
  const ended = new Set();
  for (const job of jobs) {
    if (!rows.has(job.number)) {
      const title = `${job.kind === "index" ? "Index" : "Train on"} ${job.title}`;
      rows.set(job.number, jobRow(title, () => send("DELETE", `jobs/${job.number}`).then(poll)));
    }
    const row = rows.get(job.number);
    const hadEnded = row.ended;
    update(row, job);
    if (row.ended && !hadEnded) ended.add(job.kind);
  }
  for (const kind of ended) announce("ended", { kind });
  const active = jobs.filter((job) => !rows.get(job.number).ended);
  announce("jobs", active);
  if (active.some((job) => job.kind === "index") && ++polls % POLLS_BETWEEN_LISTINGS === 0) announce("indexing");
  clearTimeout(timer);
  if (active.length) timer = setTimeout(poll, POLL_MS);
}

on("job", poll);
poll();
