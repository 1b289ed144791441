// Noticing what another tab, a command or a restart has changed. Every panel reloads on one signal,
// so that they agree.

import { get } from "./api.js";
import { $, announce, on } from "./dom.js";

const POLL_MS = 2000;
const WHILE_INDEXING_MS = 10_000; // the library then changes all the time
let seen = {};
let reloaded = 0;
let indexing = false;
let timer = null;

export async function watch() {
  clearTimeout(timer);
  const versions = await get("versions").catch((error) => error);
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(watch, POLL_MS);
  const failed = versions instanceof Error;
  Object.assign($("offline"), { hidden: !failed, textContent: failed ? versions.message : "" });
  if (failed) return;
  if (versions.library !== seen.library && !(indexing && Date.now() - reloaded < WHILE_INDEXING_MS)) {
    [seen, reloaded] = [versions, Date.now()];
    announce("library");
  }
  for (const part of ["lists", "cameras"]) if (seen[part] !== (seen[part] = versions[part])) announce(part);
  announce("job");
}

// Files are renamed and drives unplugged without the library knowing, so a return looks again.
function lookAgain() {
  [seen, reloaded] = [{}, 0];
  watch();
}

on("stale", lookAgain);
on("jobs", (active) => (indexing = active.some((job) => job.kind === "index")));
addEventListener("focus", lookAgain);
document.addEventListener("visibilitychange", () => document.hidden || lookAgain());
