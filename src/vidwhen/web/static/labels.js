// Labels, training, and choosing a model.

import { get, momentButton, send } from "./api.js";
import { $, announce, iconButton, make, on, toast } from "./dom.js";

const SHOWN = 200;
const METRICS = { "R1@0.5": "About right", "R1@0.7": "Closely right", mIoU: "Mean overlap" };

async function save({ id, start, end, text }) {
  await send("POST", "labels", { id, start, end, text });
  await showLabels();
}

async function remove(label) {
  await send("DELETE", `labels/${label.number}`);
  toast("The label was deleted.", { undo: () => save(label) });
  await showLabels();
}

async function showLabels() {
  const labels = await get("labels");
  $("label-count").textContent = labels.length || "";
  $("labels-empty").hidden = labels.length >= 20;
  $("label-actions").hidden = !labels.length;
  $("saved").replaceChildren(...labels.slice(-SHOWN).reverse().map((label) => {
    const moment = { ...label, name: label.video.split(/[\\/]/).at(-1) };
    return make("li", {},
      momentButton(moment, () => announce("open", { moment })),
      iconButton("✕", "Delete this label", () => remove(label)));
  }));
}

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

async function showModels() {
  const { models, chosen } = await get("models");
  announce("model", chosen);
  $("models").replaceChildren(...models.reverse().map((model) => {
    const used = model.name === chosen;
    const href = `/api/models/${encodeURIComponent(model.name)}/report`;
    return make("li", {},
      make("div", { className: "row" },
        make("strong", { className: "grow cut", title: model.folder }, model.name),
        make("a", { href, target: "_blank" }, "Report"),
        make("button", { className: used ? "" : "primary", onclick: () => choose(used ? null : model.name) }, used ? "Stop using" : "Use")),
      model.after && scores(model),
      make("p", { className: "hint" }, model.verdict));
  }));
}

$("train").onclick = async () => {
  await send("POST", "train");
  announce("job");
};
on("label", async (moment) => {
  await save(moment);
  toast("Saved as a label.");
});
on("choose-model", choose);
on("jobs", (jobs) => ($("train").disabled = jobs.some((job) => job.kind === "train")));
on("ended", ({ kind }) => (kind === "train" ? showModels() : showLabels()));
showLabels();
showModels();
