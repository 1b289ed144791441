// Choosing a folder on the server's machine from a list.

import { latest } from "./api.js";
import { $, counted, fileName, make } from "./dom.js";

const dialog = $("chooser");
const ask = latest();
let shown = null;

async function show(path, nearest = false) {
  const listing = await ask("folders", { path, nearest }).catch((error) => {
    if (error.name !== "AbortError") Object.assign($("chooser-note"), { textContent: error.message, className: "bad" });
  });
  if (!listing) return;
  shown = listing;
  const button = (words, to, className) => make("button", { type: "button", className, title: to, onclick: () => show(to) }, words);
  $("chooser-path").textContent = shown.path;
  $("chooser-places").replaceChildren(...shown.places.map((place, number) => button(number ? place : "Home", place, "")));
  const rows = [shown.parent && button("↑ Up one folder", shown.parent, "open"), ...shown.folders.map((path) => button(fileName(path), path, "open"))];
  $("chooser-folders").replaceChildren(...rows.filter(Boolean).map((row) => make("li", {}, row)));
  $("chooser-folders").scrollTop = 0;
  const inside = `${counted(shown.folders.length, "folder")}${shown.more ? ", and more that are not listed" : ""}`;
  Object.assign($("chooser-note"), { textContent: `It holds ${counted(shown.recordings, "recording")} and ${inside}.`, className: "hint" });
  $("choose").disabled = false;
  ($("chooser-folders").querySelector("button") ?? $("choose")).focus();
}

/** Resolves to a path, or to null. */
export function chooseFolder(action, near = shown?.parent) {
  Object.assign($("choose"), { textContent: action, disabled: true });
  dialog.returnValue = "";
  dialog.showModal();
  show(near, true);
  return new Promise((done) => (dialog.onclose = () => done(dialog.returnValue ? shown.path : null)));
}
