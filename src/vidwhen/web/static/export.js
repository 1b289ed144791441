// Exporting the list on show, or a listing.

import { download, send } from "./api.js";
import { chooseFolder } from "./chooser.js";
import { $, counted, make, on, oneAtATime, toast } from "./dom.js";
import { currentList } from "./list.js";
import { patiently } from "./working.js";

const TABLES = ["csv", "tsv", "json"]; // these keep a moment whose video is missing
const form = $("export");

function showOptions() {
  for (const part of form.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.split(" ").includes(form.format.value);
}

const applies = (control) => !control.closest("[data-for], #with-guesses").hidden;

/** Resolves to what there is to know about the file. */
async function exportMoments(name, moments, options) {
  const response = await patiently(new AbortController(), (asking) => send("POST", "export", { name, moments, ...options }, asking));
  await download(response, name);
  const isWritten = ({ missing, found }) => (found || options.guesses) && (!missing || TABLES.includes(options.format));
  const count = moments.filter(isWritten).length;
  toast(`Exported ${count < moments.length ? `${count} of ` : ""}${counted(moments.length, "moment")}.`);
  return JSON.parse(response.headers.get("Vidwhen-Warnings"));
}

async function exportList() {
  const { name, entries } = await currentList();
  const notes = await exportMoments(name, entries, {
    format: form.format.value,
    pad: Number(form.pad.value),
    guesses: applies(form.guesses) && form.guesses.checked,
    keep_location: applies(form.keep_location) && form.keep_location.checked,
    stream_copy: applies(form.copy) && form.copy.checked,
    originals: (applies(form.originals) && form.originals.value.trim()) || null,
    editor: (applies(form.editor) && form.editor.value) || null,
  });
  $("export-notes").replaceChildren(...notes.map((note) => make("p", {}, note)));
  $("export-notes").scrollIntoView({ block: "nearest" });
}

const exportOnce = oneAtATime(async () => {
  Object.assign($("do-export"), { ariaDisabled: true, textContent: "Exporting…" });
  $("export-notes").replaceChildren();
  await exportList().finally(() => Object.assign($("do-export"), { ariaDisabled: null, textContent: "Export" }));
});

form.format.onchange = showOptions;
form.onsubmit = (event) => (event.preventDefault(), exportOnce());
$("list-name").addEventListener("change", () => $("export-notes").replaceChildren());
$("choose-originals").onclick = async () => (form.originals.value = (await chooseFolder("Use this folder")) ?? form.originals.value);
on("listed", (entries) => {
  const guesses = entries.filter(({ found }) => !found).length;
  [form.hidden, $("with-guesses").hidden] = [!entries.length, !guesses];
  $("guess-count").textContent = `Include ${guesses === 1 ? "the guess" : `the ${guesses} guesses`}`;
});
on("download", async ({ name, moments }) => {
  for (const note of await exportMoments(name, moments, { format: "csv" })) toast(note, { bad: true });
});
showOptions();
