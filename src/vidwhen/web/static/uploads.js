// Dropped files. The browser does not say where they came from, so they are copied in.

import { address } from "./api.js";
import { $, announce, formValues, make, toast } from "./dom.js";
import { jobRow } from "./jobs.js";

const isSubtitles = ({ name }) => /\.(srt|vtt|ass|ssa)$/i.test(name);
const stemOf = ({ name }) => name.replace(/\.[^.]*$/, "");

/** Subtitles go last, since each is put beside the video that it is named after. */
function inOrder(files) {
  const videos = files.filter((file) => !isSubtitles(file));
  const fitted = ({ name }) => (videos.length !== 1 || name.startsWith(`${stemOf(videos[0])}.`) ? name : `${stemOf(videos[0])}.${name}`);
  return [...videos.map((file) => [file, file.name]), ...files.filter(isSubtitles).map((file) => [file, fitted(file)])];
}

async function upload(files) {
  announce("tab", "library");
  let stopped = false;
  for (const [number, [file, name]] of inOrder(files).entries()) {
    if (stopped) break;
    const transfer = new XMLHttpRequest(); // fetch reports no progress on the way up
    const title = `Copying in ${file.name}${files.length > 1 ? ` (${number + 1} of ${files.length})` : ""}`;
    const bar = make("progress", { ariaLabel: title });
    const row = jobRow(title, "Stop copying", () => ((stopped = true), transfer.abort()), bar);
    $("transfers").append(row);
    $("jobs").hidden = false;
    transfer.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / (total || 1));
    const modified = Math.max(file.lastModified / 1000, 0);
    transfer.open("PUT", address(`uploads/${encodeURIComponent(name)}`, { ...formValues($("index-options")), modified }));
    transfer.responseType = "json";
    transfer.onerror = () => toast(`${file.name} could not be copied in. If it is a folder, use “Choose a folder”.`, { bad: true });
    transfer.onload = () => transfer.status < 300 || toast(transfer.response?.error ?? "The upload failed.", { bad: true });
    await new Promise((done) => {
      transfer.onloadend = done;
      transfer.send(file);
    });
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
