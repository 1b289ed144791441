// What is asked: the sentence or the example, and the filters. The page's address holds all of it.

import { get } from "./api.js";
import { $, announce, formValues, formatSpan, make, on } from "./dom.js";

const filters = $("filters");
let text = "";
let example = null; // a moment to find the like of
let scope = null; // one video, or the whole library
let model; // its name, or null once that is known
let restoring = 0;

const named = () => [...filters.elements].filter((control) => control.name);

function setControl(control, value) {
  if (control.type === "checkbox") return void (control.checked = Boolean(value));
  // A bookmark's folder is kept, though the choices have not arrived yet.
  if (value && control.options && ![...control.options].some((own) => own.value === value)) control.add(new Option(value, value));
  control.value = value ?? "";
}

function showChips() {
  const chip = (words, onclick) => make("button", { className: "cut", title: "Remove", onclick }, `${words}  ✕`);
  const given = formValues(filters);
  const describe = (control) => {
    const label = control.dataset.chip ?? control.labels[0].firstChild.textContent.trim();
    const bare = control.type === "checkbox" || control.type === "hidden";
    return bare ? label : `${label} ${control.selectedOptions?.[0].dataset.name ?? control.value}${control.type === "number" ? "%" : ""}`;
  };
  $("chips").replaceChildren(...[
    scope && chip(`Only in ${scope.name}`, () => ((scope = null), search())),
    example && chip(`Like ${example.name}, ${formatSpan(example)}`, askSentence),
    model && !example && chip(`Using ${model}`, () => announce("choose-model", null)),
    ...named().filter((own) => own.name in given).map((own) => chip(describe(own), () => (setControl(own, null), search()))),
  ].filter(Boolean));
}

function search({ remember = true } = {}) {
  restoring++;
  const subject = example ? { like: example.id, start: example.start, end: example.end } : text && { text };
  const values = { ...subject, ...formValues(filters), ...(scope && { video: scope.id }) };
  const verify = $("verify").checked;
  const address = new URL(`/?${new URLSearchParams({ ...(text && { text }), ...values, ...(verify && { verify }) })}`.replace(/\?$/, ""), location);
  if (remember && address.href !== location.href) history.pushState(null, "", address);
  document.title = text && !example ? `${text.slice(0, 100)} – vidwhen` : "vidwhen";
  showChips();
  announce("filters", values);
  if (values.min_score) values.min_score /= 100;
  announce("asked", subject ? { values, text: example ? example.text : text, verify: verify && !example, scope } : null);
}

function askSentence() {
  [text, example] = [$("sentence").value.trim(), null];
  search();
}

async function restore() {
  const own = ++restoring;
  const held = Object.fromEntries(new URLSearchParams(location.search));
  $("sentence").value = text = held.text ?? "";
  for (const control of named()) setControl(control, held[control.name]);
  const video = async (id) => id && ((await get("videos", { id }).catch(() => []))[0] ?? { id, name: "a video that has left the library" });
  const [only, like, verifier] = await Promise.all([video(held.video), video(held.like), held.verify && get("verifier")]);
  if (own !== restoring) return;
  $("verify").checked = Boolean(verifier?.prepared); // a link alone starts no download
  scope = only;
  example = like && { id: like.id, name: like.name, text, start: Number(held.start), end: Number(held.end) };
  announce("close");
  search({ remember: false });
}

$("ask").onsubmit = (event) => {
  event.preventDefault();
  announce("close");
  askSentence();
};
filters.onsubmit = (event) => {
  event.preventDefault();
  if (filters.elements.folder.value) scope = null; // a folder and "Only in" take each other's place
  search();
};
filters.elements.folder.onchange = filters.elements.all.onchange = () => filters.requestSubmit();
$("clear-filters").onclick = () => {
  for (const control of named()) setControl(control, null);
  search();
};
$("show-filters").onclick = () => {
  filters.hidden = !filters.hidden;
  $("show-filters").ariaExpanded = !filters.hidden;
  if (!filters.hidden) filters.scrollIntoView({ block: "end" });
};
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
  scope = video;
  filters.elements.folder.value = "";
  search();
  if (!text && !example) $("sentence").focus();
});
on("region", ({ video, region }) => {
  setControl(filters.elements.region, region);
  // Each video's region has to be watched afresh, so a whole library is not searched unasked.
  if (filters.elements.folder.value) search();
  else announce("scope", video);
});
on("scope-folder", (path) => {
  setControl(filters.elements.folder, path);
  filters.requestSubmit();
  if (!text && !example) $("sentence").focus();
});
on("like", (moment) => {
  example = moment;
  announce("close");
  search();
});
on("model", (name) => {
  const isNews = model !== undefined;
  model = name;
  if (isNews) search({ remember: false });
  else showChips();
});
on("library", async () => {
  const mentioned = [scope, example].filter(Boolean);
  if (!mentioned.length) return;
  const videos = await get("videos", { id: mentioned.map((own) => own.id) });
  for (const own of mentioned) own.name = videos.find((video) => video.id === own.id)?.name ?? own.name;
  showChips();
});
on("folders-listed", showChips);
