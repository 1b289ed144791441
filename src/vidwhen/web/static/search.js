// What is asked: the view, the sentence or the example, and the filters. The address holds it all.

import { get } from "./api.js";
import { $, announce, ask, formValues, formatSpan, make, on, toast } from "./dom.js";

const VIEWS = ["search", "events", "count"];
const OF_A_CAMERA = ["folder", "since", "until"]; // the filters that every view has
const filters = $("filters");
let view = "search";
let text = "";
let example = null; // a moment to find the like of
let scope = null; // one video, or the whole library
let regionCamera = null; // the video or folder that the region was given for
let playing = null; // the video in the player
let model; // its name, or null once that is known
let restoring = 0;

const named = () => [...filters.elements].filter((control) => control.name);
const cameraKey = () => scope?.id ?? (filters.folder.value || null);
const cameraName = () => scope?.name ?? filters.folder.selectedOptions[0].dataset.name ?? filters.folder.value;

function setControl(control, value) {
  if (control.type === "checkbox") return void (control.checked = Boolean(value));
  // A bookmark's folder is kept, though the choices have not arrived yet.
  if (value && control.options && ![...control.options].some((option) => option.value === value)) control.add(new Option(value, value));
  control.value = value ?? "";
}

function showChips() {
  const chip = (words, onclick) => make("button", { className: "cut", title: "Remove", onclick }, `${words}  ✕`);
  const given = formValues(filters);
  const describe = (control) => {
    const label = control.dataset.chip ?? control.labels[0].firstChild.textContent.trim();
    if (control.type === "checkbox") return label;
    return `${label} ${control.selectedOptions?.[0].dataset.name ?? control.value}${control.type === "number" ? "%" : ""}`;
  };
  const searching = view === "search";
  $("chips").replaceChildren(...[
    scope && chip(`Only in ${scope.name}`, () => ((scope = null), search())),
    searching && example && chip(`Like ${example.name}, ${formatSpan(example)}`, askSentence),
    searching && model && !example && chip(`Using ${model}`, () => announce("choose-model", null)),
    ...named().filter(({ name }) => name in given).map((control) => chip(describe(control), () => (setControl(control, null), search()))),
  ].filter(Boolean));
}

function showView() {
  document.body.dataset.view = view;
  for (const name of VIEWS) {
    $(`view-${name}`).ariaPressed = name === view;
    $(name === "search" ? "results" : name).hidden = name !== view;
  }
  // A region means nothing in another picture, and each video's has to be watched afresh.
  if (regionCamera !== (regionCamera = cameraKey()) || !regionCamera) setControl(filters.region, null);
  for (const control of named()) control.disabled = control.labels[0].hidden = view !== "search" && !OF_A_CAMERA.includes(control.name);
  filters.region.disabled ||= !regionCamera;
}

function search({ remember = true } = {}) {
  restoring++;
  showView();
  const subject = view === "search" && (example ? { like: example.id, start: example.start, end: example.end, ...(example.matched === "sound" && { like_sound: true }) } : text && { text });
  const values = { ...subject, ...formValues(filters), ...(scope && { video: scope.id }) };
  const verify = $("verify").checked;
  const held = { ...(view !== "search" && { view }), ...(text && { text }), ...values, ...(verify && { verify }) };
  const address = new URL(`/?${new URLSearchParams(held)}`.replace(/\?$/, ""), location);
  if (address.href !== location.href) history[remember ? "pushState" : "replaceState"](null, "", address);
  document.title = subject && !example ? `${text.slice(0, 100)} – vidwhen` : "vidwhen";
  showChips();
  announce("filters", values);
  if (values.min_score) values.min_score /= 100;
  announce("asked", subject ? { values, text: example ? example.text : text, verify: verify && !example, scope } : null);
  announce("camera-asked", { view, scope: view !== "search" && cameraKey() ? values : null });
  announce("camera-named", cameraName());
}

function askSentence() {
  [text, example] = [$("sentence").value.trim(), null];
  view = text || !cameraKey() ? "search" : "events";
  search();
}

async function restore() {
  const turn = ++restoring;
  const held = Object.fromEntries(new URLSearchParams(location.search));
  $("sentence").value = text = held.text ?? "";
  for (const control of named()) setControl(control, held[control.name]);
  const video = async (id) => id && ((await get("videos", { id }).catch(() => [{ id, name: "one video" }]))[0] ?? null);
  const [only, like, verifier] = await Promise.all([video(held.video), video(held.like), held.verify && get("verifier")]);
  if (turn !== restoring) return;
  if (only === null || like === null) toast("That address names a video that has left the library.");
  $("verify").checked = Boolean(verifier?.prepared); // a link alone starts no download
  [view, scope] = [VIEWS.includes(held.view) ? held.view : "search", only];
  example = like && { id: like.id, name: like.name, text, start: Number(held.start), end: Number(held.end), matched: held.like_sound && "sound" };
  regionCamera = cameraKey();
  announce("close");
  search({ remember: false });
}

/** A video and a folder take each other's place. */
function setCamera(video, folder = null) {
  scope = video;
  setControl(filters.folder, folder);
}

/** Filters follow their videos through a renaming, and go when those leave the library. */
async function followLibrary({ folders, allFolders }) {
  const mentioned = [scope, example].filter(Boolean);
  const videos = mentioned.length ? await get("videos", { id: mentioned.map(({ id }) => id) }) : [];
  const gone = mentioned.filter((video) => !videos.some(({ id }) => id === video.id));
  for (const video of mentioned) video.name = videos.find(({ id }) => id === video.id)?.name ?? video.name;
  const folderGone = filters.folder.value && allFolders && !folders.some(({ path }) => path === filters.folder.value);
  if (!gone.length && !folderGone) return showChips(), announce("camera-named", cameraName());
  toast(`${gone[0]?.name ?? cameraName()} has left the library, so its filter is off.`);
  if (gone.includes(scope)) scope = null;
  if (gone.includes(example)) example = null;
  if (folderGone) setControl(filters.folder, null);
  search({ remember: false });
}

$("ask").onsubmit = (event) => {
  event.preventDefault();
  announce("close");
  askSentence();
};
filters.onsubmit = (event) => {
  event.preventDefault();
  if (filters.folder.value) scope = null;
  search();
};
filters.folder.onchange = filters.all.onchange = () => filters.requestSubmit();
$("clear-filters").onclick = () => {
  for (const control of named()) setControl(control, null);
  search();
};
$("show-filters").onclick = () => {
  filters.hidden = !filters.hidden;
  $("show-filters").ariaExpanded = !filters.hidden;
  if (!filters.hidden) filters.scrollIntoView({ block: "end" });
};
for (const name of VIEWS) {
  $(`view-${name}`).onclick = () => {
    if (name !== "search" && playing && !cameraKey()) setCamera(playing);
    view = name;
    announce("close");
    search();
  };
}
$("verify").onchange = () => search();
addEventListener("popstate", restore);
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, select, dialog *")) {
    event.preventDefault();
    $("sentence").select();
  }
});

on("begin", restore);
on("search-again", () => search({ remember: false }));
on("scope", (video) => {
  setCamera(video);
  search();
  if (view === "search" && !text && !example) $("sentence").focus();
});
on("search-in", (video) => ((view = "search"), announce("scope", video)));
on("scope-folder", (path) => {
  setCamera(null, path);
  if (view === "search" && !text && !example) view = "events";
  search();
});
on("region", async ({ video, region, inFolder }) => {
  const cost = "That suits a folder from one camera, and takes about as long as indexing it. Cancel searches this video alone.";
  if (!(inFolder && (await ask(`Search this region in all of ${cameraName()}?`, cost, "Search them all")))) setCamera(video);
  [view, regionCamera] = ["search", cameraKey()];
  setControl(filters.region, region);
  search();
  if (!text && !example) $("sentence").focus();
});
on("like", (moment) => {
  [view, example] = ["search", moment];
  announce("close");
  search();
});
on("model", (name) => {
  const isNews = model !== undefined;
  model = name;
  if (isNews) search({ remember: false });
  else showChips();
});
on("opened", ({ details }) => (playing = details));
on("closed", () => (playing = null));
on("holdings", followLibrary);
