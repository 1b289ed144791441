// Watching a moment and trimming it. As in an editor, the out point takes in the frame on screen.

import { get } from "./api.js";
import { Deck } from "./deck.js";
import { $, announce, clamp, formatTime, on, parseTime, toast } from "./dom.js";
import { Timeline } from "./timeline.js";

let current = null; // {details, moment, onTrim}
let opening = null;
let opener = null;
let holdingK = false;

const deck = new Deck(show);
const timeline = new Timeline({ onSeek: (time) => (deck.run(0), deck.seek(time)), onDrag: moveEdge });
const frame = () => 1 / current.details.frame_rate;
const frameOnScreen = () => Math.floor(deck.time / frame() + 0.01) * frame();
const withWords = () => ({ ...current.moment, text: $("label-text").value.trim() });

async function open({ moment, others = [], onTrim = () => {}, play = true }) {
  opening?.abort();
  const { signal } = (opening = new AbortController());
  opener = document.activeElement;
  const details = await get(`videos/${moment.id}`, {}, signal);
  current = { details, moment: { ...moment }, onTrim };
  $("player").hidden = false;
  Object.assign($("player-name"), { textContent: details.name, title: details.video });
  $("label-text").value = moment.text ?? "";
  $("save-label").disabled = $("more-like").disabled = !details.width;
  timeline.open(details, moment, others);
  deck.open(details);
  showPoints();
  if (play) playMoment();
  else deck.seek(moment.start);
  $("player").focus({ preventScroll: true });
  $("player").scrollIntoView();
}

function close() {
  opening?.abort();
  current = null;
  deck.close();
  $("player").hidden = true;
}

function show() {
  if (!current) return;
  timeline.show(deck.time, current.moment);
  $("play").textContent = deck.speed ? "Pause" : "Play";
  const speed = deck.speed && deck.speed !== 1 ? `  ${deck.speed}×` : "";
  $("clock").textContent = `${formatTime(frameOnScreen(), 2)}${speed}`;
}

function showPoints() {
  for (const edge of ["start", "end"]) $(edge).value = formatTime(current.moment[edge], 3);
  show();
}

function playMoment() {
  deck.run(0);
  deck.seek(current.moment.start);
  deck.run(1, current.moment.end);
}

/** Setting one point past the other takes the other along, and keeps the length. */
function setEdge(edge, time) {
  const { moment, details } = current;
  const length = moment.end - moment.start;
  const snapped = Math.round(time / frame()) * frame();
  if (edge === "start") {
    moment.start = clamp(snapped, 0, Math.max(details.duration - frame(), 0));
    if (moment.end < moment.start + frame() / 2) moment.end = Math.min(moment.start + length, details.duration);
  } else {
    moment.end = clamp(snapped, frame(), details.duration);
    if (moment.start > moment.end - frame() / 2) moment.start = Math.max(moment.end - length, 0);
  }
  for (const own of ["start", "end"]) moment[own] = Number(moment[own].toFixed(6));
  current.onTrim(moment);
  showPoints();
}

function moveEdge(edge, time) {
  const { start, end } = current.moment;
  setEdge(edge, edge === "start" ? Math.min(time, end - frame()) : Math.max(time, start + frame()));
  showEdge(edge);
}

function showEdge(edge) {
  deck.run(0);
  deck.seek(current.moment[edge] - (edge === "end" ? frame() : 0));
}

function step(direction, event) {
  const amount = direction * (event.shiftKey ? 1 : frame());
  const edge = { "handle-start": "start", "handle-end": "end" }[event.target.id];
  if (edge) return moveEdge(edge, current.moment[edge] + amount);
  deck.run(0);
  deck.seek(frameOnScreen() + amount);
}

function shuttle(direction, event) {
  if (holdingK) step(direction, event);
  else if (!event.repeat) deck.run(deck.speed * direction > 0 ? 2 * deck.speed : direction);
}

function toggle() {
  if (!deck.speed && deck.time >= current.details.duration - 1.5 * frame()) deck.seek(0);
  deck.run(deck.speed ? 0 : 1);
}

function zoom(factor) {
  timeline.zoom(factor, deck.time);
  show();
}

function dismiss() {
  close();
  opener?.focus();
}

const KEYS = {
  j: (event) => shuttle(-1, event),
  k: () => ((holdingK = true), deck.run(0)),
  l: (event) => shuttle(1, event),
  i: () => setEdge("start", frameOnScreen()),
  o: () => setEdge("end", frameOnScreen() + frame()),
  " ": (event) => (event.shiftKey ? playMoment() : toggle()),
  arrowleft: (event) => step(-1, event),
  arrowright: (event) => step(1, event),
  "+": () => zoom(0.5),
  "=": () => zoom(0.5),
  "-": () => zoom(2),
  a: () => $("collect").click(),
  s: () => $("save-label").click(),
  escape: dismiss,
};

addEventListener("keydown", (event) => {
  const action = KEYS[event.key?.toLowerCase()];
  if (!current || !action || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape") $("player").focus();
  } else if (event.key !== " " || !event.target.matches("button, a, summary")) {
    event.preventDefault();
    action(event);
  }
});
addEventListener("keyup", (event) => (holdingK &&= event.key?.toLowerCase() !== "k"));
addEventListener("blur", () => (holdingK = false));

for (const edge of ["start", "end"]) {
  $(edge).onchange = () => {
    const time = parseTime($(edge).value);
    if (time === null) {
      toast("Write a time as seconds (83.5) or as 1:23.5.", { bad: true });
      return showPoints();
    }
    setEdge(edge, time);
    showEdge(edge);
  };
}
$("play").onclick = $("video").onclick = toggle;
$("replay").onclick = playMoment;
$("zoom-in").onclick = () => zoom(0.5);
$("zoom-out").onclick = () => zoom(2);
$("close-player").onclick = dismiss;
$("only-here").onclick = () => announce("scope", current.details);
$("more-like").onclick = () => announce("like", withWords());
$("collect").onclick = () => announce("collect", withWords());
$("label-form").onsubmit = (event) => (event.preventDefault(), announce("label", withWords()));
on("open", open);
on("close", close);
