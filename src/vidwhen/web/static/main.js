// The frame of the page: its theme, its tabs, and errors that nothing else has shown.

import { $, on, toast } from "./dom.js";
import "./labels.js";
import "./library.js";
import "./list.js";
import "./player.js";
import "./search.js";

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
  tab.onclick = () => showTab(tab);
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

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (event.reason?.name !== "AbortError") toast(event.reason?.message ?? "That failed.", { bad: true });
});
