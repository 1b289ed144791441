// Counting: the table, its chart, and the things behind each number, to check and to correct.

import { download, post, send } from "./api.js";
import { changeCamera, followCamera, troubles } from "./camera.js";
import { barChart } from "./chart.js";
import { $, announce, ask, commaList, fileName, formatInstant, formatLength, formatTime, iconButton, make, oneAtATime, showRows, toast } from "./dom.js";
import { showPaths, showShapes } from "./drawing.js";
import { say } from "./heading.js";
import { tile } from "./pictures.js";
import { patiently } from "./working.js";

const AT_FIRST = ["person", "vehicle"];
const PAGE = 48;
const AROUND_SECONDS = 2; // of a crossing, when it is played
const ARROWS = { left: "←", right: "→", up: "↑", down: "↓" };
const form = $("count-form");
let state = null; // {scope, name, camera, answer, body, footage}
let chosen = {}; // {text, measure}: the number whose chart and things are on show
let shown = PAGE;
let paths = null; // {asked, answer}, which no line changes

const textsOf = (camera) => (camera.texts.length ? camera.texts : AT_FIRST);
const keyOf = ({ id, time, box }) => `${id} ${time} ${box}`;

function question(camera) {
  const ofKind = (wanted) => Object.values(camera.shapes).filter(({ kind }) => kind === wanted).map(({ name, points }) => ({ name, points }));
  return { texts: textsOf(camera), lines: ofKind("line"), zones: ofKind("zone"), every: camera.every || undefined, corrections: Object.values(camera.corrections) };
}

/** The paths come first, so that a line that the count refuses can still be seen and moved. */
async function askCount(body, options) {
  const { video, folder, since, until, texts } = body;
  const asked = JSON.stringify([video, folder, since, until, texts, state.footage]);
  if (paths?.asked !== asked) paths = { asked, answer: await post("paths", { video, folder, since, until, texts }, options) };
  return post("count", body, options);
}

/** The table's rows. `of` reads a count or one of its intervals, and `seen` gives what was counted. */
function measures({ lines, zones }) {
  const played = ({ time, ...rest }) => ({ ...rest, at: time, start: Math.max(time - AROUND_SECONDS, 0), end: time + AROUND_SECONDS });
  const inZone = (part, zone) => part.zones.find((other) => other.zone === zone);
  const stays = (zone) => (count) => inZone(count, zone).stays.map((stay) => ({ ...stay, at: stay.start, end: stay.start + stay.seconds }));
  const everyThing = ({ things }) => things.filter(({ struck }) => !struck).map((thing) => ({ ...thing, at: thing.start }));
  return [
    { name: "In all", of: ({ total }) => total, seen: everyThing },
    { name: "Most at once", of: ({ most_at_once }) => most_at_once, seen: everyThing },
    ...lines.map(({ line, direction }) => {
      const isThis = (other) => other.line === line && other.direction === direction;
      return { name: `${line} ${ARROWS[direction]} ${direction}`, of: (part) => part.lines.find(isThis).count, seen: (count) => count.crossings.filter(isThis).map(played) };
    }),
    ...zones.flatMap(({ zone }) => [
      { name: `${zone}, entries`, of: (part) => inZone(part, zone).entries, seen: stays(zone) },
      { name: `${zone}, time inside`, of: (part) => inZone(part, zone).seconds, said: formatTime, seen: stays(zone) }]),
  ].map((measure) => ({ said: (value) => value.toLocaleString(), ...measure }));
}

function showTable(counts, rows, text, measure) {
  const choose = (text, measure) => (([chosen, shown] = [{ text, measure }, PAGE]), show(state));
  $("count-head").replaceChildren(make("td"), ...counts.map((count) => make("th", { scope: "col" }, count.text)));
  const items = rows.map(({ name, of, said }) => ({ name, cells: counts.map((count) => [count.text, said(of(count)), count.text === text && name === measure]) }));
  showRows($("count-rows"), items, ({ name, cells }) => make("tr", {}, make("th", { scope: "row" }, name),
    ...cells.map(([text, value, ariaPressed]) => make("td", {}, make("button", { className: "quiet time", ariaPressed, title: `See ${text}: ${name}`, onclick: () => choose(text, name) }, value)))));
}

/** `name` is what it really is, null to strike it out, or undefined to take the correction back. */
function correct(thing, name) {
  const { id, time, box } = thing;
  changeCamera("The correction", { corrections: { [keyOf(thing)]: name === undefined ? null : { id, time, box, name } } });
}

function thingTile({ text, thing, sighting, oneDay }) {
  const about = sighting.recorded_at ? formatInstant(sighting.recorded_at).slice(oneDay ? 11 : 0) : formatTime(sighting.at);
  const moment = { id: sighting.id, start: sighting.start, end: sighting.end, text, track: sighting.track };
  const rename = async () => {
    const name = (await ask("What is this?", "It is then counted under that name alone.", "Rename", thing.name ?? text))?.trim();
    if (name) correct(thing, name);
  };
  // A correction that an earlier release's tracks were given has another key, and is overruled.
  const countAgain = () => correct(thing, keyOf(thing) in state.camera.corrections ? undefined : text);
  const strike = () => (correct(thing, null), toast(`Struck out the ${text} at ${about}.`, { undo: () => correct(thing, thing.name ?? undefined) }));
  const title = thing.struck && thing.name ? `now ${thing.name}` : text;
  return tile({ crop: thing, title, about: thing.moves ? about : `${about} · never moves`, hint: fileName(sighting.video), struck: thing.struck && !thing.name, play: () => announce("open", { moment }) },
    iconButton("✎", `Rename the ${text} at ${about}`, rename),
    thing.struck ? iconButton("↩", `Count the ${text} at ${about} again`, countAgain) : iconButton("✕", `Strike out the ${text} at ${about}`, strike));
}

function showChosen(count, measure) {
  const { text, things, intervals } = count;
  const oneDay = intervals[0]?.recorded_at?.slice(0, 10) === intervals.at(-1)?.recorded_at?.slice(0, 10);
  const label = ({ recorded_at, start, video }) => (recorded_at
    ? formatInstant(recorded_at).slice(oneDay ? 11 : 0, state.answer.every < 60 ? 19 : 16)
    : `${state.scope.folder ? `${fileName(video)} ` : ""}${formatTime(start, 0)}`);
  const bars = intervals.map((part) => ({ label: label(part), value: part.gap ? null : measure.of(part), said: part.gap ? "" : measure.said(measure.of(part)) }));
  $("chart-title").textContent = `${text}: ${measure.name}, in steps of ${formatLength(state.answer.every)}`;
  $("chart").replaceChildren(...(bars.length ? barChart(bars) : []));

  const numbered = new Map(things.map((thing) => [thing.thing, thing]));
  const item = (sighting) => ({ text, oneDay, thing: { ...numbered.get(sighting.thing), thing: 0 }, sighting: { ...sighting, thing: 0 } }); // numbers shift
  const seen = measure.seen(count);
  const struck = things.filter((thing) => thing.struck).map((thing) => item({ ...thing, at: thing.start }));
  showRows($("things"), seen.slice(0, shown).map(item), thingTile);
  showRows($("struck-things"), struck, thingTile);
  [$("more-things").hidden, $("struck-title").hidden] = [seen.length <= shown, !struck.length];
}

const parkedNote = ({ text, total, parked }) => parked > 0 && `Of the ${total} in all for “${text}”, ${parked} never moved.`;

function show(next) {
  const { scope, name, camera, answer } = (state = next);
  if (!camera) paths = null;
  form.hidden = !camera;
  $("count-board").hidden = !paths;
  $("count-result").hidden = $("count-table").hidden = !answer;
  showPaths(paths?.answer);
  if (!camera) return;
  if (document.activeElement !== form.texts) form.texts.value = textsOf(camera).join(", ");
  form.every.value = camera.every;
  showShapes(camera.shapes);
  if (!answer) return;
  const count = answer.counts.find(({ text }) => text === chosen.text) ?? answer.counts.reduce((most, other) => (other.total > most.total ? other : most));
  const rows = measures(count);
  const measure = rows.find((row) => row.name === chosen.measure) ?? rows[0];
  chosen = { text: count.text, measure: measure.name };
  const inherited = scope.video && camera.inherited_from && `These lines and zones are those of the folder ${fileName(camera.inherited_from)}. A change here is for this video alone.`;
  say($("count-heading"), "", `Counts in ${name}`, inherited, ...answer.counts.map(parkedNote), ...troubles(answer));
  showTable(answer.counts, rows, count.text, measure.name);
  showChosen(count, measure);
}

const saveTexts = () => String(commaList(form.texts.value)) !== String(textsOf(state.camera)) && changeCamera("What to count", { texts: commaList(form.texts.value) });
form.texts.onchange = saveTexts;
form.onsubmit = (event) => (event.preventDefault(), saveTexts());
form.every.onchange = () => changeCamera("The interval", { every: form.every.value });
$("more-things").onclick = () => ((shown += PAGE), show(state));
$("download-count").onclick = oneAtATime(async () => {
  const { body, name } = state;
  const format = form.table.value;
  const response = await patiently(new AbortController(), (options) => send("POST", "count/export", { ...body, format }, options));
  await download(response, `${name} ${format === "crossings" ? format : "counts"}`);
});
followCamera("count", $("count-heading"), { what: "Counting", waiting: "Following the things that move…", question, ask: askCount, show });
