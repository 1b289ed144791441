// Training, and choosing a model.

import { latest, send } from "./api.js";
import { $, announce, make, on, oneAtATime, showRows } from "./dom.js";

const METRICS = { "R1@0.5": "About right", "R1@0.7": "Closely right", mIoU: "Overlap with the label" };
const ask = latest();
let inUse;

function scores({ before, after }) {
  const row = (tag, name, ...cells) => make("tr", {}, make("th", {}, name), ...cells.map((cell) => make(tag, {}, cell)));
  const percent = (value) => (value === undefined ? "–" : `${value.toFixed(0)}%`);
  const rows = Object.entries(METRICS).map(([key, name]) => row("td", name, percent(before?.[key]), percent(after[key])));
  return make("table", {}, row("th", "On labels left out", "Before", "After"), ...rows);
}

async function choose(name) {
  await send("PUT", "model", { name });
  await showModels();
}

function modelRow({ used, ...model }) {
  const href = `/api/models/${encodeURIComponent(model.name)}/report`;
  const verdict = model.trained
    ? "It does better than no training. Once in use, it serves the searches of this page only."
    : "Training did not clearly help, so this model was saved untrained, and finds what you find without it. More labels, from more videos, may help.";
  return make("li", {},
    make("div", { className: "row" },
      make("strong", { className: "grow cut", title: model.folder }, model.name),
      make("a", { href, target: "_blank" }, "Report"),
      make("button", { className: used || !model.trained ? "" : "primary", onclick: () => choose(used ? null : model.name) }, used ? "Stop using" : "Use")),
    model.after && scores(model),
    model.after && make("p", { className: "hint" }, verdict));
}

async function showModels() {
  const { models, chosen } = await ask("models");
  if (inUse !== (inUse = chosen)) announce("model", chosen);
  showRows($("models"), models.reverse().map((model) => ({ ...model, used: model.name === chosen })), modelRow);
}

$("train").onclick = oneAtATime(async () => {
  await send("POST", "train");
  announce("job");
});
on("choose-model", choose);
on("jobs", (active) => ($("train").disabled = active.some((job) => job.kind === "train")));
on("library", showModels);
