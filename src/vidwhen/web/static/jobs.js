// Following indexing and training. Only the job in hand and the last to end take up room.

import { latest, send } from "./api.js";
import { $, announce, counted, iconButton, make, on, showRows } from "./dom.js";
import { showHeadway } from "./working.js";

const POLL_MS = 500;
const ask = latest();
let jobs = null;
let timer = null;

const isActive = ({ state }) => state === "waiting" || state === "running";
const hasTrouble = ({ error, result, warnings }) => Boolean(error || result?.failures || warnings.length);
const titleOf = ({ kind, title }) => `${kind === "index" ? "Index" : "Train on"} ${title}`;

async function dismiss(...some) {
  await Promise.all(some.map(({ number }) => send("DELETE", `jobs/${number}`)));
  await poll();
}

export function jobRow(title, label, onStop, ...body) {
  const heading = make("div", { className: "row" }, make("strong", { className: "grow cut", title }, title), iconButton("✕", label, onStop));
  return make("li", {}, heading, ...body);
}

function outcome({ kind, state, error, result }) {
  if (state === "failed") return error;
  if (state === "stopped") return "Stopped. What was done is kept.";
  if (kind === "train") return result.trained ? `${result.name} is ready, under Labels.` : "Training did not clearly help. See Labels.";
  const parts = [result.indexed && `${result.indexed} indexed`, result.unchanged && `${result.unchanged} already in the library`, result.passed_over.removed && `${result.passed_over.removed} removed earlier and left out`].filter(Boolean);
  return parts.length ? `Done: ${parts.join(", ")}.` : result.failures ? "Nothing was added." : "There are no videos there.";
}

function endedRow(job) {
  const listed = (summary, texts) => make("details", {}, summary, ...texts.map((text) => make("p", {}, text)));
  const { result, warnings } = job;
  return jobRow(titleOf(job), "Dismiss", () => dismiss(job),
    make("p", { className: job.error ? "bad" : "hint", role: "status" }, outcome(job)),
    Boolean(result?.failures) && listed(make("summary", { className: "bad" }, `${counted(result.failures, "file")} could not be read`), result.failed.map(({ error }) => error)),
    warnings.length === 1 && make("p", { className: "hint" }, warnings[0]),
    warnings.length > 1 && listed(make("summary", {}, counted(warnings.length, "warning")), warnings));
}

function showActive([job, ...waiting]) {
  showRows($("active-job"), job ? [{ number: job.number }] : [], () =>
    jobRow(titleOf(job), "Stop", () => dismiss(job), make("progress", { ariaLabel: titleOf(job) }), make("p", { className: "hint" })));
  $("waiting-jobs").hidden = !waiting.length;
  $("waiting-count").textContent = `${waiting.length} more waiting`;
  $("stop-waiting").onclick = () => dismiss(...waiting);
  if (!job) return;
  // Training has many steps, and the time left is only that of one.
  const headway = job.kind === "train" ? { ...job, step: "Training", seconds_left: null } : job;
  showHeadway($("active-job").querySelector("progress"), $("active-job").querySelector("p"), headway);
}

function showEnded([last, ...earlier]) {
  showRows($("last-job"), last ? [last] : [], endedRow);
  showRows($("earlier-jobs"), earlier, endedRow);
  const troubled = earlier.filter(hasTrouble).length;
  $("earlier").hidden = !earlier.length;
  $("earlier-count").textContent = `${counted(earlier.length, "earlier job")}${troubled ? `, ${troubled} with something to read` : ""}`;
  $("clear-jobs").onclick = () => dismiss(last, ...earlier);
}

async function poll() {
  clearTimeout(timer);
  const now = await ask("jobs").catch(() => null); // watch.js says so, and asks again
  if (!now) return;
  const before = new Map(jobs?.map((job) => [job.number, job]));
  const justEnded = jobs && now.some((job) => !isActive(job) && job.state !== before.get(job.number)?.state);
  const active = (jobs = now).filter(isActive);
  showActive(active);
  showEnded(jobs.filter((job) => !isActive(job)).reverse());
  $("jobs").hidden = !jobs.length && !$("transfers").children.length;
  announce("jobs", active);
  if (justEnded) announce("stale");
  if (active.length) timer = setTimeout(poll, POLL_MS);
}

on("job", poll);
