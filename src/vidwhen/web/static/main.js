// The frame of the page: its theme, its tabs, its clicks, and errors that nothing else has shown.

import { $, announce, on, toast } from "./dom.js";
import "./boxes.js";
import "./count.js";
import "./events.js";
import "./export.js";
import "./labels.js";
import "./library.js";
import "./models.js";
import "./player.js";
import "./region.js";
import "./results.js";
import "./search.js";
import "./transcript.js";
import "./uploads.js";
import { watch } from "./watch.js";

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;
$("theme").onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  localStorage.theme = root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
};

const tabs = [...document.querySelectorAll("[role=tab]")];
function showTab(chosen) {
  for (const tab of tabs) {
    tab.ariaSelected = tab === chosen;
    tab.tabIndex = tab === chosen ? 0 : -1;
    $(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}
tabs.forEach((tab, number) => {
  tab.onclick = () => {
    // In a narrow window the panel is a drawer, which its own tab shuts again.
    document.body.classList.toggle("drawer-open", tab.ariaSelected !== "true" || undefined);
    showTab(tab);
  };
  tab.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const next = tabs.at((number + step) % tabs.length);
    showTab(next);
    next.focus();
  };
});
showTab(tabs[0]);
on("tab", (name) => showTab($(`tab-${name}`)));
on("choose-camera", () => {
  showTab(tabs[0]);
  document.body.classList.add("drawer-open");
  (document.querySelector("#folders button, #videos .narrow") ?? $("choose-folder")).focus();
});
for (const chosen of ["scope", "scope-folder", "opened"]) on(chosen, () => document.body.classList.remove("drawer-open"));

addEventListener("click", (event) => {
  // The second half of a double click would land on whatever the first put in its place.
  if (event.detail > 1 && event.target.closest("button:not([data-repeats])")) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });
addEventListener("click", ({ detail }) => {
  // Space plays, so a control that was clicked must not keep the keyboard.
  const release = () => document.activeElement.matches(":is(button, a, summary, [type=checkbox]):not(dialog *)") && document.activeElement.blur();
  if (detail) release(), setTimeout(release);
}, { capture: true });
// Holding Enter would press a button over and over.
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (!["AbortError", "StoppedError"].includes(event.reason?.name)) toast(event.reason?.message ?? "That failed.", { bad: true });
});

announce("begin");
watch();
