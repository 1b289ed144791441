// Stills, and the rows and tiles that show one.

import { address } from "./api.js";
import { formatSpan, make } from "./dom.js";

/** `part` may have a `box` to outline, or one to `crop` to. */
export function still(id, time, height, part = {}) {
  const src = address(`videos/${id}/still`, { time: time.toFixed(3), height, ...part });
  const hide = ({ target }) => (target.style.visibility = "hidden");
  return make("img", { loading: "lazy", decoding: "async", alt: "", onerror: hide, src });
}

export function smallPicture({ id, missing, has_picture = true }, time) {
  return make("span", { className: "picture" }, has_picture ? id && !missing && still(id, time, 64) : "♪");
}

export function momentButton(moment, onclick) {
  const faults = [moment.missing && "missing", moment.found === false && "guess"].filter(Boolean);
  const about = `${faults.map((fault) => `${fault}: `).join("")}${formatSpan(moment)}, ${moment.name}`;
  const words = make("span", { className: "grow" },
    make("span", { className: "cut" }, moment.text || moment.name),
    make("span", { className: faults.length ? "cut hint bad" : "cut hint" }, about));
  const picture = smallPicture(moment, (moment.start + moment.end) / 2);
  return make("button", { className: "open", title: about, onclick }, picture, words);
}

/** A thing or an event: its `crop`, which plays it, a title, a line about it, and its buttons. */
export function tile({ crop, title, about, hint = "", struck, play }, ...buttons) {
  return make("li", { className: struck ? "tile struck" : "tile" },
    make("button", { className: "thumb", ariaLabel: `Play ${title}, ${about}`, title: hint, onclick: play }, still(crop.id, crop.time, 180, { crop: crop.box })),
    make("div", { className: "about" },
      make("div", { className: "row" }, make("strong", { className: "grow cut", title }, title), ...buttons),
      make("span", { className: "hint time" }, about)));
}
