// Exporting the list on show.

import { send } from "./api.js";
import { chooseFolder } from "./chooser.js";
import { $, counted, make, oneAtATime, toast } from "./dom.js";
import { currentList } from "./list.js";

const KEEP_MISSING = ["csv", "json"];
const form = $("export");

function showOptions() {
  for (const part of form.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.split(" ").includes(form.format.value);
}

const applies = (control) => !control.closest("[data-for]").hidden;

async function exportList() {
  const { name, entries } = await currentList();
  const format = form.format.value;
  const response = await send("POST", "export", {
    format,
    pad: Number(form.pad.value),
    stream_copy: applies(form.copy) && form.copy.checked,
    originals: (applies(form.originals) && form.originals.value.trim()) || null,
    editor: (applies(form.editor) && form.editor.value) || null,
    moments: entries,
  });
  const href = URL.createObjectURL(await response.blob());
  make("a", { href, download: `${name}.${format === "clips" ? "zip" : format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  const count = entries.filter(({ missing }) => !missing || KEEP_MISSING.includes(format)).length;
  toast(`Exported ${count < entries.length ? `${count} of ` : ""}${counted(entries.length, "moment")}.`);
  $("export-notes").replaceChildren(...JSON.parse(response.headers.get("Vidwhen-Warnings")).map((note) => make("p", {}, note)));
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
showOptions();
