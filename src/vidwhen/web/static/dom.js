// Building the page. Strings only ever become text nodes, so users' text is never markup.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

export function makeSvg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export function iconButton(symbol, label, onclick, disabled = false) {
  const properties = { className: "quiet", title: label, ariaLabel: label, onclick, disabled };
  return make("button", properties, symbol);
}

/** Shows a row for each item. Unchanged rows are kept, and so is the keyboard's place. */
export function showRows(list, items, makeRow) {
  const before = [...list.children];
  const place = before.findIndex((row) => row.contains(document.activeElement));
  const controls = (row) => [...(row?.querySelectorAll("button, a, input") ?? [])];
  const column = controls(before[place]).indexOf(document.activeElement);
  const kept = new Map(before.map((row) => [row.shown, row]));
  const rows = items.map((item) => {
    const shown = JSON.stringify(item);
    return kept.get(shown) ?? Object.assign(makeRow(item), { shown });
  });
  if (rows.length === before.length && rows.every((row, number) => row === before[number])) return;
  list.replaceChildren(...rows);
  if (place >= 0) controls(rows.includes(before[place]) ? before[place] : (rows[place] ?? rows.at(-1)))[column]?.focus();
}

/** Resolves to whether the user agreed or, if there is a `value` to edit, to the new one or null. */
export function ask(title, text, action, value = null) {
  const dialog = $("question");
  [$("question-title").textContent, $("question-text").textContent, $("agree").textContent] = [title, text, action];
  Object.assign($("answer"), { value: value ?? "", hidden: value === null, required: value !== null, ariaLabel: title });
  dialog.returnValue = "";
  dialog.showModal();
  if (value === null) $("disagree").focus();
  else $("answer").select();
  return new Promise((done) => (dialog.onclose = () => done(dialog.returnValue ? value === null || $("answer").value : null)));
}

/** A form's named controls that have a value. A ticked box is true. */
export function formValues(form) {
  const given = [...form.elements].filter(({ name, disabled, type, checked, value }) => name && !disabled && (type === "checkbox" ? checked : value.trim()));
  return Object.fromEntries(given.map(({ name, type, value }) => [name, type === "checkbox" || value]));
}

/** While an async action runs, asking for it again does nothing. */
export function oneAtATime(action) {
  let running = null;
  return (...given) => (running ??= action(...given).finally(() => (running = null)));
}

export function toast(message, { bad = false, undo = null, seconds = bad || undo ? 10 : 3 } = {}) {
  const note = make("div", { className: bad ? "row bad" : "row" }, make("span", {}, message));
  if (undo) note.append(make("button", { onclick: () => (note.remove(), undo()) }, "Undo"));
  note.append(iconButton("✕", "Dismiss", () => note.remove()));
  if (!undo) [...$("toasts").children].find((old) => old.textContent === note.textContent)?.remove();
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

export function formatLength(seconds) {
  const [size, unit] = [[3600, "h"], [60, "min"]].find(([size]) => seconds >= size) ?? [1, "s"];
  return `${Number((seconds / size).toFixed(size > 1 || seconds < 1 ? 1 : 0))}\u00a0${unit}`;
}

export function parseTime(text) {
  if (!/^(\d+:){0,2}(\d+([.,]\d*)?|[.,]\d+)$/.test(text.trim())) return null;
  return text.replace(",", ".").split(":").reduce((total, part) => 60 * total + Number(part), 0);
}

export const formatSpan = ({ start, end }) => `${formatTime(start)} – ${formatTime(end)}`;
/** As the recording's own clock had it, whatever the browser's zone. */
export const formatInstant = (recordedAt) => recordedAt.slice(0, 19).replace("T", " ");
export const later = (recordedAt, seconds) => recordedAt && new Date(Date.parse(`${recordedAt.slice(0, 23)}Z`) + 1000 * seconds).toISOString();
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const fileName = (path) => path.split(/[\\/]/).filter(Boolean).at(-1) ?? path;
export const isInFolder = (path, folder) => ["/", "\\"].some((slash) => path.startsWith(folder.replace(/[\\/]$/, "") + slash));
export const commaList = (text) => [...new Set(text.split(/[,;，、]/).map((part) => part.trim()).filter(Boolean))];
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

// The panels of the page talk through these, and do not import each other.
const events = new EventTarget();
export const announce = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));
export const on = (name, listener) => events.addEventListener(name, (event) => listener(event.detail));
