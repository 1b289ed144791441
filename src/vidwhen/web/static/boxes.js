// The box round the thing that a moment is about, which follows it as the player moves.

import { latest } from "./api.js";
import { $, make, on } from "./dom.js";

const AROUND_SECONDS = 60;
const ask = latest();
let stays = []; // each a list of [time, left, top, right, bottom]
let opened = null;
let playhead = 0;

function boxAt(stay, time) {
  const next = stay.findIndex(([at]) => at >= time);
  if (next < 1) return next === 0 && stay[0][0] - time < 0.05 && stay[0].slice(1); // a frame begins a little early
  const [before, after] = [stay[next - 1], stay[next]];
  const share = (time - before[0]) / (after[0] - before[0]);
  return before.map((value, side) => value + share * (after[side] - value)).slice(1);
}

function show() {
  $("boxes").replaceChildren(...stays.map((stay) => boxAt(stay, playhead)).filter(Boolean).map(([left, top, right, bottom]) => {
    const box = make("div");
    box.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
    return box;
  }));
}

on("opened", async ({ details, moment }) => {
  [opened, stays] = [moment, []];
  show();
  const track = [moment.track ?? []].flat();
  if (!track.length) return;
  const [start, end] = [Math.max(moment.start - AROUND_SECONDS, 0), moment.end + AROUND_SECONDS];
  const answer = await ask(`videos/${details.id}/boxes`, { track, start, end });
  if (opened === moment) (stays = Object.values(answer).flat()), show();
});
on("time", (time) => ((playhead = time), stays.length && show()));
