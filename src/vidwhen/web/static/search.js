// Asking, and the list of results.

import { get } from "./api.js";
import { makeCard, showScore } from "./card.js";
import { $, announce, counted, formatSpan, make, on } from "./dom.js";

const FIRST_PAGE = 10;
const PAGE = 20;
const RERANKED = 5; // the server checks these together
const CHECKED_AT_ONCE = 2;
const SKELETON_AFTER_MS = 250;

let asked = null; // {text} or {like, start, end}
let scope = null; // one video, or the whole library
let example = null;
let model = null;
let results = []; // in the order of the unverified ranking
let cards = new Map(); // by keyOf, each {moment, card}
let warnings = new Set();
let pending = null;
let verifying = null;
let checked = 0; // how many of the results the verifier is done with
let videos = null;

const keyOf = ({ id, start, matched }) => `${id} ${start} ${matched}`;
const verifies = () => $("verify").checked && Boolean(asked?.text);

function say(kind, title, ...lines) {
  $("verdict").className = kind;
  const paragraphs = lines.filter(Boolean).map((line) => make("p", {}, line));
  $("verdict").replaceChildren(make("h2", {}, title), ...paragraphs);
}

function welcome() {
  if (videos) say("welcome", "What are you looking for?", "Describe what is seen, or type words that are said. “A red car on a wet road” does better than “the accident”.");
  else say("welcome", "Add some footage", "Name a folder in the Library panel, or drop a video on this page. Your files are only ever read.");
}

function showChips() {
  const chip = (text, onclick) => make("button", { className: "cut", title: "Remove", onclick }, `${text}  ✕`);
  const filters = [...$("filters").elements].filter((input) => input.name && input.value);
  $("chips").replaceChildren(...[
    scope && chip(`Only in ${scope.name}`, () => ((scope = null), start())),
    example && chip(`Like ${example.name}, ${formatSpan(example)}`, askSentence),
    model && !example && chip(`Using ${model}`, () => announce("choose-model", null)),
    ...filters.map((input) => chip(`${input.labels[0].textContent.trim()} ${input.value}`, () => ((input.value = ""), start()))),
  ].filter(Boolean));
}

function askSentence() {
  const text = $("sentence").value.trim();
  [asked, example] = [text ? { text } : null, null];
  start();
}

function start() {
  pending?.abort();
  verifying?.abort();
  showChips();
  [results, cards, verifying, checked] = [[], new Map(), null, 0];
  // Or the old thumbnails would hold the browser's few connections.
  for (const image of $("cards").querySelectorAll("img")) image.removeAttribute("src");
  $("cards").replaceChildren();
  $("more").hidden = true;
  if (!asked) return welcome();
  say("", "Searching…");
  loadPage();
}

function search(page, signal) {
  const filters = Object.fromEntries(new FormData($("filters")));
  return get("search", { ...asked, ...filters, video: scope?.id, ...page }, signal);
}

async function loadPage() {
  const own = (pending = new AbortController());
  const first = !results.length;
  const waiting = Array.from({ length: 4 }, () => make("li", { className: "card waiting" }));
  const timer = setTimeout(() => $("cards").append(...waiting), SKELETON_AFTER_MS);
  $("more").hidden = true;
  try {
    const answer = await search({ top: first ? FIRST_PAGE : PAGE, offset: results.length }, own.signal);
    for (const moment of answer.moments) addCard({ ...moment, text: asked.text ?? example.text });
    $("more").hidden = !answer.more;
    if (first) warnings = new Set(answer.warnings);
    if (verifies()) verifyResults();
    showVerdict();
  } catch (error) {
    if (own.signal.aborted) return;
    say("error", "The search failed", error.message);
    $("verdict").append(make("button", { onclick: start }, "Try again"));
  } finally {
    clearTimeout(timer);
    waiting.forEach((card) => card.remove());
  }
}

const divider = () => make("li", { className: "divider" }, "Less likely");
const isLikely = (moment) => moment.verdict !== "guess";

function addCard(moment) {
  if (!isLikely(moment) && results.length && isLikely(results.at(-1)) && !$("cards").querySelector(".divider")) $("cards").append(divider());
  results.push(moment);
  // While indexing goes on, a later page can repeat a moment.
  if (cards.has(keyOf(moment))) return;
  if (verifies()) moment.check = "checking";
  const card = makeCard(moment, () => results.filter((other) => other.id === moment.id));
  cards.set(keyOf(moment), { moment, card });
  $("cards").append(card);
}

// Results are on show already. Each is confirmed or demoted as the verifier gets to it.
async function verifyResults() {
  if (verifying) return;
  const own = (verifying = new AbortController());
  try {
    while (checked < results.length) {
      const top = Math.min(checked ? CHECKED_AT_ONCE : RERANKED, results.length - checked);
      const answer = await search({ top, offset: checked, verify: true }, own.signal);
      checked += top;
      answer.warnings.forEach((warning) => warnings.add(warning));
      answer.moments.forEach(takeVerdict);
      if (answer.moments.some((moment) => moment.verified)) $("verify-size").hidden = true;
      showInOrder();
    }
  } catch (error) {
    if (own.signal.aborted) return;
    warnings.add(`Verifying failed: ${error.message}`);
    checked = results.length;
  }
  for (const { moment } of cards.values()) if (moment.check === "checking") moment.check = "unchecked";
  verifying = null;
  showInOrder();
}

function takeVerdict(answer) {
  const { moment } = cards.get(keyOf(answer)) ?? {};
  if (!moment) return;
  const { found, score, verified, verdict, note } = answer;
  const outcome = verdict === "match" ? "confirmed" : moment.found && !found ? "demoted" : "checked";
  Object.assign(moment, { found, score, verified, verdict, note, check: verified ? outcome : "unchecked" });
}

function showInOrder() {
  const sorted = [...cards.values()].sort((a, b) => b.moment.score - a.moment.score);
  const items = sorted.map(({ moment, card }) => (showScore(card, moment), card));
  const matches = sorted.filter(({ moment }) => isLikely(moment)).length;
  if (matches && matches < items.length) items.splice(matches, 0, divider());
  const focused = document.activeElement;
  $("cards").replaceChildren(...items);
  focused.focus({ preventScroll: true });
  showVerdict();
}

function checkingNote() {
  if (!verifying) return null;
  if (!checked && !$("verify-size").hidden) return "Downloading the verifier (2.0 GB, once), then checking these…";
  return `Verifying: ${checked} of ${results.length} checked…`;
}

function showVerdict() {
  const [matches, possible] = ["match", "possibly"].map((verdict) => results.filter((moment) => moment.verdict === verdict));
  const [more, notes] = [!$("more").hidden, [checkingNote(), ...warnings]];
  const subject = asked.text ? `“${asked.text.slice(0, 200)}”` : "that moment";
  if (matches.length) {
    const count = `${matches.length}${more && matches.length === results.length ? "+" : ""}`;
    say("", `${count} ${matches.length === 1 ? "match" : "matches"} for ${subject}`, ...notes);
  } else if (possible.length) {
    const advice = asked.text && !verifies() && possible[0].matched === "picture" ? " Switch on Verify for a second opinion." : "";
    say("unsure", "Possibly", `Something may fit ${subject}, but not clearly.${advice}`, ...notes);
  } else if (videos === 0) {
    welcome();
  } else {
    const where = scope ? scope.name : counted(videos ?? 0, "video");
    const guesses = results.length ? "The best guesses are below." : "Try fewer filters.";
    say("absent", "Not here", `Nothing in ${where} clearly fits ${subject}. ${guesses}`, ...notes);
  }
}

$("ask").onsubmit = (event) => {
  event.preventDefault();
  announce("close");
  askSentence();
};
$("filters").onsubmit = (event) => (event.preventDefault(), start());
$("filters").onreset = () => setTimeout(start);
$("show-filters").onclick = () => {
  $("filters").hidden = !$("filters").hidden;
  $("show-filters").ariaExpanded = !$("filters").hidden;
};
$("verify").onchange = start;
get("verifier").then(({ prepared }) => ($("verify-size").hidden = prepared));
$("more").onclick = loadPage;
new IntersectionObserver((seen) => {
  if (seen.at(-1).isIntersecting && !$("more").hidden && document.activeElement !== $("more")) loadPage();
}).observe($("more"));

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    $("sentence").select();
  }
});

on("scope", (video) => {
  scope = video;
  start();
  if (!asked) $("sentence").focus();
});
on("like", (moment) => {
  [asked, example] = [{ like: moment.id, start: moment.start, end: moment.end }, moment];
  announce("close");
  start();
});
on("model", (name) => {
  if (name === model) return;
  model = name;
  start();
});
on("holdings", (status) => {
  const wasEmpty = !videos;
  videos = status.videos;
  if (!asked || (wasEmpty && videos && !results.length)) start();
});
