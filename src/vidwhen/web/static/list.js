// The lists of moments to export. The library keeps them, and every change names only its own entry.

import { get, momentButton, send } from "./api.js";
import { $, announce, ask, counted, iconButton, make, on, showRows, toast } from "./dom.js";
import { Following, sameSpan } from "./following.js";

const FIRST_NAME = "Selects";
const IN_BROWSER = "vidwhen-list-1"; // where release 0.1 kept its one list
const told = new Set();
let lists = [];
let shown = null; // {key, name, entries}
let chosen = localStorage["vidwhen-chosen-list"];
let queue = Promise.resolve();
let dragged = null;
let editing = null; // the entry in the player: {list, key, span, following}

const entriesOf = (list) => `lists/${encodeURIComponent(list.key)}/entries`;
const toListed = ({ id, start, end, text, score, matched, quote, video, name }) => ({ id, start, end, text, score, matched, quote, video: video ?? name });
const addTo = (list, moments, place) => send("POST", entriesOf(list), { moments: moments.map(toListed), place });
const patch = (list, key, fields) => send("PATCH", `${entriesOf(list)}/${key}`, fields);

/** Changes go to the library in the order in which they were made, and the panel then shows it. */
function change(action = () => {}) {
  const done = queue.then(action).finally(load);
  queue = done.catch(() => {});
  return done;
}

/** The list on show, once every change so far is in it. */
export const currentList = () => change().then(() => shown);

async function load() {
  const answer = await get("lists");
  lists = answer.lists;
  for (const warning of answer.warnings) if (!told.has(warning)) told.add(warning), toast(warning, { bad: true });
  const key = (lists.find((list) => list.key === chosen) ?? lists[0])?.key;
  shown = key && (await get(`lists/${encodeURIComponent(key)}`));
  chosen = key;
  show();
}

function choose(key) {
  localStorage["vidwhen-chosen-list"] = chosen = key;
}

async function create(name) {
  const list = await (await send("POST", "lists", { name })).json();
  choose(list.key);
  return list;
}

function freeName(name) {
  const taken = new Set(lists.map((list) => list.name.toLowerCase()));
  for (let number = 1; ; number++) {
    const own = number > 1 ? `${name} ${number}` : name;
    if (!taken.has(own.toLowerCase())) return own;
  }
}

function show() {
  const entries = shown?.entries ?? [];
  showRows($("list-name"), lists, ({ key, name, count }) => make("option", { value: key }, `${name} (${count})`));
  $("list-name").value = shown?.key;
  $("list-name").hidden = $("rename-list").hidden = $("delete-list").hidden = !shown;
  $("list-count").textContent = entries.length || "";
  $("list-empty").hidden = entries.length > 0;
  $("export").hidden = !entries.length;
  const list = shown && { key: shown.key, name: shown.name };
  showRows($("listed"), entries.map((entry, place) => ({ list, entry, first: !place, last: place === entries.length - 1 })), entryRow);
}

const placeOf = ({ key }) => shown.entries.findIndex((entry) => entry.key === key);

function entryRow({ list, entry, first, last }) {
  const move = async (step, { detail }) => {
    await change(() => patch(list, entry.key, { place: Math.max(placeOf(entry) + step, 0) }));
    const [open, up, down] = $("listed").children[placeOf(entry)]?.children ?? [];
    if (!detail) [step < 0 ? up : down, open].find((button) => !button?.disabled)?.focus();
  };
  const dragging = {
    draggable: true,
    ondragstart: () => (dragged = entry),
    ondragend: () => (dragged = null),
    ondrop: () => {
      const [key, place] = [dragged?.key, placeOf(entry)];
      if (key) change(() => patch(list, key, { place }));
    },
  };
  return make("li", dragging,
    momentButton(entry, () => announce("open", { moment: entry, source: { entry: { list, key: entry.key } } })),
    iconButton("↑", "Move up", (event) => move(-1, event), first),
    iconButton("↓", "Move down", (event) => move(1, event), last),
    iconButton("✕", "Remove from the list", () => remove(list, [entry], "Removed from the list.")));
}

async function remove(list, entries, message) {
  const place = Math.max(placeOf(entries[0]), 0);
  await change(() => send("POST", `lists/${encodeURIComponent(list.key)}/removals`, { keys: entries.map(({ key }) => key) }));
  if (entries.some(({ key }) => key === editing?.key)) stopEditing();
  toast(message, { undo: () => change(() => addTo(list, entries, place)) });
}

async function collect(moments) {
  announce("tab", "list");
  await change(async () => {
    await load(); // another tab may have made or deleted the list
    await addTo(shown ?? (await create(FIRST_NAME)), moments);
  });
  $("listed").lastChild?.scrollIntoView({ block: "nearest" });
}

function trim(span) {
  const { list, key } = editing;
  if (!sameSpan(span, editing.span)) change(() => patch(list, key, span));
  editing.span = span;
}

function showEditing() {
  const away = "This is another stretch. The list's entry stays as it was.";
  $("entry-note").textContent = !editing ? "" : editing.following.isAway ? away : `Trimming changes this entry of “${editing.list.name}”.`;
}

function stopEditing() {
  editing = null;
  showEditing();
}

async function adoptFromBrowser() {
  const moments = JSON.parse(localStorage[IN_BROWSER] ?? "[]");
  if (!moments.length) return;
  await load();
  const list = await create(freeName(FIRST_NAME));
  await addTo(list, moments).catch(async (error) => {
    await send("DELETE", `lists/${list.key}`);
    throw new Error(`The list in this browser could not be moved into the library. ${error.message}`);
  });
  localStorage.removeItem(IN_BROWSER);
}

$("list-name").onchange = ({ target: { value } }) => change(() => choose(value));
$("new-list").onclick = async () => {
  const name = await ask("Name the new list", "", "Create", freeName(FIRST_NAME));
  if (name) await change(() => create(name));
};
$("rename-list").onclick = async () => {
  const { key } = shown;
  const name = await ask("Rename this list", "", "Rename", shown.name);
  if (name) await change(() => send("PATCH", `lists/${encodeURIComponent(key)}`, { name }));
};
$("delete-list").onclick = async () => {
  const { key, name, entries } = await currentList();
  if (entries.length && !(await ask(`Delete “${name}”?`, `It holds ${counted(entries.length, "moment")}. The videos are not touched.`, "Delete"))) return;
  await change(() => send("DELETE", `lists/${encodeURIComponent(key)}`));
  if (editing?.list.key === key) stopEditing();
};
$("clear-list").onclick = () => remove(shown, shown.entries, "The list was emptied.");

on("collect", (moments) => collect([moments].flat().map((moment) => ({ ...moment }))));
on("collect-marked", (moment) => {
  // Adding never costs the entry that was opened, so that goes back to what it was.
  if (editing && !editing.following.isAway) trim(editing.following.opened);
  stopEditing();
  return collect([moment]);
});
on("opened", ({ moment, source }) => {
  editing = source.entry && { ...source.entry, span: moment, following: new Following(moment) };
  showEditing();
});
on("marked", (marked) => editing && (trim(editing.following.follow(marked)), showEditing()));
on("closed", stopEditing);
on("begin", () => change(adoptFromBrowser));
on("lists", () => change());
on("library", () => change());
