// What is said, beside the player. It follows playback, and selecting words sets in and out.

import { latest } from "./api.js";
import { $, announce, formatTime, make, on } from "./dom.js";

const MOST_CHARACTERS = 10_000; // of a sentence
const panel = $("transcript");
const ask = latest();
let lines = []; // each {start, end, element}, in time order
let current = null;
let video = null;
let subtitles = null; // the track that was chosen
let isHeard = false; // whether it has a transcript as well
let playhead = 0;

/** A line whose words have no times of their own comes as one piece, and is selected whole. */
function makeLine({ start, end, speaker, words }) {
  const spans = words.map((word, place) => make("span", { word, opensLine: !place }, word.text));
  const time = make("button", { className: "quiet time", title: "Set in and out to this line", onclick: () => mark(spans, { start, end }) }, formatTime(start, 0));
  return { start, end, element: make("li", {}, time, make("p", { dir: "auto" }, speaker && make("b", {}, `${speaker}: `), ...spans)) };
}

/** The selection is widened to what was taken, so that it shows what will be cut. */
function mark(spans, { start, end }) {
  getSelection().setBaseAndExtent(spans[0], 0, spans.at(-1), 1);
  const text = spans.map(({ word, opensLine }) => (opensLine ? ` ${word.text}` : word.text)).join("");
  announce("mark-words", { start, end, text: text.replace(/\s+/g, " ").trim().slice(0, MOST_CHARACTERS) });
}

function follow(time) {
  // A frame begins a little before the word that was clicked.
  const line = lines.findLast(({ start }) => start <= time + 0.05);
  const now = line && time < line.end ? line.element : null;
  if (now === current) return;
  current?.removeAttribute("aria-current");
  current = now;
  if (!current) return;
  current.ariaCurrent = "true";
  // Someone who is reading or selecting keeps their place.
  if (!panel.matches(":hover")) $("beside").scrollTop = current.offsetTop - $("beside").clientHeight / 3;
}

/** The words of which at least one letter is selected. */
function selectedSpans() {
  const selection = getSelection();
  if (selection.isCollapsed || !panel.contains(selection.anchorNode)) return [];
  const range = selection.getRangeAt(0);
  const isSelected = ({ firstChild: text }) => {
    const [from, to] = [range.startContainer === text ? range.startOffset : 0, range.endContainer === text ? range.endOffset : undefined];
    return range.intersectsNode(text) && text.data.slice(from, to).trim();
  };
  const touched = lines.filter(({ element }) => range.intersectsNode(element));
  return touched.flatMap(({ element }) => [...element.querySelectorAll("span")].filter(isSelected));
}

panel.onpointerdown = ({ target }) => {
  if (target.closest("button")) return;
  const choose = () => {
    const spans = selectedSpans();
    if (spans.length) mark(spans, { start: spans[0].word.start, end: Math.max(...spans.slice(-50).map(({ word }) => word.end)) });
    else if (target.word) announce("seek", target.word.start);
  };
  addEventListener("pointerup", () => setTimeout(choose), { once: true });
};

async function load() {
  const answer = await ask(`videos/${video.id}/transcript`, { subtitles });
  if (panel.shown === (panel.shown = JSON.stringify(answer))) return;
  [lines, current] = [answer.lines.map(makeLine), null];
  const all = document.createDocumentFragment();
  for (const { element } of lines) all.append(element);
  panel.replaceChildren(all);
  panel.hidden = !lines.length;
  isHeard ||= !answer.track && lines.length > 0;
  const choices = [isHeard && new Option("Transcript", ""), ...answer.tracks.map((name) => new Option(name, name))].filter(Boolean);
  $("subtitle-track").replaceChildren(...choices);
  Object.assign($("subtitle-track"), { value: answer.track ?? "", hidden: choices.length < 2 });
  follow(playhead);
}

on("opened", ({ details, moment }) => {
  [video, playhead, lines, panel.hidden, panel.shown] = [details, moment.start, [], true, null];
  [subtitles, isHeard, $("subtitle-track").hidden] = [null, false, true];
  return load();
});
$("subtitle-track").onchange = ({ target }) => ((subtitles = target.value), load());
on("closed", () => (video = null));
on("holdings", ({ changed }) => changed && video && load().catch(() => {})); // it may have been removed
on("time", (time) => follow((playhead = time)));
