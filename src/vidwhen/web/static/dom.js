// Building the page. Strings only ever become text nodes, so users' text is never markup.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

export function iconButton(symbol, label, onclick, disabled = false) {
  const properties = { className: "quiet", title: label, ariaLabel: label, onclick, disabled };
  return make("button", properties, symbol);
}

export function toast(message, { bad = false, undo = null, seconds = bad || undo ? 10 : 3 } = {}) {
  const note = make("div", { className: bad ? "row bad" : "row" }, make("span", {}, message));
  if (undo) note.append(make("button", { onclick: () => (note.remove(), undo()) }, "Undo"));
  note.append(iconButton("✕", "Dismiss", () => note.remove()));
  $("toasts").append(note);
  while ($("toasts").children.length > 4) $("toasts").firstChild.remove();
  setTimeout(() => note.remove(), 1000 * seconds);
}

export function formatTime(seconds, decimals = 1) {
  const scale = 10 ** decimals;
  const whole = Math.round(seconds * scale);
  const minutes = Math.floor(whole / (60 * scale));
  const rest = ((whole % (60 * scale)) / scale).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

export function parseTime(text) {
  if (!/^(\d+:){0,2}\d+([.,]\d*)?$/.test(text.trim())) return null;
  return text.replace(",", ".").split(":").reduce((total, part) => 60 * total + Number(part), 0);
}

export const formatSpan = ({ start, end }) => `${formatTime(start)} – ${formatTime(end)}`;
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

// The parts of the page talk through these, and do not import each other.
const events = new EventTarget();
export const announce = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));
export const on = (name, listener) => events.addEventListener(name, (event) => listener(event.detail));
