// What is said, beside the player. It follows playback, and selecting words sets in and out.

import { get } from "./api.js";
import { $, announce, formatTime, make, on } from "./dom.js";

const panel = $("transcript");
let lines = []; // each {start, end, element}, in time order
let current = null;
let loading = null;

function makeLine({ start, end, words }) {
  const spans = words.map((word) => make("span", { word }, word.text));
  const time = make("button", { className: "quiet time", title: "Set in and out to this line", onclick: () => announce("mark", { start, end }) }, formatTime(start, 0));
  return { start, end, element: make("li", {}, time, make("p", { dir: "auto" }, ...spans)) };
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

/** Those of which at least one letter is selected. */
function selectedWords() {
  const selection = getSelection();
  if (selection.isCollapsed || !panel.contains(selection.anchorNode)) return [];
  const range = selection.getRangeAt(0);
  const isSelected = ({ firstChild: text }) => {
    const [from, to] = [range.startContainer === text ? range.startOffset : 0, range.endContainer === text ? range.endOffset : undefined];
    return range.intersectsNode(text) && text.data.slice(from, to).trim();
  };
  const touched = lines.filter(({ element }) => range.intersectsNode(element));
  return touched.flatMap(({ element }) => [...element.querySelectorAll("span")].filter(isSelected)).map(({ word }) => word);
}

panel.onpointerdown = ({ target }) => {
  if (target.closest("button")) return;
  const choose = () => {
    const words = selectedWords();
    if (words.length) announce("mark", { start: words[0].start, end: Math.max(...words.slice(-50).map(({ end }) => end)) });
    else if (target.word) announce("seek", target.word.start);
  };
  addEventListener("pointerup", () => setTimeout(choose), { once: true });
};

on("opened", async ({ details, moment }) => {
  loading?.abort();
  [lines, current, panel.hidden] = [[], null, true];
  const answer = await get(`videos/${details.id}/transcript`, {}, (loading = new AbortController()).signal);
  lines = answer.lines.map(makeLine);
  const all = document.createDocumentFragment();
  for (const { element } of lines) all.append(element);
  panel.replaceChildren(all);
  panel.hidden = !lines.length;
  follow(moment.start);
});
on("time", follow);
