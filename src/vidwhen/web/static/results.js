// The list of results: fetching it a page at a time, and keeping it true.

import { get } from "./api.js";
import { makeCard, showCard } from "./card.js";
import { $, announce, make, on } from "./dom.js";
import { say, showVerdict, welcome } from "./verdict.js";

const FIRST_PAGE = 10;
const PAGE = 20;
const RERANKED = 5; // the server checks these together
const CHECKED_AT_ONCE = 2;
const SKELETON_AFTER_MS = 250;
const IDS_AT_ONCE = 100;

let query = null; // {values, text, verify, scope}
let stop = new AbortController(); // ends all that was begun for that query
let answer = null; // the latest page
let results = []; // in the order of the unverified ranking
let cards = new Map(); // by keyOf, each {moment, card}
let warnings = new Set();
let rough = false; // whether the results are from the index alone, and a close look is under way
let verifying = false;
let checked = 0; // how many of the results the verifier is done with
let outdated = false; // whether more has been indexed since

const keyOf = ({ id, start, matched }) => `${id} ${start} ${matched}`;
const moments = () => [...cards.values()].map(({ moment }) => moment);
const search = (page) => get("search", { ...query.values, ...page }, stop.signal);
const divider = () => make("li", { className: "divider" }, "Less likely");
const isLikely = (moment) => moment.verdict !== "guess";

function start(asked) {
  stop.abort();
  [query, stop, answer, results, cards, warnings] = [asked, new AbortController(), null, [], new Map(), new Set()];
  [rough, verifying, checked, outdated] = [false, false, 0, false];
  // Or the old thumbnails would hold the browser's few connections.
  for (const image of $("cards").querySelectorAll("img")) image.removeAttribute("src");
  $("cards").replaceChildren();
  $("more").hidden = true;
  if (!query) return welcome();
  const { all, region } = query.values;
  say("", all ? "Looking for every match…" : "Searching…", region && "A new region has to be watched once, which takes about as long as indexing.");
  loadPage();
}

async function loadPage() {
  const { signal } = stop;
  const waiting = Array.from({ length: 4 }, () => make("li", { className: "card waiting" }));
  const timer = setTimeout(() => $("cards").append(...waiting), SKELETON_AFTER_MS);
  $("more").hidden = true;
  try {
    if (results.length) return takePage(await search({ top: PAGE, offset: results.length }));
    if (query.values.all) return takePage(await search({ verify: query.verify }));
    const first = await search({ top: FIRST_PAGE, quick: true });
    clearTimeout(timer);
    waiting.forEach((card) => card.remove());
    rough = first.moments.some((moment) => moment.rough && !moment.missing);
    takePage(first);
    if (rough) replaceRough(await search({ top: FIRST_PAGE }));
  } catch (error) {
    if (signal.aborted) return;
    say("error", "The search failed", error.message, make("button", { onclick: () => announce("search-again") }, "Try again"));
  } finally {
    clearTimeout(timer);
    waiting.forEach((card) => card.remove());
  }
}

function takePage(page) {
  answer = page;
  for (const moment of answer.moments) addCard({ ...moment, text: query.text });
  $("more").hidden = rough || !answer.more;
  answer.warnings.forEach((warning) => warnings.add(warning));
  if (query.verify && !rough && !query.values.all) verifyResults();
  showHeading();
  announce("answer", { answer, results: moments() });
}

/** The player is left as it is, since someone may be trimming there. */
function replaceRough(page) {
  [rough, results, cards] = [false, [], new Map()];
  $("cards").replaceChildren();
  takePage(page);
}

function addCard(moment) {
  if (!isLikely(moment) && results.length && isLikely(results.at(-1)) && !$("cards").querySelector(".divider")) $("cards").append(divider());
  results.push(moment);
  // While indexing goes on, a later page can repeat a moment.
  if (cards.has(keyOf(moment))) return;
  if (query.verify && !query.values.all) moment.check = "checking";
  const card = makeCard(moment, () => moments().filter((other) => other.id === moment.id));
  cards.set(keyOf(moment), { moment, card });
  $("cards").append(card);
}

// Results are on show already. Each is confirmed or demoted as the verifier gets to it.
async function verifyResults() {
  if (verifying) return;
  const { signal } = stop;
  verifying = true;
  try {
    while (checked < results.length) {
      const top = Math.min(checked ? CHECKED_AT_ONCE : RERANKED, results.length - checked);
      const verified = await search({ top, offset: checked, verify: true });
      checked += top;
      verified.warnings.forEach((warning) => warnings.add(warning));
      verified.moments.forEach(takeVerdict);
      if (verified.moments.some((moment) => moment.verified)) $("verify-size").hidden = true;
      showInOrder();
    }
  } catch (error) {
    if (signal.aborted) return;
    warnings.add(`Verifying failed: ${error.message}`);
    checked = results.length;
  }
  for (const moment of moments()) if (moment.check === "checking") moment.check = "unchecked";
  verifying = false;
  showInOrder();
}

function takeVerdict(judged) {
  const { moment } = cards.get(keyOf(judged)) ?? {};
  if (!moment) return;
  const { found, score, verified, verdict, note } = judged;
  const outcome = verdict === "match" ? "confirmed" : moment.found && !found ? "demoted" : "checked";
  Object.assign(moment, { found, score, verified, verdict, note, check: verified ? outcome : "unchecked" });
}

function showInOrder() {
  const sorted = [...cards.values()].sort((a, b) => b.moment.score - a.moment.score);
  const items = sorted.map(({ moment, card }) => (showCard(card, moment), card));
  const matches = sorted.filter(({ moment }) => isLikely(moment)).length;
  if (matches && matches < items.length) items.splice(matches, 0, divider());
  const focused = document.activeElement;
  $("cards").replaceChildren(...items);
  focused.focus({ preventScroll: true });
  showHeading();
}

function checkingNote() {
  if (rough) return "Looking closely, for better ends and for brief or small things…";
  if (!verifying) return null;
  if (!checked && !$("verify-size").hidden) return "Downloading the verifier (2.0 GB, once), then checking these…";
  return `Verifying: ${checked} of ${results.length} checked…`;
}

function showHeading() {
  showVerdict({ query, answer, results: moments(), rough, notes: [checkingNote(), ...warnings], outdated });
}

/** Cards follow their videos through a renaming. A removal changes the ranking, so it is made again. */
async function followVideos() {
  const { signal } = stop;
  const ids = [...new Set(moments().map((moment) => moment.id))];
  for (let first = 0; first < ids.length; first += IDS_AT_ONCE) {
    const some = ids.slice(first, first + IDS_AT_ONCE);
    const videos = new Map((await get("videos", { id: some }, signal)).map((video) => [video.id, video]));
    if (videos.size < some.length) return announce("search-again");
    for (const { moment, card } of cards.values()) {
      const { name, video, missing, incomplete } = videos.get(moment.id) ?? moment;
      showCard(card, Object.assign(moment, { name, video, missing, incomplete }));
    }
  }
}

get("verifier").then(({ prepared }) => ($("verify-size").hidden = prepared));
$("more").onclick = loadPage;
new IntersectionObserver((seen) => {
  if (seen.at(-1).isIntersecting && !$("more").hidden && document.activeElement !== $("more")) loadPage();
}).observe($("more"));

on("asked", start);
on("library", followVideos);
on("holdings", ({ changed }) => {
  if (!query) return welcome();
  if (!changed || !answer) return;
  // Results that someone may be working with are not taken away unasked.
  if (!moments().some(isLikely) && $("player").hidden) return announce("search-again");
  outdated = true;
  showHeading();
});
