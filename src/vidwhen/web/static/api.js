// Talking to the server.

import { formatSpan, make } from "./dom.js";

export function address(path, values = {}) {
  const given = Object.entries(values).filter(([, value]) => value || value === 0);
  return `/api/${path}?${new URLSearchParams(given)}`;
}

export async function request(url, options = {}) {
  const response = await fetch(url, options).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Error("vidwhen is not answering. Check that `vidwhen serve` is still running.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Error(body.error ?? `The server refused that (${response.status}).`);
}

export const get = async (path, values, signal) => (await request(address(path, values), { signal })).json();

export function send(method, path, body) {
  // Half of a surrogate pair, as in the name of a file that is not UTF-8, is not valid text.
  const text = JSON.stringify(body, (_, value) => value?.toWellFormed?.() ?? value);
  return request(`/api/${path}`, { method, headers: { "Content-Type": "application/json" }, body: text });
}

export function still(id, time, height) {
  const src = address(`videos/${id}/still`, { time: time.toFixed(2), height });
  const hide = ({ target }) => (target.style.visibility = "hidden");
  return make("img", { loading: "lazy", decoding: "async", alt: "", onerror: hide, src });
}

export function momentButton(moment, onclick) {
  const about = `${formatSpan(moment)}, ${moment.name}`;
  const words = make("span", { className: "grow" },
    make("span", { className: "cut" }, moment.text || moment.name),
    make("span", { className: "cut hint" }, moment.missing ? `missing: ${about}` : about));
  const picture = still(moment.id, (moment.start + moment.end) / 2, 64);
  return make("button", { className: "open", title: about, onclick }, picture, words);
}
