// The lists of moments to export. The library keeps them, and every change names only its own entry.

import { get, post, send } from "./api.js";
import { $, announce, ask, counted, iconButton, make, on, showRows, toast } from "./dom.js";
import { momentButton } from "./pictures.js";
import { save, settled } from "./saving.js";

const FIRST_NAME = "Selects";
const told = new Set();
let lists = [];
let shown = null; // {key, name, entries}
let chosen = localStorage["vidwhen-chosen-list"];
let loading = Promise.resolve();
let dragged = null;
let editing = null; // the entry in the player: {list, key}

const pathOf = (list) => `lists/${encodeURIComponent(list.key)}`;
const addTo = (list, moments, more) => send("POST", `${pathOf(list)}/entries`, { moments, ...more });
const patch = (list, key, fields) => send("PATCH", `${pathOf(list)}/entries/${key}`, fields);

/** One after another, so that an older answer never has the last word. */
const reload = () => (loading = loading.then(load, load));

const change = (what, action, key) => save(what, action, { key, then: reload }).then(() => loading.catch(() => {}));

/** The list on show, once every change so far is in it. */
export const currentList = () => settled().then(reload).then(() => shown);

async function load() {
  const answer = await get("lists");
  lists = answer.lists;
  for (const warning of answer.warnings) if (!told.has(warning)) told.add(warning), toast(warning, { bad: true });
  const wanted = lists.find((list) => list.key === chosen) ?? lists[0];
  shown = wanted && (await get(pathOf(wanted)));
  const holdsEdited = ({ key }) => key === editing.list.key && (key !== shown.key || placeOf(editing) >= 0);
  if (editing && !lists.some(holdsEdited)) announce("release");
  show();
}

function choose(key) {
  localStorage["vidwhen-chosen-list"] = chosen = key;
}

async function create(name) {
  const list = await post("lists", { name });
  choose(list.key);
  return list;
}

function freeName(name) {
  const taken = new Set(lists.map((list) => list.name.toLowerCase()));
  for (let number = 1; ; number++) {
    const numbered = number > 1 ? `${name} ${number}` : name;
    if (!taken.has(numbered.toLowerCase())) return numbered;
  }
}

function show() {
  const entries = shown?.entries ?? [];
  showRows($("list-name"), lists, ({ key, name, count }) => make("option", { value: key }, `${name} (${count})`));
  $("list-name").value = shown?.key;
  $("list-name").hidden = $("rename-list").hidden = $("delete-list").hidden = !shown;
  $("list-count").textContent = entries.length || "";
  $("list-empty").hidden = entries.length > 0;
  const list = shown && { key: shown.key, name: shown.name };
  showRows($("listed"), entries.map((entry, place) => ({ list, entry, first: !place, last: place === entries.length - 1 })), entryRow);
  announce("listed", entries);
}

const placeOf = ({ key }) => shown.entries.findIndex((entry) => entry.key === key);
const moveTo = (list, { key }, place) => change("The list's order", () => patch(list, key, { place }), `place ${key}`);

function entryRow({ list, entry, first, last }) {
  const move = async (step, { detail }) => {
    await moveTo(list, entry, Math.max(placeOf(entry) + step, 0));
    const [open, up, down] = $("listed").children[placeOf(entry)]?.children ?? [];
    if (!detail) [step < 0 ? up : down, open].find((button) => !button?.disabled)?.focus();
  };
  const dragging = {
    draggable: true,
    ondragstart: () => (dragged = entry),
    ondragend: () => (dragged = null),
    ondrop: () => dragged && moveTo(list, dragged, placeOf(entry)),
  };
  return make("li", dragging,
    momentButton(entry, () => announce("open", { moment: entry, source: { entry: { list, key: entry.key } } })),
    iconButton("↑", "Move up", (event) => move(-1, event), first),
    iconButton("↓", "Move down", (event) => move(1, event), last),
    iconButton("✕", "Remove from the list", () => remove(list, [entry], "Removed from the list.")));
}

function remove(list, entries, message) {
  const place = Math.max(placeOf(entries[0]), 0);
  change("The removal", async () => {
    await send("POST", `${pathOf(list)}/removals`, { keys: entries.map(({ key }) => key) });
    toast(message, { undo: () => change("The undoing", () => addTo(list, entries, { place })) });
  });
}

/** With `merge`, a moment that the list has with other ends is not added either. */
async function collect(moments, merge = false) {
  announce("tab", "list");
  await change(moments.length > 1 ? `The addition of ${moments.length} moments` : "The list's new moment", async () => {
    await reload(); // another tab may have made or deleted the list
    const list = shown ?? (await create(FIRST_NAME));
    await addTo(list, moments, { merge });
    const added = (await get(pathOf(list))).entries.length - list.entries.length;
    if (added < moments.length) toast(added > 0 ? `Added ${counted(added, "moment")}. The list had the rest.` : `The list has ${moments.length > 1 ? "those" : "that"} already.`);
  });
  $("listed").lastChild?.scrollIntoView({ block: "nearest" });
}

function showEditing({ source, isAway, isTrimmed }) {
  editing = source.entry;
  const words = isAway ? "This is another stretch. The list's entry stays as it was." : `Trimming changes this entry of “${editing?.list.name}”.`;
  $("entry-note").textContent = editing ? words : "";
  $("undo-trim").hidden = !(editing && isTrimmed);
}

$("list-name").onchange = ({ target: { value } }) => (choose(value), reload());
$("new-list").onclick = async () => {
  const name = await ask("Name the new list", "", "Create", freeName(FIRST_NAME));
  if (name) change("The new list", () => create(name), "new list");
};
$("rename-list").onclick = async () => {
  const list = shown;
  const name = await ask("Rename this list", "", "Rename", list.name);
  if (name) change("The list's name", () => send("PATCH", pathOf(list), { name }), `name ${list.key}`);
};
$("delete-list").onclick = async () => {
  const list = await currentList();
  const agreed = !list.entries.length || (await ask(`Delete “${list.name}”?`, `It holds ${counted(list.entries.length, "moment")}. The videos are not touched.`, "Delete"));
  if (agreed) change("The list's deletion", () => send("DELETE", pathOf(list)));
};
$("clear-list").onclick = () => remove(shown, shown.entries, "The list was emptied.");

on("collect", (moment) => collect([moment]));
on("collect-all", (moments) => collect(moments, true));
on("trimmed", ({ source: { entry }, span }) => entry && change("The trim", () => patch(entry.list, entry.key, span), `trim ${entry.key}`));
on("marked", showEditing);
on("closed", () => (editing = null));
on("lists", reload);
on("library", reload);
