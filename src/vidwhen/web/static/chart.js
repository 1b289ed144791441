// Bars for a count's intervals, and marks for events along the time of day.

import { formatTime, make } from "./dom.js";

const DAY = 86_400;

const axis = (labels) => make("div", { className: "axis hint time", ariaHidden: true }, ...labels.map((label) => make("span", {}, label)));

/** Each bar is {label, value, said}. A null value is a gap in the recording, which is no zero. */
export function barChart(bars) {
  const most = Math.max(...bars.map(({ value }) => value ?? 0));
  const columns = bars.map(({ label, value, said }) => {
    const words = `${label}: ${value === null ? "not recorded" : said}`;
    const bar = make("div", {}, bars.length <= 16 && value > 0 && make("span", {}, said));
    bar.style.height = `${value === null ? 100 : (100 * value) / (most || 1)}%`;
    return make("li", { className: value === null ? "gap" : "", title: words, ariaLabel: words }, bar);
  });
  const highest = bars.length > 16 && most > 0 && make("p", { className: "hint" }, `The highest bar is ${bars.find(({ value }) => value === most).said}.`);
  const labels = [...new Set([bars[0], bars.length > 4 && bars[bars.length >> 1], bars.at(-1)])].filter(Boolean).map(({ label }) => label);
  return [make("ol", { className: bars.length > 100 ? "bars dense" : "bars" }, ...columns), axis(labels), highest].filter(Boolean);
}

const clock = (seconds, withSeconds) => (seconds === DAY ? "24:00" : new Date(1000 * seconds).toISOString().slice(11, withSeconds ? 19 : 16));

/** Rows of marks on one axis. Each mark is {row, start, end, title, onclick}, in seconds of its row. */
export function eventChart(marks, byTimeOfDay) {
  if (!marks.length) return [];
  const [first, last] = marks.reduce(([a, b], { start, end }) => [Math.min(a, start), Math.max(b, end)], [Infinity, 0]);
  const step = [1, 5, 15, 60, 300, 900, 1800].find((seconds) => 12 * seconds >= last - first) ?? 3600;
  const isWholeDay = byTimeOfDay && step === 3600;
  const from = byTimeOfDay && !isWholeDay ? step * Math.floor(first / step) : 0;
  const length = isWholeDay ? DAY : 4 * step * Math.ceil((last - from || 1) / (4 * step));
  const rows = [...Map.groupBy(marks, ({ row }) => row)].flatMap(([row, some]) => [
    make("span", { className: "hint cut", title: row }, row),
    make("div", { className: "lane" }, ...some.map(({ start, end, title, onclick }) => {
      const mark = make("div", { title, onclick });
      Object.assign(mark.style, { left: `${(100 * (start - from)) / length}%`, width: `${(100 * (end - start)) / length}%` });
      return mark;
    }))]);
  const labels = (step < 60 ? [0, 0.5, 1] : [0, 0.25, 0.5, 0.75, 1]).map((share) => from + share * length).map((at) => (byTimeOfDay ? clock(at, step < 60) : formatTime(at, 0)));
  return [make("div", { className: "lanes", ariaHidden: true }, ...rows, make("span"), axis(labels))]; // the tiles say the same
}
