// Talking to the server.

import { make } from "./dom.js";

export function address(path, values = {}) {
  const given = Object.entries(values).filter(([, value]) => value || value === 0);
  const pairs = given.flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  return `/api/${path}?${new URLSearchParams(pairs)}`;
}

export async function request(url, options = {}) {
  const response = await fetch(url, options).catch(() => {
    options.signal?.throwIfAborted();
    throw new Error("vidwhen is not answering. Check that it is still running.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw Object.assign(new Error(body.error ?? `The server refused that (${response.status}).`), { status: response.status });
}

export const get = async (path, values, options) => (await request(address(path, values), options)).json();

export function send(method, path, body, { signal, headers } = {}) {
  // Half of a surrogate pair, as in the name of a file that is not UTF-8, is not valid text.
  const text = JSON.stringify(body, (_, value) => value?.toWellFormed?.() ?? value);
  return request(`/api/${path}`, { method, signal, headers: { ...headers, "Content-Type": "application/json" }, body: text });
}

export const post = async (path, body, options) => (await send("POST", path, body, options)).json();

/** Like `get`, but a newer question takes the place of one that has not been answered. */
export function latest() {
  let asking = null;
  return (path, values) => {
    asking?.abort();
    return get(path, values, { signal: (asking = new AbortController()).signal });
  };
}

/** Hands a response to the browser as a file called `stem`, with the ending that the server gave. */
export async function download(response, stem) {
  const ending = response.headers.get("Content-Disposition").match(/(\.\w+)"?$/)[1];
  const href = URL.createObjectURL(await response.blob());
  make("a", { href, download: stem + ending }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
