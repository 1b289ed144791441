// The progress of a slow request, with a way to stop it.

import { get } from "./api.js";
import { $, formatTime } from "./dom.js";

const POLL_MS = 1000;
const PLAIN_STEPS = [
  [/^(Preparing the|Embedding everyday)/, "Getting ready, for the first time only"],
  [/^Waiting for another indexer/, "Waiting for another vidwhen to finish indexing"],
];
let shown = null; // the name of the request whose progress is on show

export function showHeadway(bar, words, { step, share, seconds_left }) {
  if (share) bar.value = share;
  else bar.removeAttribute("value");
  const plain = PLAIN_STEPS.find(([pattern]) => pattern.test(step))?.[1] ?? (step || "Starting");
  words.textContent = seconds_left === null ? plain : `${plain}, ${formatTime(seconds_left, 0)} left`;
}

/** `ask` sends the request with the options that it is given. Stop aborts `controller`. */
export async function patiently(controller, ask) {
  const name = Math.random().toString(36).slice(2);
  let answered = false;
  const look = async () => {
    const headway = !answered && (await get(`progress/${name}`).catch(() => null));
    if (answered) return;
    if (headway) {
      [shown, $("working").hidden] = [name, false];
      showHeadway($("working-bar"), $("working-step"), headway);
      $("stop-working").onclick = () => controller.abort(new DOMException("What was done is kept.", "StoppedError"));
    }
    setTimeout(look, POLL_MS);
  };
  setTimeout(look, POLL_MS);
  try {
    return await ask({ signal: controller.signal, headers: { "Vidwhen-Request": name } });
  } finally {
    answered = true;
    if (shown === name) $("working").hidden = true;
  }
}
