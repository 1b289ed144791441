// Adding footage, and the list of videos.

import { address, get, send, still } from "./api.js";
import { $, announce, counted, formatTime, iconButton, make, on, toast } from "./dom.js";
import { jobRow } from "./jobs.js";

const SHOWN = 100;
let listing = null;

async function showHoldings() {
  const status = await get("status");
  const faults = ["missing", "incomplete"].filter((name) => status[name]).map((name) => `${status[name]} ${name}`);
  const parts = [counted(status.videos, "video"), formatTime(status.seconds, 0), ...faults];
  $("holdings").textContent = status.videos ? parts.join(" · ") : "The library is empty.";
  $("video-filter").hidden = status.videos < 10;
  announce("holdings", status);
  await showVideos();
}

async function showVideos() {
  listing?.abort();
  const { signal } = (listing = new AbortController());
  const videos = await get("videos", { name: $("video-filter").value, top: SHOWN + 1 }, signal);
  const rows = videos.slice(0, SHOWN).map((video) => {
    const moment = { id: video.id, name: video.name, start: 0, end: video.duration };
    const about = formatTime(video.duration, 0) + (video.missing ? " · missing" : "");
    return make("li", {},
      make("button", { className: "open", title: video.video, onclick: () => announce("open", { moment, play: false }) },
        still(video.id, Math.min(video.duration / 2, 5), 64),
        make("span", { className: "grow" }, make("span", { className: "cut" }, video.name), make("span", { className: "hint" }, about))),
      iconButton("Search", `Search only ${video.name}`, () => announce("scope", video)));
  });
  if (videos.length > SHOWN) rows.push(make("li", { className: "empty" }, "Type a name to find the rest."));
  $("videos").replaceChildren(...rows);
}

async function upload(files) {
  announce("tab", "library");
  for (const file of files) {
    const transfer = new XMLHttpRequest(); // fetch reports no progress on the way up
    const row = jobRow(`Copying in ${file.name}`, () => transfer.abort());
    transfer.upload.onprogress = ({ loaded, total }) => (row.bar.value = loaded / (total || 1));
    transfer.open("PUT", address(`uploads/${encodeURIComponent(file.name)}`, { speech: $("speech").checked }));
    transfer.responseType = "json";
    transfer.onerror = () => toast(`${file.name} could not be sent. If it is a folder, type its path instead.`, { bad: true });
    transfer.onload = () => (transfer.status < 300 ? announce("job") : toast(transfer.response?.error ?? "The upload failed.", { bad: true }));
    await new Promise((done) => {
      transfer.onloadend = done;
      transfer.send(file);
    });
    row.element.remove();
  }
}

$("add-folder").onsubmit = async (event) => {
  event.preventDefault();
  await send("POST", "index", { paths: [$("folder").value], speech: $("speech").checked });
  $("folder").value = "";
  announce("job");
};
$("video-filter").oninput = showVideos;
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
on("ended", showHoldings);
on("indexing", showHoldings);
showHoldings();
