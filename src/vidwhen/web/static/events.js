// What happened: a camera's events along the time of day, to filter, play and rename.

import { download, post, send } from "./api.js";
import { changeCamera, followCamera, troubles } from "./camera.js";
import { eventChart } from "./chart.js";
import { $, announce, ask, commaList, counted, fileName, formatLength, formatTime, iconButton, make, oneAtATime, showRows } from "./dom.js";
import { overlap } from "./following.js";
import { say } from "./heading.js";
import { tile } from "./pictures.js";
import { patiently } from "./working.js";

const PAGE = 96;
const MOST_EMPTY = 200;
const form = $("events-form");
let state = null; // {scope, name, camera, answer, body}
let kind = null; // the only one on show
let shown = PAGE;

const question = (camera) => ({ one_of: camera.one_of.length ? camera.one_of : undefined, names: Object.values(camera.names) });
const groupOf = ({ recorded_at, video }) => recorded_at?.slice(0, 10) ?? fileName(video);
const whenOf = ({ recorded_at, start }) => recorded_at?.slice(11, 19) ?? formatTime(start, 0);
const play = ({ id, start, end, tracks }, text) => announce("open", { moment: { id, start, end, text, track: tracks } });

/** `what` is its name, null to strike it out, or undefined to take the correction back. */
function correct({ id, start, end }, what) {
  const earlier = Object.entries(state.camera.names).filter(([, named]) => named.id === id && overlap(named, { start, end }));
  const names = { ...Object.fromEntries(earlier.map(([key]) => [key, null])), [`${id} ${start}`]: what === undefined ? null : { id, start, end, what } };
  changeCamera("The event's name", { names });
}

function eventTile(event) {
  if (event.divider) return make("li", { className: "divider" }, event.divider);
  const { what, struck, corrected, parts, most_at_once } = event;
  const when = whenOf(event);
  const about = [`${when} for ${formatLength(event.end - event.start)}`, most_at_once > 1 && `${most_at_once} at once`, corrected && !struck && "renamed"].filter(Boolean).join(", ");
  const rename = async () => {
    const name = (await ask("What is this?", "Events that look like it take the name too.", "Rename", what))?.trim();
    if (name) correct(event, name);
  };
  const item = tile({ crop: event.crop, title: what, about, hint: fileName(event.video), struck, play: () => play(parts[0], what) },
    iconButton("✎", `Rename the ${what} at ${when}`, rename),
    corrected || struck ? iconButton("↩", `Take back the correction at ${when}`, () => correct(event)) : iconButton("✕", `Strike out the ${what} at ${when}`, () => correct(event, null)));
  const goesOn = parts.slice(1).map((part) => iconButton(`▸ ${fileName(part.video)}`, `It goes on in ${fileName(part.video)}`, () => play(part, what)));
  item.lastChild.append(...goesOn);
  return item;
}

function markOf(event) {
  const start = event.recorded_at ? whenOf(event).split(":").reduce((total, part) => 60 * total + Number(part), 0) : event.start;
  return { row: groupOf(event), start, end: start + event.end - event.start, title: `${event.what}, ${whenOf(event)}`, onclick: () => play(event.parts[0], event.what) };
}

function showKinds(events) {
  const kinds = [...Map.groupBy(events, ({ what }) => what)].map(([what, some]) => [what, some.length]).sort((a, b) => b[1] - a[1]);
  if (!kinds.some(([what]) => what === kind)) kind = null;
  showRows($("kinds"), kinds.length > 1 ? [[null, events.length], ...kinds].map((row) => [...row, row[0] === kind]) : [], ([what, count, ariaPressed]) =>
    make("li", {}, make("button", { ariaPressed, onclick: () => (([kind, shown] = [what, PAGE]), show(state)) }, `${what ?? "All"} ${count}`)));
}

function show(next) {
  const { name, camera, answer } = (state = next);
  form.hidden = !camera;
  $("events-result").hidden = !answer;
  if (camera && document.activeElement !== form.one_of) form.one_of.value = camera.one_of.join(", ");
  if (!answer) return;
  const real = answer.events.filter(({ struck }) => !struck);
  say($("events-heading"), "", real.length ? `${counted(real.length, "event")} in ${name}` : `Nothing happens in ${name}`, ...troubles(answer));
  showKinds(real);
  const events = answer.events.filter(({ what }) => kind === null || what === kind);
  const marks = (dated) => events.filter(({ struck, recorded_at }) => !struck && Boolean(recorded_at) === dated).map(markOf);
  $("event-chart").replaceChildren(...eventChart(marks(true), true), ...eventChart(marks(false), false));
  showRows($("event-tiles"), [...Map.groupBy(events.slice(0, shown), groupOf)].flatMap(([divider, some]) => [{ divider }, ...some]), eventTile);
  $("more-events").hidden = events.length <= shown;
  $("empty-files").hidden = !answer.empty.length;
  $("empty-count").textContent = `${counted(answer.empty.length, "file")} in which nothing happens${answer.empty.length > MOST_EMPTY ? `: the first ${MOST_EMPTY}` : ""}`;
  showRows($("empty-names"), answer.empty.slice(0, MOST_EMPTY), ({ id, video }) =>
    make("li", {}, iconButton(fileName(video), `Play ${fileName(video)}`, () => announce("open", { moment: { id, start: 0, end: Infinity } }))));
}

const saveNames = () => String(commaList(form.one_of.value)) !== String(state.camera.one_of) && changeCamera("The choice of names", { one_of: commaList(form.one_of.value) });
form.one_of.onchange = saveNames;
form.onsubmit = (event) => (event.preventDefault(), saveNames());
$("more-events").onclick = () => ((shown += PAGE), show(state));
$("download-events").onclick = oneAtATime(async () => {
  const { body, name } = state;
  const response = await patiently(new AbortController(), (options) => send("POST", "events/export", { ...body, format: form.table.value }, options));
  await download(response, `${name} events`);
});
followCamera("events", $("events-heading"), { what: "Looking for events", waiting: "Looking at what happened…", question, ask: (body, options) => post("events", body, options), show });
