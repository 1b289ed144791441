// Drawing the part of the picture that is searched, and showing it.

import { $, announce, clamp, isInFolder, on } from "./dom.js";

const LEAST_SIDE = 0.02;
const [canvas, box, button] = [$("region-canvas"), $("region-box"), $("draw-region")];
let details = null; // the video in the player
let filters = {};
let corner = null; // where the drag began

const isDrawing = () => button.ariaPressed === "true";
const inFolder = () => Boolean(filters.folder && details && isInFolder(details.video, filters.folder));

/** [x, y, width, height] in fractions of the picture, if the region is this video's. */
function region() {
  const sides = (filters.video === details?.id || inFolder()) && filters.region?.split(",").map(Number);
  return sides?.length === 4 && sides.every(Number.isFinite) ? sides : null;
}

/** The canvas covers the picture alone, and not the bars beside it. */
function fit() {
  if (!details?.width) return;
  const { clientWidth, clientHeight } = $("screen");
  const scale = Math.min(clientWidth / details.width, clientHeight / details.height);
  Object.assign(canvas.style, { width: `${scale * details.width}px`, height: `${scale * details.height}px` });
}

function show(sides = region()) {
  box.hidden = !sides;
  const [left, top, width, height] = (sides ?? []).map((side) => `${100 * side}%`);
  Object.assign(box.style, { left, top, width, height });
}

function setDrawing(drawing) {
  button.ariaPressed = drawing;
  canvas.classList.toggle("drawing", drawing);
  corner = null;
  show();
}

function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((share) => clamp(share, 0, 1));
}

function dragged(event) {
  const [[x, y], [u, v]] = [corner, pointOf(event)];
  return [Math.min(x, u), Math.min(y, v), Math.abs(x - u), Math.abs(y - v)].map((side) => Number(side.toFixed(2)));
}

button.onclick = () => setDrawing(!isDrawing());
canvas.onpointerdown = (event) => {
  event.preventDefault(); // or the drag selects text
  corner = pointOf(event);
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => corner && show(dragged(event));
canvas.onpointercancel = () => setDrawing(false);
canvas.onpointerup = (event) => {
  const sides = corner && dragged(event);
  if (!sides || Math.min(...sides.slice(2)) < LEAST_SIDE) return setDrawing(true);
  setDrawing(false);
  announce("region", { video: details, region: sides.join(","), inFolder: inFolder() });
};
addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || !isDrawing()) return;
  event.preventDefault(); // the player stays open
  setDrawing(false);
}, { capture: true });
new ResizeObserver(fit).observe($("screen"));

on("opened", (opened) => {
  details = opened.details;
  button.disabled = canvas.hidden = !details.width;
  setDrawing(false);
  fit();
});
on("closed", () => setDrawing(false));
on("filters", (values) => ((filters = values), show()));
