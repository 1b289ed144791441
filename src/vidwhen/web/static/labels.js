// Saving, correcting and deleting labels.

import { get, momentButton, send } from "./api.js";
import { $, announce, fileName, iconButton, make, on, oneAtATime, showRows, toast } from "./dom.js";
import { overlap, sameSpan } from "./following.js";

const SHOWN = 200;
let labels = [];
let [asked, answered] = [0, 0]; // answers may arrive out of order
let queue = Promise.resolve();
let opened = null; // the number of the label that was opened in the player
let lastSaved = null; // the number of the one that was saved last
let marked = null; // what the player shows

const numbered = (number) => labels.find((label) => label.number === number);
const fieldsOf = ({ id, start, end, text }) => ({ id, start, end, text });

/** The last label, if this differs from it only by a trim or only by its words. */
function amended(moment) {
  const last = numbered(lastSaved);
  if (last?.id !== moment.id) return null;
  return sameSpan(last, moment) || (last.text === moment.text && overlap(last, moment)) ? last : null;
}

const toCorrect = (moment) => numbered(opened) ?? amended(moment);

async function write(moment, number) {
  const response = await (number ? send("PUT", `labels/${number}`, fieldsOf(moment)) : send("POST", "labels", fieldsOf(moment)));
  lastSaved = (await response.json()).number;
  await showLabels();
}

/** One after another, so that a second press knows of the first. */
function save(moment, pick) {
  const done = queue.then(async () => {
    const old = pick(moment);
    await write(moment, old?.number);
    if (old) toast("The label was corrected.", { undo: () => write(old, old.number) });
    else toast("Saved as a label.");
  });
  queue = done.catch(() => {});
  return done;
}

function labelRow(label) {
  const moment = { ...label, name: fileName(label.video) };
  const remove = oneAtATime(async () => {
    await send("DELETE", `labels/${label.number}`);
    toast("The label was deleted.", { undo: () => send("POST", `labels/${label.number}/restore`).then(showLabels) });
    await showLabels();
  });
  return make("li", {},
    momentButton(moment, () => announce("open", { moment, source: { label: label.number } })),
    iconButton("✕", "Delete this label", remove));
}

async function showLabels() {
  const own = ++asked;
  const answer = await get("labels");
  if (own < answered) return;
  [labels, answered] = [answer, own];
  $("label-count").textContent = labels.length || "";
  $("labels-empty").hidden = labels.length >= 20;
  $("label-actions").hidden = !labels.length;
  showRows($("saved"), labels.slice(-SHOWN).reverse(), labelRow);
  Object.assign($("labels-note"), { hidden: labels.length <= SHOWN, textContent: `These are the newest ${SHOWN}. Download has them all.` });
  showButtons();
}

function showButtons() {
  const corrects = Boolean(marked && toCorrect(marked));
  $("save-label").textContent = corrects ? "Correct the label" : "Save as label";
  $("save-new-label").hidden = !corrects;
}

on("opened", ({ moment, source }) => {
  [opened, marked] = [source.label, moment];
  if (numbered(lastSaved)?.text !== moment.text) lastSaved = null; // another search found this
  showButtons();
});
on("marked", (moment) => ((marked = moment), showButtons()));
on("label-marked", ({ moment, asNew }) => {
  if (asNew) opened = null;
  save(moment, asNew ? () => null : toCorrect);
});
// A card's words cannot be edited, so other words at the same times are another label.
on("label", (moment) => save({ ...moment }, (own) => (amended(own)?.text === own.text ? amended(own) : null)));
on("library", showLabels);
