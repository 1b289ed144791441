// Dropped files. The browser does not say where they came from, so they are copied in.

import { address } from "./api.js";
import { $, announce, formValues, make, toast } from "./dom.js";
import { jobRow } from "./jobs.js";

const isSubtitles = ({ name }) => /\.(srt|vtt|ass|ssa)$/i.test(name);
const stemOf = ({ name }) => name.replace(/\.[^.]*$/, "");

/** The video that subtitles were dropped with: the only one, or the one that they are named after. */
function companion(subtitles, videos) {
  const fits = (video) => subtitles.name.toLowerCase().startsWith(`${stemOf(video).toLowerCase()}.`);
  return videos.length === 1 ? videos[0] : videos.filter(fits).sort((a, b) => stemOf(b).length - stemOf(a).length)[0];
}

async function upload(files) {
  announce("tab", "library");
  let stopped = false;
  const videos = files.filter((file) => !isSubtitles(file));
  const ids = new Map(); // of the videos that were taken
  for (const [number, file] of [...videos, ...files.filter(isSubtitles)].entries()) {
    if (stopped) break;
    const owner = isSubtitles(file) && companion(file, videos);
    if (owner && !ids.get(owner)) {
      toast(`${file.name} was left out, since its video was.`, { bad: true });
      continue;
    }
    const transfer = new XMLHttpRequest(); // fetch reports no progress on the way up
    const title = `Copying in ${file.name}${files.length > 1 ? ` (${number + 1} of ${files.length})` : ""}`;
    const bar = make("progress", { ariaLabel: title });
    const row = jobRow(title, "Stop copying", () => ((stopped = true), transfer.abort()), bar);
    $("transfers").append(row);
    $("jobs").hidden = false;
    transfer.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / (total || 1));
    const modified = Math.max(file.lastModified / 1000, 0);
    transfer.open("PUT", address(`uploads/${encodeURIComponent(file.name)}`, { ...formValues($("index-options")), modified, video: ids.get(owner) }));
    transfer.responseType = "json";
    transfer.onerror = () => toast(`${file.name} could not be copied in. If it is a folder, use “Choose a folder”.`, { bad: true });
    transfer.onload = () => transfer.status < 300 || toast(transfer.response?.error ?? "The upload failed.", { bad: true });
    await new Promise((done) => {
      transfer.onloadend = done;
      transfer.send(file);
    });
    ids.set(file, transfer.response?.id);
    row.remove();
    announce("job");
  }
}

$("drop").onclick = () => $("files").click();
$("files").onchange = () => (upload([...$("files").files]), ($("files").value = ""));
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.toggle("dropping", event.dataTransfer.types.includes("Files"));
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  if (event.dataTransfer.files.length) upload([...event.dataTransfer.files]);
});
addEventListener("beforeunload", (event) => $("transfers").children.length && event.preventDefault());
