// The Library panel: its folders and videos, and adding and removing them.

import { address, latest, request, send, smallPicture } from "./api.js";
import { chooseFolder } from "./chooser.js";
import { $, announce, ask, counted, fileName, formValues, formatTime, iconButton, make, on, oneAtATime, showRows, toast } from "./dom.js";

const SHOWN = 100;
const KEPT = "Labels and lists are kept.";
const [askStatus, askHoldings, askVideos] = [latest(), latest(), latest()];
let content = null; // changes whenever a search could give other results
let listed = [];
let missing = 0;
let unfinished = 0;
let indexing = false;

async function showLibrary() {
  const [status, holdings] = await Promise.all([askStatus("status"), askHoldings("holdings"), showVideos()]);
  [missing, unfinished] = [status.missing, holdings.unfinished];
  $("holdings").textContent = status.videos ? `${counted(status.videos, "video")} · ${formatTime(status.seconds, 0)}` : "The library is empty.";
  $("video-filter").hidden = status.videos < 10 && !$("video-filter").value;
  showFaults();
  showRows($("folders"), holdings.folders.filter(({ depth }) => !depth), folderRow);
  showRows($("unread"), holdings.unread, unreadRow);
  offerFolders(holdings.folders);
  const before = content;
  content = `${status.videos} ${status.seconds} ${status.incomplete}`;
  announce("holdings", { ...status, changed: before !== null && before !== content });
}

function showFaults() {
  $("missing").hidden = !missing;
  $("missing-count").textContent = `${counted(missing, "video")} missing`;
  $("unfinished").hidden = $("unread").hidden = !unfinished || indexing;
  $("unfinished-count").textContent = `${counted(unfinished, "video")} not fully indexed`;
}

const folderName = ({ path, dropped }) => (dropped ? "Dropped files" : fileName(path));

function offerFolders(folders) {
  const select = $("filters").elements.folder;
  if (select.shown === (select.shown = JSON.stringify(folders))) return;
  const [chosen] = select.selectedOptions;
  const options = folders.map((folder) => {
    const option = make("option", { value: folder.path, title: folder.path }, `${"\u2003".repeat(folder.depth)}${folderName(folder)} (${folder.videos})`);
    option.dataset.name = folderName(folder);
    return option;
  });
  if (chosen.value && !folders.some(({ path }) => path === chosen.value)) options.push(chosen);
  select.replaceChildren(select.options[0], ...options);
  select.value = chosen.value;
  announce("folders-listed");
}

const twoLines = (name, about, className = "hint") =>
  make("span", { className: "grow" }, make("span", { className: "cut" }, name), make("span", { className: `cut ${className}` }, about));

function folderRow(folder) {
  const name = folderName(folder);
  const fate = folder.dropped ? "The library's copies are deleted." : "Your files stay where they are.";
  return make("li", {},
    make("button", { className: "open", title: `Search only ${folder.path}`, onclick: () => announce("scope-folder", folder.path) },
      make("span", { className: "picture folder" }), twoLines(name, counted(folder.videos, "video"))),
    iconButton("↻", `Look for new and changed files in ${name}`, () => addFolder(folder.path)),
    iconButton("✕", `Remove ${name} from the library`, () => remove(`${name}, with ${counted(folder.videos, "video")}`, fate, address("holdings", { path: folder.path }))));
}

const fateOf = ({ dropped }) => (dropped ? "It was dropped here, so the library's copy of it is deleted." : "Your file stays where it is.");

function unreadRow(file) {
  return make("li", {},
    make("span", { className: "open", title: file.path }, smallPicture({}), twoLines(file.name, "not indexed yet", "hint bad")),
    iconButton("✕", `Remove ${file.name} from the library`, () => remove(file.name, fateOf(file), address("holdings", { path: file.path }))));
}

function videoRow(video) {
  const moment = { id: video.id, name: video.name, start: 0, end: video.duration };
  const faults = [video.missing && "missing", video.incomplete && "partly indexed"].filter(Boolean);
  return make("li", {},
    make("button", { className: "open", title: video.video, onclick: () => announce("open", { moment, play: false }) },
      smallPicture(video, Math.min(video.duration / 2, 5)),
      twoLines(video.name, [formatTime(video.duration, 0), ...faults].join(" · "), faults.length ? "hint bad" : "hint")),
    iconButton("Search", `Search only ${video.name}`, () => announce("scope", { ...video })),
    iconButton("✕", `Remove ${video.name} from the library`, () => remove(video.name, fateOf(video), `/api/videos/${video.id}`)));
}

async function showVideos() {
  listed = await askVideos("videos", { name: $("video-filter").value.trim(), top: SHOWN + 1 });
  showRows($("videos"), listed.slice(0, SHOWN), videoRow);
  const none = $("video-filter").value && !listed.length;
  Object.assign($("videos-note"), { hidden: !none && listed.length <= SHOWN, textContent: none ? "No video has such a name." : "Type a name to find the rest." });
}

async function remove(name, fate, url) {
  if (!(await ask(`Remove ${name}?`, `${fate} ${KEPT}`, "Remove"))) return;
  await request(url, { method: "DELETE" }).finally(() => announce("stale"));
}

async function forgetMissing() {
  const advice = "If one was only renamed or moved, press ↻ beside its folder instead, and it need not be indexed again.";
  if (!(await ask(`Forget ${counted(missing, "missing video")}?`, `${advice} ${KEPT}`, "Forget"))) return;
  const prune = async (unplugged) => (await send("POST", "prune", { unplugged }).finally(() => announce("stale"))).json();
  let { removed, kept } = await prune(false);
  const away = "Their whole drive or folder is away. If it is only unplugged, they come back with it.";
  if (kept && (await ask(`Forget ${counted(kept, "file")} that may come back?`, away, "Forget"))) removed += (await prune(true)).removed;
  toast(`Forgot ${counted(removed, "file")}.`);
}

async function startJob(path, body) {
  await send("POST", path, { ...formValues($("index-options")), ...body });
  announce("job");
}

const addFolder = (path) => startJob("index", { paths: [path] });
const resume = oneAtATime(() => startJob("index/resume"));

$("choose-folder").onclick = async () => {
  const path = await chooseFolder("Add this folder");
  if (path) await addFolder(path);
};
const addTyped = oneAtATime(() => addFolder($("folder").value).then(() => ($("folder").value = "")));
$("add-folder").onsubmit = (event) => (event.preventDefault(), addTyped());
$("speech").onchange = () => ($("language").disabled = !$("speech").checked);
$("index-options").onsubmit = (event) => event.preventDefault();
$("video-filter").oninput = showVideos;
$("forget-missing").onclick = forgetMissing;
$("resume").onclick = resume;
on("resume", resume);
on("library", showLibrary);
on("jobs", (active) => {
  indexing = active.some((job) => job.kind === "index");
  showFaults();
});
// A search looks at the files afresh, so it may be the first to learn that one has gone or is back.
on("answer", ({ answer }) => {
  const differs = ({ id, missing }) => (listed.find((video) => video.id === id)?.missing ?? missing) !== missing;
  if (answer.moments.some(differs) || (!missing && answer.moments.some((moment) => moment.missing))) announce("stale");
});
