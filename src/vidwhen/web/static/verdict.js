// The heading above the results: what was found, and what may have been missed.

import { $, announce, counted, formatTime, make, on } from "./dom.js";
import { offer, say } from "./heading.js";

const SAID_HERE = /not fully indexed|when they were recorded/; // with a count, and a button
let videos = null;
let indexing = false;

const tell = (...what) => say($("verdict"), ...what);
const matchesOf = (count, more = false) => `${count.toLocaleString()}${more ? "+" : ""} ${count === 1 && !more ? "match" : "matches"}`;

export function welcome() {
  if (videos) tell("welcome", "What are you looking for?", "Describe what is seen, or type words that are said. “A red car on a wet road” does better than “the accident”.");
  else if (videos === 0) tell("welcome", "Add some footage", "Choose a folder in the Library panel, or drop a video on this page. Your files are only ever read.");
  else tell("", "");
}

function gapNote({ incomplete }) {
  if (!incomplete) return null;
  const words = `${counted(incomplete, "video")} ${incomplete === 1 ? "is" : "are"} not fully indexed, so moments may be missed.`;
  return indexing ? `${words} Indexing is under way.` : offer(words, "Go on indexing", () => announce("resume"));
}

const undatedNote = ({ undated }) => undated > 0 && `${counted(undated, "video")} with no known date ${undated === 1 ? "was" : "were"} left out.`;
const uncountedNote = ({ uncounted }) => uncounted > 0 && `${counted(uncounted, "rough span")} cannot be counted until ${uncounted === 1 ? "its file is" : "their files are"} back.`;
const shortNote = ({ near_misses }) => near_misses > 0 && `${near_misses.toLocaleString()} more fell just short. Lower “Match from”, in Filters, to list them.`;

/** Where they overlap, that time counts once. */
function totalSeconds(moments) {
  const reached = new Map();
  let total = 0;
  for (const { id, start, end } of moments.toSorted((a, b) => a.start - b.start)) {
    const from = Math.max(start, reached.get(id) ?? 0);
    total += Math.max(end - from, 0);
    reached.set(id, Math.max(end, from));
  }
  return total;
}

/** `results` gives the moments as they are when it is called, trims and all. */
export function showVerdict({ query, answer, results, notes: given, outdated }) {
  const shown = results();
  const matches = shown.filter(({ found, rough, missing }) => found && !(rough && missing));
  const count = matches.filter(({ continues }) => !continues).length;
  const state = outdated ? offer("The library has changed since this search.", "Search again", () => announce("search-again")) : gapNote(answer);
  const notes = [query.values.all && shortNote(answer), uncountedNote(answer), undatedNote(answer), state, ...given.filter((note) => !SAID_HERE.test(note))];
  const words = query.values.text ? `“${query.text.slice(0, 200)}”` : "that moment";
  const subject = query.values.region ? `${words} in the region ${query.values.region}` : words;
  if (!answer.calibrated && !query.values.all && shown.length) {
    tell("", `The best fits for ${subject}`, "This library's model can put moments in order, but cannot say whether they match.", ...notes);
  } else if (query.values.all && matches.length) {
    const name = query.values.text?.slice(0, 60) ?? "Matches";
    const download = make("button", { onclick: () => announce("download", { name, moments: results() }) }, "Download CSV");
    const collect = make("button", { onclick: () => announce("collect-all", results()) }, "Add all to the list");
    tell("", `${matchesOf(count)} for ${subject}`, [`${formatTime(totalSeconds(matches))} in all. `, download, " ", collect], ...notes);
  } else if (matches.length) {
    tell("", `${matchesOf(count, answer.more)} for ${subject}`, ...notes);
  } else if (answer.rough) {
    tell("", "Still looking…", ...notes);
  } else if (answer.near_misses || answer.uncounted) {
    const advice = query.values.text && !query.verify && shown[0]?.matched === "picture" ? " Switch on Verify for a second opinion." : "";
    tell("unsure", "Possibly", `Something may fit ${subject}, but that is not certain.${advice}`, ...notes);
  } else if (videos === 0 && !answer.incomplete) {
    welcome();
  } else if (!answer.searched && !answer.incomplete) {
    tell("absent", "Nothing to search", "The filters leave out every video. Remove one above.", ...notes);
  } else {
    const some = answer.searched < videos ? `the ${counted(answer.searched, "video")} that the filters leave` : counted(answer.searched, "video");
    const where = `${answer.incomplete ? "what is indexed of " : ""}${query.scope?.name ?? some}`;
    const title = answer.incomplete ? "Not found so far" : query.values.region ? "Not in this region" : "Not here";
    tell("absent", title, `Nothing in ${where} clearly fits ${subject}.${shown.length ? " The best guesses are below." : ""}`, ...notes);
  }
}

on("holdings", (status) => (videos = status.videos));
on("jobs", (active) => (indexing = active.some((job) => job.kind === "index")));
