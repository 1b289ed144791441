// Watching a moment and trimming it. As in an editor, the out point takes in the frame on screen.

import { get } from "./api.js";
import { Deck } from "./deck.js";
import { $, announce, clamp, formatTime, on, parseTime, toast } from "./dom.js";
import { Following, sameSpan } from "./following.js";
import { Timeline } from "./timeline.js";

// {details, moment, source, following, points}. Points are frames, and the end is one past the last.
let current = null;
let opening = null;
let opener = null;
let holdingK = false;
let shownFrame = null;

const rate = () => current.details.frame_rate;
const secondsAt = (frame) => Number((frame / rate()).toFixed(6));
const span = () => ({ start: secondsAt(current.points.start), end: Math.min(secondsAt(current.points.end), current.details.duration) });

/** A score, a quote and a box are of the stretch and the words that were found, and of no others. */
function marked() {
  const { details: { id, name, video }, moment, following } = current;
  const text = $("label-text").value.trim();
  const isSame = !following.isAway && text === (moment.text ?? "");
  return { ...(isSame && moment), id, name, video, ...span(), text };
}

const deck = new Deck(show);
const timeline = new Timeline({
  onSeek: (time) => stopAt(Math.floor(time * rate())),
  onDrag: (edge, time) => moveEdge(edge, nearestEdge(time)),
  onDrop: announceMarked,
});

/** As an export rounds: a half goes to the even frame. */
function nearestEdge(time) {
  const frames = time * rate();
  return frames % 2 === 0.5 ? Math.floor(frames) : Math.round(frames);
}

function setPoints({ start, end }) {
  const first = clamp(nearestEdge(start), 0, current.details.frames - 1);
  current.points = { start: first, end: clamp(nearestEdge(end), first + 1, current.details.frames) };
}

/** `source` says what the moment is: a `card` or a list's `entry`, which follow trims, or a `label`. */
function hold(moment, source) {
  setPoints(moment);
  Object.assign(current, { moment, source, following: new Following(span()) });
  $("label-text").value = moment.text ?? "";
}

async function open({ moment, play = true, source = {} }) {
  opening?.abort();
  const { signal } = (opening = new AbortController());
  opener = document.activeElement;
  const details = await get(`videos/${moment.id}`, {}, { signal }).catch((error) => {
    if (!signal.aborted) announce("stale"); // its file has probably gone
    throw error;
  });
  [current, shownFrame] = [{ details }, null];
  hold(moment, source);
  $("player").hidden = false;
  showName(details);
  timeline.open(details, moment);
  deck.open(details);
  announce("opened", { details, moment, source });
  announceMarked();
  showPoints();
  if (play) playMoment();
  else deck.seek(current.points.start);
  $("player").focus({ preventScroll: true });
  $("player").scrollIntoView();
}

function close() {
  opening?.abort();
  if (!current) return;
  current = null;
  deck.close();
  $("player").hidden = true;
  announce("closed");
}

function showName({ name, video }) {
  Object.assign(current.details, { name, video });
  Object.assign($("player-name"), { textContent: name, title: video });
}

function show() {
  if (!current) return;
  timeline.show(deck.time, span());
  $("play").textContent = deck.speed ? "Pause" : "Play";
  const speed = deck.speed && deck.speed !== 1 ? `  ${deck.speed}×` : "";
  $("clock").textContent = `${formatTime(deck.time, 2)}${speed}`;
  if (shownFrame !== (shownFrame = deck.frame)) announce("time", deck.time);
}

function showPoints() {
  for (const edge of ["start", "end"]) $(edge).value = formatTime(secondsAt(current.points[edge]), 3);
  show();
}

function announceMarked() {
  if (!current) return;
  const { source, following } = current;
  const before = following.span;
  following.follow(span());
  if (!sameSpan(before, following.span)) announce("trimmed", { source, span: following.span });
  announce("marked", { source, isAway: following.isAway, isTrimmed: !sameSpan(following.span, following.opened) });
}

/** The points are then nobody's, so that moving them changes nothing that is kept. */
function release() {
  if (!current) return;
  current.source = {};
  announceMarked();
}

function collect() {
  const { source, following } = current;
  // Adding never costs the entry that was opened, so that goes back to what it was.
  if (source.entry && !following.isAway && !sameSpan(following.span, following.opened)) announce("trimmed", { source, span: following.opened });
  const isAsOpened = !following.isAway && sameSpan(span(), following.opened);
  announce("collect", { ...marked(), ...(isAsOpened && { start: current.moment.start, end: current.moment.end }) });
  if (source.entry) release();
}

function showMark() {
  showPoints();
  stopAt(current.points.start);
  announceMarked();
}

function stopAt(frame) {
  deck.run(0);
  deck.seek(frame);
}

function playMoment() {
  deck.run(0);
  deck.run(1, current.points.end - 1);
  deck.seek(current.points.start);
}

/** Setting one point past the other takes the other along, and keeps the length. */
function setEdge(edge, frame) {
  const { points, details: { frames } } = current;
  const length = points.end - points.start;
  if (edge === "start") {
    points.start = clamp(frame, 0, frames - 1);
    if (points.end <= points.start) points.end = Math.min(points.start + length, frames);
  } else {
    points.end = clamp(frame, 1, frames);
    if (points.start >= points.end) points.start = Math.max(points.end - length, 0);
  }
  showPoints();
  if (!timeline.dragging) announceMarked();
}

function moveEdge(edge, frame) {
  const { start, end } = current.points;
  goToEdge(edge, edge === "start" ? Math.min(frame, end - 1) : Math.max(frame, start + 1));
}

function goToEdge(edge, frame) {
  timeline.reveal(clamp(frame, 0, current.details.frames) / rate());
  setEdge(edge, frame);
  stopAt(current.points[edge] - (edge === "end" ? 1 : 0));
}

function step(direction, event) {
  const amount = direction * (event.shiftKey ? Math.round(rate()) : 1);
  const edge = { "handle-start": "start", "handle-end": "end" }[event.target.id];
  if (edge) return moveEdge(edge, current.points[edge] + amount);
  deck.run(0);
  deck.seek(deck.frame + amount);
}

function shuttle(direction, event) {
  if (holdingK) step(direction, event);
  else if (!event.repeat) deck.run(deck.speed * direction > 0 ? 2 * deck.speed : direction);
}

function toggle() {
  if (!deck.speed && deck.frame === current.details.frames - 1) deck.seek(0);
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
  i: () => setEdge("start", deck.frame),
  o: () => setEdge("end", deck.frame + 1),
  " ": (event) => event.repeat || (event.shiftKey ? playMoment() : toggle()),
  arrowleft: (event) => step(-1, event),
  arrowright: (event) => step(1, event),
  "+": () => zoom(0.5),
  "=": () => zoom(0.5),
  "-": () => zoom(2),
  a: (event) => event.repeat || $("collect").click(),
  s: (event) => event.repeat || $("save-label").click(),
  escape: dismiss,
};

addEventListener("keydown", (event) => {
  const action = KEYS[event.key?.toLowerCase()];
  if (!current || !action || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog[open]")) return;
  if (event.target.matches("input:not([type=checkbox]), select")) {
    if (event.key === "Escape") $("player").focus();
  } else if (event.key !== " " || !event.target.matches("button, a, summary, input")) {
    event.preventDefault();
    action(event);
  }
});
addEventListener("keyup", (event) => (holdingK &&= event.key?.toLowerCase() !== "k"));
addEventListener("blur", () => (holdingK = false));

for (const edge of ["start", "end"]) {
  $(edge).onchange = () => {
    if (!current) return;
    const time = parseTime($(edge).value);
    if (time !== null) return goToEdge(edge, nearestEdge(time));
    toast("Write a time as seconds (83.5) or as 1:23.5.", { bad: true });
    showPoints();
  };
}
$("play").onclick = $("video").onclick = toggle;
$("replay").onclick = playMoment;
$("zoom-in").onclick = () => zoom(0.5);
$("zoom-out").onclick = () => zoom(2);
$("close-player").onclick = dismiss;
$("only-here").onclick = () => announce("search-in", current.details);
$("more-like").onclick = () => {
  const isHeard = !current.details.width || current.moment.matched === "sound";
  announce("like", { ...marked(), ...(isHeard && { matched: "sound" }) });
};
$("collect").onclick = collect;
$("undo-trim").onclick = () => (setPoints(current.following.opened), showMark());
$("label-form").onsubmit = (event) => {
  event.preventDefault();
  announce("label-marked", { moment: marked(), correcting: event.submitter === $("correct-label") });
};
on("open", open);
on("close", close);
on("seek", (time) => current && deck.seek(Math.floor(time * rate() + 1e-3)));
on("mark-words", (words) => current && (hold({ ...words, matched: "speech", quote: words.text }, {}), showMark()));
on("release", release);
on("results", (results) => timeline.showResults(results));
on("model", () => current && timeline.drawCurve());
on("library", async () => {
  if (!current) return;
  const { details } = current;
  const [video] = await get("videos", { id: details.id });
  if (current?.details !== details) return;
  if (video) showName(video);
  else close();
});
