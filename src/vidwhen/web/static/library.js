// The Library panel: its folders and videos, and adding and removing them.

import { address, get, latest, post, request, send } from "./api.js";
import { chooseFolder } from "./chooser.js";
import { $, announce, ask, counted, formValues, formatTime, iconButton, make, on, oneAtATime, showRows, toast } from "./dom.js";
import { smallPicture } from "./pictures.js";

const SHOWN = 100;
const WHILE_MISSING_MS = 4000;
const NARROWING = { search: ["Search", "Search only"], events: ["Events", "What happened in"], count: ["Count", "Count in"] };
const KEPT = "Labels and lists are kept.";
const [askStatus, askHoldings, askVideos] = [latest(), latest(), latest()];
let content = null; // changes whenever a search could give other results
let view = "search";
let listed = [];
let missing = 0;
let unfinished = 0;
let indexing = false;
let timer = null;

async function showLibrary() {
  // Typing a name takes the place of this question about videos, and the rest must still be shown.
  const videos = showVideos().catch((error) => error.name === "AbortError" || Promise.reject(error));
  const [status, holdings] = await Promise.all([askStatus("status"), askHoldings("holdings"), videos]);
  [missing, unfinished] = [status.missing, holdings.unfinished];
  $("holdings").textContent = status.videos ? `${counted(status.videos, "video")} · ${formatTime(status.seconds, 0)}` : "The library is empty.";
  $("video-filter").hidden = status.videos < 10 && !$("video-filter").value;
  showFaults();
  showRows($("folders"), holdings.folders.filter(({ depth }) => !depth), folderRow);
  showRows($("unread"), holdings.unread, unreadRow);
  showRows($("unreadable"), holdings.unreadable, unreadableRow);
  showRows($("left-out-files"), holdings.left_out, leftOutRow);
  $("left-out").hidden = !holdings.left_out.length;
  offerFolders(holdings.folders);
  const before = content;
  content = `${holdings.fingerprint} ${status.missing}`;
  announce("holdings", { ...status, folders: holdings.folders, allFolders: !holdings.more, changed: before !== null && before !== content });
  awaitReturn();
}

/** A file comes back without the library knowing. */
function awaitReturn() {
  clearTimeout(timer);
  if (!missing) return;
  timer = setTimeout(async () => {
    const status = !document.hidden && (await get("status").catch(() => null));
    if (status && status.missing !== missing) announce("stale");
    else awaitReturn();
  }, WHILE_MISSING_MS);
}

function showFaults() {
  $("missing").hidden = !missing;
  $("missing-count").textContent = `${counted(missing, "video")} missing`;
  $("unfinished").hidden = $("unread").hidden = !unfinished || indexing;
  $("unfinished-count").textContent = `${counted(unfinished, "video")} not fully indexed`;
}

function offerFolders(folders) {
  const select = $("filters").elements.folder;
  if (select.shown === (select.shown = JSON.stringify(folders))) return;
  const [chosen] = select.selectedOptions;
  const options = folders.map((folder) => {
    const option = make("option", { value: folder.path, title: folder.path }, `${"\u2003".repeat(folder.depth)}${folder.name} (${folder.videos})`);
    option.dataset.name = folder.name;
    return option;
  });
  if (chosen.value && !folders.some(({ path }) => path === chosen.value)) options.push(chosen);
  select.replaceChildren(select.options[0], ...options);
  select.value = chosen.value;
}

const twoLines = (name, about, className = "hint") =>
  make("span", { className: "grow" }, make("span", { className: "cut" }, name), make("span", { className: `cut ${className}` }, about));

function folderRow(folder) {
  const { name } = folder;
  return make("li", {},
    make("button", { className: "open", title: `Only ${folder.path}`, onclick: () => announce("scope-folder", folder.path) },
      make("span", { className: "picture folder" }), twoLines(name, `${counted(folder.videos, "video")}${folder.missing ? " · missing" : ""}`, folder.missing ? "hint bad" : "hint")),
    folder.missing ? iconButton("Locate", `Locate ${name}`, () => locate(folder)) : iconButton("↻", `Look for new and changed files in ${name}`, () => addFolder(folder.path)),
    // Dropped files may be the only copies, so they go one at a time.
    !folder.dropped && iconButton("✕", `Remove ${name} from the library`, () => remove(`${name}, with ${counted(folder.videos, "video")}`, "Your files stay where they are.", address("holdings", { path: folder.path }))));
}

const fateOf = ({ dropped }) => (dropped ? "It was dropped here, so the library's copy of it is deleted." : "Your file stays where it is, and stays out until you add it again.");

const removeFile = (file) => iconButton("✕", `Remove ${file.name} from the library`, () => remove(file.name, fateOf(file), address("holdings", { path: file.path })));

function unreadRow(file) {
  return make("li", {},
    make("span", { className: "open", title: file.path }, smallPicture({}), twoLines(file.name, "not indexed yet", "hint bad")),
    removeFile(file));
}

function unreadableRow(file) {
  return make("li", {},
    make("details", { className: "grow" }, make("summary", { className: "cut bad", title: file.path }, `${file.name} could not be read`), make("p", { className: "hint" }, file.error)),
    removeFile(file));
}

function leftOutRow({ path, name }) {
  return make("li", {}, make("span", { className: "grow cut", title: path }, name), iconButton("Add again", `Add ${name} again`, () => addFolder(path)));
}

async function locate({ path, name }) {
  const to = await chooseFolder(`This is ${name} now`, path);
  if (!to) return;
  const { found, missing: lost } = await post("locate", { path, to }).finally(() => announce("stale"));
  toast(`Found ${counted(found, "file")} again.${lost ? ` ${lost} still missing.` : ""}`);
}

function videoRow({ video, view }) {
  const [narrow, narrowTo] = NARROWING[view];
  const moment = { id: video.id, name: video.name, start: 0, end: video.duration };
  const faults = [video.missing && "missing", video.incomplete && "partly indexed"].filter(Boolean);
  return make("li", {},
    make("button", { className: "open", title: video.video, onclick: () => announce("open", { moment, play: false }) },
      smallPicture({ ...video, has_picture: video.width > 0 }, Math.min(video.duration / 2, 5)),
      twoLines(video.name, [formatTime(video.duration, 0), ...faults].join(" · "), faults.length ? "hint bad" : "hint")),
    Object.assign(iconButton(narrow, `${narrowTo} ${video.name}`, () => announce("scope", { ...video })), { className: "quiet narrow" }),
    iconButton("✕", `Remove ${video.name} from the library`, () => remove(video.name, fateOf(video), `/api/videos/${video.id}`)));
}

const showVideoRows = () => showRows($("videos"), listed.slice(0, SHOWN).map((video) => ({ video, view })), videoRow);

async function showVideos() {
  listed = await askVideos("videos", { name: $("video-filter").value.trim(), top: SHOWN + 1 });
  showVideoRows();
  const none = $("video-filter").value && !listed.length;
  Object.assign($("videos-note"), { hidden: !none && listed.length <= SHOWN, textContent: none ? "No video has such a name." : "Type a name to find the rest." });
}

async function remove(name, fate, url) {
  if (!(await ask(`Remove ${name}?`, `${fate} ${KEPT}`, "Remove"))) return;
  await request(url, { method: "DELETE" }).finally(() => announce("stale"));
}

async function forgetMissing() {
  const advice = "If a folder was renamed or moved, press Locate beside it instead. If a file was, press ↻ beside its folder. Neither is indexed again.";
  if (!(await ask(`Forget ${counted(missing, "missing video")}?`, `${advice} ${KEPT}`, "Forget"))) return;
  const prune = (unplugged) => post("prune", { unplugged }).finally(() => announce("stale"));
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
on("camera-asked", (asked) => ((view = asked.view), showVideoRows()));
on("jobs", (active) => {
  indexing = active.some((job) => job.kind === "index");
  showFaults();
});
// A search looks at the files afresh, so it may be the first to learn that one has gone or is back.
on("answer", (answer) => {
  const differs = ({ id, missing }) => (listed.find((video) => video.id === id)?.missing ?? missing) !== missing;
  if (answer.moments.some(differs) || (!missing && answer.moments.some((moment) => moment.missing))) announce("stale");
});
