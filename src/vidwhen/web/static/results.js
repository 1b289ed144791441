// The results. All that is shown is worked out afresh from the server's answer and the user's trims.

import { get } from "./api.js";
import { makeCard, showCard } from "./card.js";
import { $, announce, later, make, on } from "./dom.js";
import { say, sayFailure } from "./heading.js";
import { showVerdict, welcome } from "./verdict.js";
import { patiently } from "./working.js";

const FIRST_PAGE = 10;
const PAGE = 20;
const MOST_AT_ONCE = 1000;
const RERANKED = 5; // the server checks these together
const CHECKED_AT_ONCE = 2;
const SKELETON_AFTER_MS = 250;

const divider = make("li", { className: "divider" }, "Guesses");
const waiting = Array.from({ length: 4 }, () => make("li", { className: "card waiting" }));
let query = null; // {values, text, verify, scope}
let stop = new AbortController(); // ends all that was begun for it
let answer = null; // {...the latest page, moments: those of every page, warnings, rough, checked}
let trims = new Map(); // by keyOf, each a span
let verdicts = new Map(); // by keyOf, what the verifier made of it
let cards = new Map(); // by keyOf
let opened = null; // the key of the one in the player
let outdated = false; // whether more has been indexed since
let indexing = false;

const keyOf = ({ id, start, end, matched, track }) => `${id} ${start} ${end} ${matched} ${track}`;
const search = (page) => patiently(stop, (options) => get("search", { ...query.values, ...page }, options));
const isLikely = (moment) => moment.found;
const checksEach = () => query.verify && !query.values.all;

const trimmed = (moment, span) => span && { ...span, box: null, recorded_at: later(moment.recorded_at, span.start - moment.start) };

function results() {
  // While indexing goes on, a later page can repeat a moment.
  const distinct = new Map(answer?.moments.map((moment) => [keyOf(moment), moment]));
  const check = checksEach() ? (answer?.checked < answer?.moments.length ? "checking" : "unchecked") : null;
  const shown = [...distinct].map(([key, moment]) => ({ ...moment, key, text: query.text, calibrated: answer.calibrated, check, ...verdicts.get(key), ...trimmed(moment, trims.get(key)) }));
  return verdicts.size ? shown.sort((a, b) => b.score - a.score) : shown;
}

function show() {
  const shown = query ? results() : [];
  const before = cards;
  cards = new Map(shown.map(({ key }) => [key, before.get(key) ?? makeCard()]));
  // Or the old thumbnails would hold the browser's few connections.
  for (const [key, card] of before) if (!cards.has(key)) card.querySelector("img")?.removeAttribute("src");
  const items = shown.map((moment) => showCard(cards.get(moment.key), moment, moment.key === opened));
  const likely = shown.findIndex((moment) => !isLikely(moment));
  if (likely > 0 && answer.calibrated) items.splice(likely, 0, divider);
  if (items.length !== $("cards").children.length || items.some((item, place) => item !== $("cards").children[place])) {
    const focused = document.activeElement;
    $("cards").replaceChildren(...items);
    focused.focus({ preventScroll: true });
  }
  $("more").hidden = !answer || answer.rough || answer.next_offset === null;
  if (!query) welcome();
  else if (answer) showVerdict({ query, answer, results, notes: [checkingNote(), ...answer.warnings], outdated });
  announce("results", shown);
}

function start(asked) {
  if (JSON.stringify(asked?.values) !== JSON.stringify(query?.values)) [trims, opened] = [new Map(), null];
  [query, answer] = [asked, null];
  restart();
  show();
  if (!query) return;
  say($("verdict"), "", query.values.all ? "Looking for every match…" : "Searching…");
  load(async () => {
    if (query.values.all) return take(await search({ verify: query.verify }));
    const first = await search({ top: FIRST_PAGE, quick: true });
    const rough = first.moments.some((moment) => moment.rough && !moment.missing);
    take({ ...first, rough });
    if (rough) take(await search({ top: FIRST_PAGE }));
  });
}

function restart() {
  stop.abort();
  [stop, verdicts, outdated] = [new AbortController(), new Map(), false];
}

/** Asks again for as many as are on show, which stay there meanwhile. */
function refresh() {
  if (!answer) return start(query);
  const top = Math.min(Math.max(answer.moments.length, FIRST_PAGE), MOST_AT_ONCE);
  restart();
  load(async () => take(await search(query.values.all ? { verify: query.verify } : { top })));
}

function loadMore() {
  load(async () => {
    const page = await search({ top: PAGE, offset: answer.next_offset });
    const warnings = [...new Set([...answer.warnings, ...page.warnings])];
    take({ ...answer, ...page, warnings, moments: [...answer.moments, ...page.moments] });
  });
}

async function load(work) {
  const begun = stop;
  const timer = setTimeout(() => answer || begun !== stop || $("cards").append(...waiting), SKELETON_AFTER_MS);
  $("more").hidden = true;
  try {
    await work();
  } catch (error) {
    if (begun !== stop) return;
    waiting.forEach((card) => card.remove());
    sayFailure($("verdict"), "The search", error, () => announce("search-again"));
  } finally {
    clearTimeout(timer);
  }
}

function take(given) {
  answer = { checked: 0, verifying: false, ...given };
  if (checksEach() && !answer.rough && !answer.verifying) verifyResults();
  show();
  announce("answer", answer);
}

// Results are on show already. Each is confirmed or demoted as the verifier gets to it.
async function verifyResults() {
  const begun = stop;
  answer.verifying = true;
  try {
    while (answer.checked < answer.moments.length) {
      const top = Math.min(answer.checked ? CHECKED_AT_ONCE : RERANKED, answer.moments.length - answer.checked);
      const page = await search({ top, offset: answer.checked, verify: true });
      answer.checked += top;
      answer.warnings = [...new Set([...answer.warnings, ...page.warnings])];
      page.moments.forEach(takeVerdict);
      if (page.moments.some((moment) => moment.verified)) $("verify-size").hidden = true;
      show();
    }
  } catch (error) {
    if (begun !== stop) return;
    answer.warnings.push(`Verifying did not finish. ${error.message}`);
    answer.checked = answer.moments.length;
    if (stop.signal.aborted) stop = new AbortController(); // later pages can still be had
  }
  answer.verifying = false;
  show();
}

function takeVerdict(judged) {
  const before = answer.moments.find((moment) => keyOf(moment) === keyOf(judged));
  const { found, score, verified, verdict, note } = judged;
  const outcome = found ? "confirmed" : before?.found ? "demoted" : "checked";
  verdicts.set(keyOf(judged), { found, score, verified, verdict, note, check: verified ? outcome : "unchecked" });
}

function checkingNote() {
  if (answer.rough) return "Looking closely, for better ends and for brief or small things…";
  if (!answer.verifying) return null;
  if (!answer.checked && !$("verify-size").hidden) return "Downloading the verifier (1.5 GB, once), then checking these…";
  return `Verifying: ${answer.checked} of ${answer.moments.length} checked…`;
}

get("verifier").then(({ prepared }) => ($("verify-size").hidden = prepared));
$("more").onclick = loadMore;
new IntersectionObserver((seen) => {
  if (seen.at(-1).isIntersecting && !$("more").hidden && document.activeElement !== $("more")) loadMore();
}).observe($("more"));

on("asked", start);
on("trimmed", ({ source, span }) => cards.has(source.card) && (trims.set(source.card, span), show()));
on("marked", ({ source }) => opened !== (opened = source.card ?? null) && show());
on("closed", () => opened && ((opened = null), show()));
on("holdings", ({ changed }) => {
  if (!query) return welcome();
  if (!changed) return;
  // Indexing changes the library all the time, and cards must not jump under the pointer.
  if (!indexing || (answer && !answer.moments.some(isLikely) && !query.values.region)) return refresh();
  outdated = true;
  show();
});
on("jobs", (active) => {
  if (indexing === (indexing = active.some((job) => job.kind === "index")) || !answer) return;
  if (outdated && !indexing) refresh();
  else show();
});
