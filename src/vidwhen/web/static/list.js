// The moments collected for export. The browser keeps them between visits.

import { momentButton, send } from "./api.js";
import { $, announce, counted, iconButton, make, on, toast } from "./dom.js";

const KEY = "vidwhen-list-1";
const form = $("export");
let moments = JSON.parse(localStorage[KEY] ?? "[]");
let dragged = null;

function change(next) {
  moments = next;
  localStorage[KEY] = JSON.stringify(moments);
  show();
}

function move(from, to, button) {
  change(moments.toSpliced(from, 1).toSpliced(to, 0, moments[from]));
  const row = $("listed").children[to];
  (row.children[button]?.disabled === false ? row.children[button] : row.firstChild).focus();
}

function removeWithUndo(next, message) {
  const before = moments;
  change(next);
  toast(message, { undo: () => change([...before, ...moments.filter((own) => !before.includes(own))]) });
}

function show() {
  $("list-count").textContent = moments.length || "";
  $("list-empty").hidden = moments.length > 0;
  form.hidden = !moments.length;
  $("listed").replaceChildren(...moments.map((moment, number) => {
    const onTrim = ({ start, end }) => (Object.assign(moment, { start, end }), change(moments));
    const dragging = {
      draggable: true,
      ondragstart: () => (dragged = number),
      ondragend: () => (dragged = null),
      ondragover: (event) => event.preventDefault(),
      ondrop: () => {
        if (dragged !== null) move(dragged, number);
        dragged = null;
      },
    };
    return make("li", dragging,
      momentButton(moment, () => announce("open", { moment, onTrim })),
      iconButton("↑", "Move up", () => move(number, number - 1, 1), number === 0),
      iconButton("↓", "Move down", () => move(number, number + 1, 2), number === moments.length - 1),
      iconButton("✕", "Remove from the list", () => removeWithUndo(moments.toSpliced(number, 1), "Removed.")));
  }));
}

function showOptions() {
  for (const label of form.querySelectorAll("[data-for]")) {
    label.hidden = !label.dataset.for.split(" ").includes(form.format.value);
  }
}

form.format.onchange = showOptions;
form.onsubmit = async (event) => {
  event.preventDefault();
  Object.assign($("do-export"), { disabled: true, textContent: "Exporting…" });
  try {
    const response = await send("POST", "export", {
      format: form.format.value,
      pad: Number(form.pad.value),
      stream_copy: form.copy.checked,
      originals: (!form.originals.parentNode.hidden && form.originals.value.trim()) || null,
      editor: (!form.editor.parentNode.hidden && form.editor.value) || null,
      moments,
    });
    const download = response.headers.get("Content-Disposition").match(/"(.+)"/)[1];
    const href = URL.createObjectURL(await response.blob());
    make("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    toast(`Exported ${counted(moments.length, "moment")}.`);
    for (const warning of JSON.parse(response.headers.get("Vidwhen-Warnings"))) toast(warning, { seconds: 20 });
  } finally {
    Object.assign($("do-export"), { disabled: false, textContent: "Export" });
  }
};
$("clear-list").onclick = () => removeWithUndo([], "The list was cleared.");

on("collect", ({ id, name, start, end, text, score, matched, quote }) => {
  change([...moments, { id, name, start, end, text, score, matched, quote }]);
  announce("tab", "list");
});
addEventListener("storage", ({ key, newValue }) => {
  if (key !== KEY) return;
  moments = JSON.parse(newValue ?? "[]"); // another tab's change
  show();
});
showOptions();
show();
