// Every change to someone's work goes through here, in the order in which it was made.
// One that fails stays in view until it is tried again, discarded or overtaken.

import { $, make } from "./dom.js";

const unsaved = new Map(); // by key, each {row, drop}
let queue = Promise.resolve();
let pending = 0;

function forget(key) {
  unsaved.get(key)?.row.remove();
  unsaved.get(key)?.drop();
  unsaved.delete(key);
}

/**
 * `what` names the change, as in "The label". A later change with the same `key` overtakes it.
 * `action` may run twice, if its answer is lost. `then` is called once it has worked, and `drop`
 * once it is given up.
 */
export function save(what, action, { key = Symbol(), then = () => {}, drop = () => {} } = {}) {
  const attempt = () => {
    pending++;
    return (queue = queue.then(async () => {
      if (unsaved.get(key)?.drop !== drop) forget(key);
      try {
        await action();
        unsaved.get(key)?.row.remove();
        unsaved.delete(key);
        then();
      } catch (error) {
        fail(error);
      } finally {
        pending--;
      }
    }));
  };
  const fail = (error) => {
    const row = make("li", { className: "row wrap" },
      make("span", { className: "grow" }, make("strong", {}, `${what} was not saved. `), error.message),
      make("button", { onclick: ({ target }) => ((target.disabled = true), attempt()) }, "Try again"),
      make("button", { onclick: () => forget(key) }, "Discard"));
    unsaved.get(key)?.row.remove();
    unsaved.set(key, { row, drop });
    $("unsaved").append(row);
  };
  return attempt();
}

/** Resolves once every change so far has been tried. */
export const settled = () => queue;

addEventListener("beforeunload", (event) => (pending || unsaved.size) && event.preventDefault());
