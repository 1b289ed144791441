// What the library keeps with a camera: its lines and zones, what to count, and corrections.
// What is shown is the library's copy with the unsaved changes laid over it.

import { get, send } from "./api.js";
import { announce, make, on } from "./dom.js";
import { offer, say, sayFailure } from "./heading.js";
import { save } from "./saving.js";
import { patiently } from "./working.js";

const KEYED = ["shapes", "corrections", "names"]; // a change names its own items, and null removes one
let place = null; // {video} or {folder}
let stored = null;
let unsaved = []; // each {place, change}
let turn = 0; // answers may arrive out of order

const isHere = (other) => JSON.stringify(other) === JSON.stringify(place);

function camera() {
  return unsaved.filter((waiting) => isHere(waiting.place)).reduce((before, { change }) => {
    const merged = (part) => Object.fromEntries(Object.entries({ ...before[part], ...change[part] }).filter(([, item]) => item));
    return { ...before, ...change, ...Object.fromEntries(KEYED.map((part) => [part, merged(part)])) };
  }, stored);
}

const tell = () => stored && announce("camera");

async function load() {
  const asked = ++turn;
  const answer = place && (await get("camera", place));
  if (asked !== turn) return;
  stored = answer;
  tell();
}

export function changeCamera(what, change) {
  const waiting = { place, change };
  const drop = () => ((unsaved = unsaved.filter((other) => other !== waiting)), tell());
  const key = JSON.stringify([place, Object.entries(change).map(([part, items]) => (KEYED.includes(part) ? Object.keys(items) : part))]);
  unsaved.push(waiting);
  tell();
  save(what, async () => {
    const answer = await (await send("PATCH", `camera?${new URLSearchParams(waiting.place)}`, change)).json();
    if (isHere(waiting.place)) [stored, turn] = [answer, turn + 1];
  }, { key, then: drop, drop });
}

/**
 * Keeps a view of one camera true. `question` turns the camera into a request's body, `ask` sends
 * that, and `show` is given the camera with the latest answer, which is null until there is one.
 */
export function followCamera(view, heading, { what, waiting, question, ask, show }) {
  let asked = null; // {scope}, while this view is on show
  let name = "";
  let body = null;
  let answer = null;
  let footage = 0; // rises when the library's videos change
  let stop = new AbortController();

  const paint = () => show({ ...asked, name, camera: stored && camera(), answer, body, footage });

  async function update(again = false) {
    if (!asked?.scope || !stored) return;
    const next = { ...asked.scope, ...question(camera()) };
    if (!again && JSON.stringify(next) === JSON.stringify(body)) return paint();
    stop.abort();
    const begun = (stop = new AbortController());
    [body, heading.ariaBusy] = [next, true];
    paint();
    if (!answer) say(heading, "", waiting);
    try {
      answer = await patiently(begun, (options) => ask(body, options));
      heading.ariaBusy = false;
      paint();
    } catch (error) {
      if (begun !== stop) return;
      [answer, heading.ariaBusy] = [null, false];
      paint();
      sayFailure(heading, what, error, () => update(true));
    }
  }

  on("camera-asked", (next) => {
    stop.abort();
    [asked, body, answer, stop] = [next.view === view ? next : null, null, null, new AbortController()];
    if (!asked) return;
    const { video, folder } = asked.scope ?? {};
    [place, stored] = [asked.scope && (video ? { video } : { folder }), null];
    paint();
    if (!place) return say(heading, "welcome", "Which camera?", offer("Choose one video, or a folder of one camera's files.", "Choose", () => announce("choose-camera")));
    say(heading, "", waiting);
    load().catch((error) => sayFailure(heading, what, error, () => announce("search-again")));
  });
  on("camera-named", (now) => name !== (name = now) && answer && paint());
  on("camera", () => update());
  on("holdings", ({ changed }) => changed && answer && (footage++, update(true)));
}

/** What an answer could not cover. */
export const troubles = ({ warnings, failed }) => [...failed.map(({ error }) => make("span", { className: "bad" }, error)), ...warnings];

on("cameras", () => stored && load().catch(() => {})); // watch.js says when the server is away
