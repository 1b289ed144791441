// Talking to the server.

import { formatSpan, make } from "./dom.js";

export function address(path, values = {}) {
  const given = Object.entries(values).filter(([, value]) => value || value === 0);
  const pairs = given.flatMap(([name, value]) => [value].flat().map((own) => [name, own]));
  return `/api/${path}?${new URLSearchParams(pairs)}`;
}

export async function request(url, options = {}) {
  const response = await fetch(url, options).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Error("vidwhen is not answering. Check that it is still running.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw Object.assign(new Error(body.error ?? `The server refused that (${response.status}).`), { status: response.status });
}

export const get = async (path, values, signal) => (await request(address(path, values), { signal })).json();

export function send(method, path, body) {
  // Half of a surrogate pair, as in the name of a file that is not UTF-8, is not valid text.
  const text = JSON.stringify(body, (_, value) => value?.toWellFormed?.() ?? value);
  return request(`/api/${path}`, { method, headers: { "Content-Type": "application/json" }, body: text });
}

/** Like `get`, but a newer question takes the place of one that has not been answered. */
export function latest() {
  let asking = null;
  return (path, values) => {
    asking?.abort();
    return get(path, values, (asking = new AbortController()).signal);
  };
}

export function still(id, time, height) {
  const src = address(`videos/${id}/still`, { time: time.toFixed(2), height });
  const hide = ({ target }) => (target.style.visibility = "hidden");
  return make("img", { loading: "lazy", decoding: "async", alt: "", onerror: hide, src });
}

export const smallPicture = ({ id, missing }, time) => make("span", { className: "picture" }, id && !missing && still(id, time, 64));

export function momentButton(moment, onclick) {
  const about = `${formatSpan(moment)}, ${moment.name}`;
  const words = make("span", { className: "grow" },
    make("span", { className: "cut" }, moment.text || moment.name),
    make("span", { className: moment.missing ? "cut hint bad" : "cut hint" }, moment.missing ? `missing: ${about}` : about));
  const picture = smallPicture(moment, (moment.start + moment.end) / 2);
  return make("button", { className: "open", title: about, onclick }, picture, words);
}
