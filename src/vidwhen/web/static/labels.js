// Saving, correcting and deleting labels. Saving always adds: only Correct changes a label.

import { latest, post, send } from "./api.js";
import { $, announce, fileName, formatSpan, iconButton, make, on, showRows, toast } from "./dom.js";
import { momentButton } from "./pictures.js";
import { save } from "./saving.js";

const SHOWN = 200;
const ask = latest();
let labels = [];
let inHand = null; // the number of the label that was last opened in the player, or saved from it

const numbered = (number) => labels.find((label) => label.number === number);
const fieldsOf = ({ id, start, end, text }) => ({ id, start, end, text });
const change = (what, action, key) => save(what, action, { key, then: showLabels });
const named = ({ text }) => `The label “${text.slice(0, 60)}”`;

function add(moment, onSaved = () => {}) {
  change(named(moment), async () => {
    const label = await post("labels", fieldsOf(moment));
    onSaved(label);
    if (numbered(label.number)) return toast("That label is saved already.");
    labels = [...labels, label]; // so that a second press knows of the first
    toast("Saved as a new label.", { undo: () => remove(label) });
  }, JSON.stringify(fieldsOf(moment)));
}

function correct(old, moment) {
  change(`The correction of “${old.text.slice(0, 60)}”`, async () => {
    await send("PUT", `labels/${old.number}`, fieldsOf(moment));
    toast("The label was corrected.", { undo: () => correct({ ...old, ...fieldsOf(moment) }, old) });
  }, `label ${old.number}`);
}

function remove(label) {
  const restore = () => change(named(label), () => send("POST", `labels/${label.number}/restore`), `label ${label.number}`);
  change(`The deletion of “${label.text.slice(0, 60)}”`, async () => {
    await send("DELETE", `labels/${label.number}`);
    toast("The label was deleted.", { undo: restore });
  }, `label ${label.number}`);
}

function labelRow(label) {
  const moment = { ...label, name: fileName(label.video) };
  return make("li", {},
    momentButton(moment, () => announce("open", { moment, source: { label: label.number } })),
    iconButton("✕", "Delete this label", () => remove(label)));
}

async function showLabels() {
  labels = await ask("labels");
  $("label-count").textContent = labels.length || "";
  $("labels-empty").hidden = labels.length >= 20;
  $("label-actions").hidden = !labels.length;
  showRows($("saved"), labels.slice(-SHOWN).reverse(), labelRow);
  Object.assign($("labels-note"), { hidden: labels.length <= SHOWN, textContent: `These are the newest ${SHOWN}. Download has them all.` });
  showButtons();
}

function showButtons() {
  const label = numbered(inHand);
  $("save-label").textContent = label ? "Save as new label" : "Save as label";
  $("correct-label").hidden = !label;
  $("label-note").textContent = label ? `“Correct the label” replaces “${label.text.slice(0, 60)}”, ${formatSpan(label)}.` : "";
}

on("opened", ({ source }) => ((inHand = source.label), showButtons()));
on("label-marked", ({ moment, correcting }) => {
  if (correcting) correct(numbered(inHand), moment);
  else add(moment, (label) => (inHand = label.number));
});
on("label", add);
on("library", showLabels);
