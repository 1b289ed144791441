// The heading above the results: what was found, and what may have been missed.

import { $, announce, counted, formatTime, make, on } from "./dom.js";

const GAP_WARNING = "not fully indexed"; // the heading says this itself, with a button
let videos = null;
let indexing = false;

export function say(kind, title, ...lines) {
  $("verdict").className = kind;
  $("verdict").replaceChildren(make("h2", {}, title), ...lines.filter(Boolean).map((line) => make("p", {}, ...[line].flat())));
}

export function welcome() {
  if (videos) say("welcome", "What are you looking for?", "Describe what is seen, or type words that are said. “A red car on a wet road” does better than “the accident”.");
  else if (videos === 0) say("welcome", "Add some footage", "Choose a folder in the Library panel, or drop a video on this page. Your files are only ever read.");
  else say("", "");
}

const offer = (words, label, event) => [`${words} `, make("button", { onclick: () => announce(event) }, label)];

function gapNote({ incomplete }) {
  if (!incomplete) return null;
  const words = `${counted(incomplete, "video")} ${incomplete === 1 ? "is" : "are"} not fully indexed, so moments may be missed.`;
  return indexing ? `${words} Indexing is under way.` : offer(words, "Go on indexing", "resume");
}

export function showVerdict({ query, answer, results, rough, notes: given, outdated }) {
  const [matches, possible] = ["match", "possibly"].map((verdict) => results.filter((moment) => moment.verdict === verdict));
  const state = outdated ? offer("The library has changed since this search.", "Search again", "search-again") : gapNote(answer);
  const notes = [state, ...given.filter((note) => !note?.includes(GAP_WARNING))];
  const subject = query.values.text ? `“${query.text.slice(0, 200)}”` : "that moment";
  if (query.values.all && results.length) {
    const collect = make("button", { onclick: () => announce("collect", results) }, "Add all to the list");
    const count = `${results.length.toLocaleString()} ${results.length === 1 ? "match" : "matches"}`;
    say("", `${count} for ${subject}`, [`${formatTime(answer.total_seconds)} in all. `, collect], ...notes);
  } else if (matches.length) {
    const count = `${matches.length}${answer.more && matches.length === results.length ? "+" : ""}`;
    say("", `${count} ${matches.length === 1 ? "match" : "matches"} for ${subject}`, ...notes);
  } else if (rough) {
    say("", "Still looking…", ...notes);
  } else if (possible.length) {
    const advice = query.values.text && !query.verify && possible[0].matched === "picture" ? " Switch on Verify for a second opinion." : "";
    say("unsure", "Possibly", `Something may fit ${subject}, but not clearly.${advice}`, ...notes);
  } else if (videos === 0 && !answer.incomplete) {
    welcome();
  } else if (!answer.searched && !answer.incomplete) {
    say("absent", "Nothing to search", "The filters leave out every video. Remove one above.", ...notes);
  } else {
    const some = answer.searched < videos ? `the ${counted(answer.searched, "video")} that the filters leave` : counted(answer.searched, "video");
    const where = `${answer.incomplete ? "what is indexed of " : ""}${query.scope?.name ?? some}`;
    const guesses = results.length ? " The best guesses are below." : "";
    say("absent", answer.incomplete ? "Not found so far" : "Not here", `Nothing in ${where} clearly fits ${subject}.${guesses}`, ...notes);
  }
}

on("holdings", (status) => (videos = status.videos));
on("jobs", (active) => (indexing = active.some((job) => job.kind === "index")));
