// Lines and zones on a camera's picture, over the paths that things took.

import { changeCamera } from "./camera.js";
import { $, clamp, iconButton, make, makeSvg, showRows, toast } from "./dom.js";
import { still } from "./pictures.js";

const LEAST_SIDE = 0.02;
const KINDS = {
  line: { first: [[0.5, 0.1], [0.5, 0.9]], between: (a, b) => [a, b] },
  zone: { first: [[0.3, 0.3], [0.7, 0.3], [0.7, 0.7], [0.3, 0.7]], between: (a, b) => [a, [b[0], a[1]], b, [a[0], b[1]]] },
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const board = $("board");
let shapes = {}; // by key, each {kind, name, points}
let moving = {}; // the one under the pointer, which is saved when it is let go
let tool = null; // the kind that a drag draws

const tidy = (point) => point.map((share) => Number(clamp(share, 0, 1).toFixed(3)));
const trace = (points) => points.map(([x, y]) => `${x},${y}`).join(" ");
const put = (element, [x, y]) => Object.assign(element.style, { left: `${100 * x}%`, top: `${100 * y}%` });
const keep = (key, shape) => changeCamera(`The ${(shape ?? shapes[key]).kind} “${(shape ?? shapes[key]).name}”`, { shapes: { [key]: shape } });
const handleOf = (key, corner) => [...$("corners").children].find((handle) => handle.key === key && handle.corner === corner);

function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = board.getBoundingClientRect();
  return tidy([(clientX - left) / width, (clientY - top) / height]);
}

export function showPaths(view) {
  board.hidden = !view;
  if (!view || board.shown === (board.shown = JSON.stringify(view))) return;
  const { picture: { id, time, width, height }, paths } = view;
  board.style.setProperty("--ratio", width / height);
  $("backdrop").replaceChildren(still(id, time, Math.min(height, 720)));
  $("paths").replaceChildren(...paths.map((points) => makeSvg("polyline", { points: trace(points) })));
}

export function showShapes(kept) {
  shapes = kept;
  showRows($("shapes"), Object.entries(shapes).map(([key, { kind, name }]) => ({ key, kind, name })), shapeRow);
  paint();
}

function paint() {
  const shown = Object.entries({ ...shapes, ...moving });
  $("outlines").replaceChildren(...shown.map(([, { kind, points }]) => makeSvg(kind === "line" ? "polyline" : "polygon", { points: trace(points) })));
  showRows($("corners"), shown.flatMap(([key, { name, points }]) => points.map((_, corner) => ({ key, corner, name }))), makeHandle);
  const points = Object.fromEntries(shown.map(([key, shape]) => [key, shape.points]));
  for (const handle of $("corners").children) {
    const [x, y] = points[handle.key][handle.corner];
    put(handle, [x, y]);
    Object.assign(handle, { title: `${Math.round(100 * x)}% across, ${Math.round(100 * y)}% down` }).classList.toggle("far", x > 0.75);
  }
}

function makeHandle({ key, corner, name }) {
  const moved = (point) => ({ ...shapes[key], points: shapes[key].points.with(corner, point) });
  const onkeydown = (event) => {
    const { kind, points } = shapes[key];
    if (event.key in ARROWS) keep(key, moved(tidy(points[corner].map((share, axis) => share + ARROWS[event.key][axis] * (event.shiftKey ? 0.05 : 0.01)))));
    else if (!["Delete", "Backspace"].includes(event.key)) return;
    else if (kind === "zone" && points.length > 3) keep(key, { ...shapes[key], points: points.toSpliced(corner, 1) }), handleOf(key, Math.max(corner - 1, 0)).focus();
    else remove(key);
    event.preventDefault();
  };
  const onpointerdown = (event) => (event.stopPropagation(), drag(event, key, moved));
  return make("button", { key, corner, className: "corner", ariaLabel: `Point ${corner + 1} of ${name}. Arrow keys move it.`, onkeydown, onpointerdown }, !corner && make("span", {}, name));
}

/** `shapeAt` gives the shape as it is with the pointer at a point, or nothing if it is too small. */
function drag(down, key, shapeAt) {
  if (down.button) return;
  down.preventDefault();
  board.setPointerCapture(down.pointerId);
  board.onpointermove = (event) => {
    const shape = shapeAt(pointOf(event));
    moving = shape ? { [key]: shape } : {};
    paint();
  };
  board.onpointerup = board.onpointercancel = ({ type }) => {
    const shape = type === "pointerup" && moving[key];
    [moving, board.onpointermove] = [{}, null];
    if (shape) setTool(null), keep(key, shape);
    paint();
  };
}

function newShape(kind, points) {
  const names = new Set(Object.values(shapes).map(({ name }) => name));
  let number = 1;
  while (names.has(`${kind} ${number}`)) number++;
  return { kind, name: `${kind} ${number}`, points };
}

const newKey = () => `shape-${Date.now().toString(36)}${Math.random().toString(36).slice(2, 6)}`;

function remove(key) {
  const shape = shapes[key];
  keep(key, null);
  toast(`Removed ${shape.name}.`, { undo: () => keep(key, shape) });
}

function addCorner(key) {
  const { points } = shapes[key];
  const sides = points.map((from, corner) => [from, points[(corner + 1) % points.length]]);
  const lengths = sides.map(([[x, y], [u, v]]) => Math.hypot(x - u, y - v));
  const longest = lengths.indexOf(Math.max(...lengths));
  const [from, to] = sides[longest];
  keep(key, { ...shapes[key], points: points.toSpliced(longest + 1, 0, tidy(from.map((share, axis) => (share + to[axis]) / 2))) });
  handleOf(key, longest + 1).focus();
}

function shapeRow({ key, kind, name }) {
  const onchange = ({ target }) => {
    const given = target.value.trim();
    if (given && !Object.values(shapes).some((shape) => shape.name === given)) return keep(key, { ...shapes[key], name: given });
    target.value = name;
    toast("Each line and zone needs a name of its own.", { bad: true });
  };
  return make("li", { className: "row" },
    make("input", { className: "grow", value: name, maxLength: 100, ariaLabel: `The name of ${name}`, onchange }),
    kind === "zone" && iconButton("+ corner", `Add a corner to ${name}`, () => addCorner(key)),
    iconButton("✕", `Remove ${name}`, () => remove(key)));
}

function setTool(kind) {
  tool = kind;
  board.classList.toggle("drawing", Boolean(tool));
  for (const other of Object.keys(KINDS)) $(`draw-${other}`).ariaPressed = other === tool;
  $("drawing-hint").textContent = tool ? "Drag on the picture." : "";
}

for (const [kind, { first }] of Object.entries(KINDS)) {
  $(`draw-${kind}`).onclick = ({ detail }) => {
    if (detail) return setTool(tool === kind ? null : kind);
    // With the keyboard there is no drag, so it begins in the middle.
    const key = newKey();
    keep(key, newShape(kind, first));
    handleOf(key, 0).focus();
  };
}
board.onpointerdown = (down) => {
  if (!tool) return;
  const [kind, from] = [tool, pointOf(down)];
  drag(down, newKey(), (to) => {
    const sides = to.map((share, axis) => Math.abs(share - from[axis]));
    return (kind === "line" ? Math.max : Math.min)(...sides) >= LEAST_SIDE && newShape(kind, KINDS[kind].between(from, to));
  });
};
addEventListener("keydown", ({ key }) => key === "Escape" && tool && setTool(null));
