// The heading of a view: what it found, or why it shows nothing.

import { make } from "./dom.js";

/** A line is text, or a list of text and controls. Saying the same again leaves the keyboard be. */
export function say(heading, kind, title, ...lines) {
  const parts = [make("h2", {}, title), ...lines.filter(Boolean).map((line) => make("p", {}, ...[line].flat()))];
  const said = JSON.stringify([kind, ...parts.map((part) => part.textContent)]);
  if (heading.said === (heading.said = said)) return;
  heading.className = `heading ${kind}`;
  heading.replaceChildren(...parts);
}

export const offer = (words, label, onclick) => [`${words} `, make("button", { onclick }, label)];

/** Asking again is offered only where it could help. */
export function sayFailure(heading, what, error, again) {
  if (error.name === "AbortError") return;
  if (error.name === "StoppedError") say(heading, "unsure", "Stopped", offer(error.message, "Go on", again));
  else say(heading, "error", `${what} failed`, [400, 422].includes(error.status) ? error.message : offer(error.message, "Try again", again));
}
