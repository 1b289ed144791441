// Asking, and the list of results.

import { get } from "./api.js";
import { makeCard } from "./card.js";
import { $, announce, counted, formatSpan, make, on } from "./dom.js";

const FIRST_PAGE = 10;
const PAGE = 20;
const SKELETON_AFTER_MS = 250;

let asked = null; // {text} or {like, start, end}
let scope = null; // one video, or the whole library
let example = null;
let model = null;
let results = [];
let pending = null;
let videos = null;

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
  showChips();
  results = [];
  // Or the old thumbnails would hold the browser's few connections.
  for (const image of $("cards").querySelectorAll("img")) image.removeAttribute("src");
  $("cards").replaceChildren();
  $("more").hidden = true;
  if (!asked) return welcome();
  say("", "Searching…");
  loadPage();
}

async function loadPage() {
  const own = (pending = new AbortController());
  const first = !results.length;
  const waiting = Array.from({ length: 4 }, () => make("li", { className: "card waiting" }));
  const timer = setTimeout(() => $("cards").append(...waiting), SKELETON_AFTER_MS);
  $("more").hidden = true;
  try {
    const page = { top: first ? FIRST_PAGE : PAGE, offset: results.length, video: scope?.id };
    const filters = Object.fromEntries(new FormData($("filters")));
    const answer = await get("search", { ...asked, ...filters, ...page }, own.signal);
    for (const moment of answer.moments) addCard({ ...moment, text: asked.text ?? example.text });
    $("more").hidden = !answer.more;
    if (first || results[0].found) showVerdict(answer);
  } catch (error) {
    if (own.signal.aborted) return;
    say("error", "The search failed", error.message);
    $("verdict").append(make("button", { onclick: start }, "Try again"));
  } finally {
    clearTimeout(timer);
    waiting.forEach((card) => card.remove());
  }
}

function addCard(moment) {
  if (!moment.found && results.at(-1)?.found) {
    $("cards").append(make("li", { className: "divider" }, "Less likely"));
  }
  // While indexing goes on, a later page can repeat a moment.
  const repeated = results.some((other) => other.id === moment.id && other.start === moment.start && other.matched === moment.matched);
  results.push(moment);
  const others = () => results.filter((other) => other.id === moment.id);
  if (!repeated) $("cards").append(makeCard(moment, others));
}

function showVerdict({ more, warnings }) {
  const matches = results.filter((moment) => moment.found).length;
  const subject = asked.text ? `“${asked.text.slice(0, 200)}”` : "that moment";
  if (matches) {
    const count = `${matches}${more && matches === results.length ? "+" : ""}`;
    say("", `${count} ${matches === 1 ? "match" : "matches"} for ${subject}`, ...warnings);
  } else if (videos === 0) {
    welcome();
  } else {
    const where = scope ? scope.name : counted(videos ?? 0, "video");
    const guesses = results.length ? "The best guesses are below." : "Try fewer filters.";
    say("absent", "Not here", `Nothing in ${where} clearly fits ${subject}. ${guesses}`, ...warnings);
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
