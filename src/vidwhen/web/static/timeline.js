// The strip of frames, the curve, the spans, and the in and out handles.

import { get } from "./api.js";
import { $, clamp, formatTime, make } from "./dom.js";
import { overlap } from "./following.js";
import { still } from "./pictures.js";

const LEAST_SECONDS = 2;
const MOST_SECONDS = 4 * 3600;
const ROUNDING_SECONDS = 0.003;

export class Timeline {
  #view = null;
  #subject = null;
  #results = [];
  #drawing = null;
  #held = null;
  dragging = false;

  constructor({ onSeek, onDrag, onDrop }) {
    const element = $("timeline");
    element.onpointerdown = (down) => {
      if (!this.#view || down.button) return;
      const edge = { "handle-start": "start", "handle-end": "end" }[down.target.id];
      const box = element.getBoundingClientRect();
      const handle = down.target.getBoundingClientRect();
      const grip = edge ? down.clientX - (edge === "start" ? handle.right : handle.left) : 0;
      const move = ({ clientX }) => {
        const time = this.#timeAt(clamp((clientX - grip - box.left) / box.width, 0, 1));
        if (edge) onDrag(edge, time);
        else onSeek(time);
      };
      [this.dragging, this.#held] = [true, edge];
      element.setPointerCapture(down.pointerId);
      element.onpointermove = move;
      element.onlostpointercapture = () => {
        [element.onpointermove, this.dragging, this.#held] = [null, false, null];
        if (edge) onDrop();
      };
      if (!edge) move(down);
    };
  }

  open(details, moment) {
    this.#subject = { details, text: moment.text };
    const length = Math.max(3 * (moment.end - moment.start), 40);
    this.#frame((moment.start + moment.end) / 2, length);
  }

  zoom(factor, around) {
    this.#frame(around, factor * (this.#view.end - this.#view.start));
  }

  reveal(time) {
    if (!this.dragging && !this.#shows(time)) this.#frame(time, this.#view.end - this.#view.start);
  }

  show(time, selection) {
    this.reveal(time);
    $("playhead").style.left = `${this.#percent(time)}%`;
    this.#place($("selection"), selection);
    $("selection").hidden = selection.end < this.#view.start || selection.start > this.#view.end;
    for (const edge of ["start", "end"]) {
      Object.assign($(`handle-${edge}`), {
        hidden: !this.#shows(selection[edge]) && this.#held !== edge,
        ariaValueMin: 0,
        ariaValueMax: this.#subject.details.duration,
        ariaValueNow: selection[edge],
        ariaValueText: formatTime(selection[edge], 2),
      }).style.left = `${this.#percent(selection[edge])}%`;
    }
  }

  #frame(middle, length) {
    const { details } = this.#subject;
    length = Math.min(clamp(length, LEAST_SECONDS, MOST_SECONDS - 1), details.duration);
    const start = clamp(middle - length / 2, 0, details.duration - length);
    this.#view = { start, end: start + length };

    const count = details.width && clamp(Math.round($("timeline").clientWidth / 84), 3, 14);
    const frames = Array.from({ length: count }, (_, n) => still(details.id, this.#timeAt((n + 0.5) / count), 64));
    $("strip").replaceChildren(...frames);
    const decimals = length < 20 ? 1 : 0;
    $("ticks").replaceChildren(...[0, 0.25, 0.5, 0.75, 1].map((share) => make("span", {}, formatTime(this.#timeAt(share), decimals))));
    this.showResults();
    this.drawCurve();
  }

  /** Marks those of them that are in view. */
  showResults(results = this.#results) {
    this.#results = results;
    const inView = results.filter((result) => result.id === this.#subject?.details.id && overlap(result, this.#view));
    $("spans").replaceChildren(...inView.map((result) => this.#place(make("div", { className: result.found ? "match" : "" }), result)));
  }

  async drawCurve() {
    const { details, text } = this.#subject;
    this.#drawing?.abort();
    $("curve").firstChild.removeAttribute("d");
    if (!text || !details.width) return;
    const { signal } = (this.#drawing = new AbortController());
    const { edges, values } = await get(`videos/${details.id}/curve`, { text, ...this.#view }, { signal });
    const low = Math.min(...values);
    const range = Math.max(Math.max(...values) - low, 0.03); // noise is not blown up into peaks
    const x = (number) => 10 * this.#percent(edges[number]);
    const steps = values.map((value, n) => `V${88 - (78 * (value - low)) / range}H${x(n + 1)}`);
    if (values.length) $("curve").firstChild.setAttribute("d", `M${x(0)} 105${steps.join("")}V105Z`);
  }

  #place(element, { start, end }) {
    element.style.left = `${this.#percent(start)}%`;
    element.style.right = `${100 - this.#percent(end)}%`;
    return element;
  }

  #shows(time) {
    return this.#view.start - ROUNDING_SECONDS <= time && time <= this.#view.end + ROUNDING_SECONDS;
  }

  #percent(time) {
    return clamp((100 * (time - this.#view.start)) / (this.#view.end - this.#view.start), 0, 100);
  }

  #timeAt(share) {
    return this.#view.start + share * (this.#view.end - this.#view.start);
  }
}
