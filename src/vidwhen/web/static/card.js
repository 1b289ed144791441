// One result.

import { address, get } from "./api.js";
import { announce, formatInstant, formatSpan, iconButton, make } from "./dom.js";
import { still } from "./pictures.js";

const HOVER_MS = 400;
const VERDICTS = { match: "Match", guess: "Guess" };
const MATCHED = { "screen-text": "text on screen" };
const TIME_SOURCES = { given: "as given", metadata: "by the file", name: "by its name", folder: "by its folder", screen: "by the clock in the picture" };

/** It keeps nothing of its own: `showCard` gives it its moment, and its buttons use the latest. */
export function makeCard() {
  const open = () => announce("open", { moment: card.moment, source: { card: card.moment.key } });
  const thumb = make("button", { className: "thumb", onclick: open },
    make("span", { className: "frame" }), make("span", { className: "time" }), make("span", { className: "check-state" }));
  const card = make("li", { className: "card" }, thumb,
    make("div", { className: "about" },
      make("strong", { className: "cut" }),
      make("q", {}),
      make("span", { className: "hint note" }),
      make("div", { className: "row" },
        make("span", { className: "badge" }),
        make("span", { className: "hint grow cut matched" }),
        iconButton("✓", "Confirm as a label", () => announce("label", card.moment)),
        iconButton("+", "Add to the list", () => announce("collect", card.moment)))));
  playOnHover(thumb, card);
  return card;
}

// `moment.check` is how far the verifier has got with it, if the verifier was asked.
export function showCard(card, moment, isOpen) {
  card.ariaCurrent = isOpen ? "true" : null;
  if (JSON.stringify(card.moment) === JSON.stringify((card.moment = moment))) return card;
  const part = (selector) => card.querySelector(selector);
  const picture = moment.missing ? "Missing, or on an unplugged drive" : moment.has_picture ? null : "♪ Sound only";
  if (picture) part(".frame").textContent = picture;
  else if (!part(".frame img")) part(".frame").replaceChildren(still(moment.id, (moment.start + moment.end) / 2, 180, { box: moment.box }));
  part(".thumb").ariaLabel = `Play ${moment.name}, ${formatSpan(moment)}`;
  part(".time").textContent = formatSpan(moment);
  Object.assign(part("strong"), { textContent: moment.name, title: moment.video });
  Object.assign(part("q"), { textContent: [moment.speaker, moment.quote].filter(Boolean).join(": "), hidden: !moment.quote });
  part(".badge").textContent = `${moment.calibrated ? VERDICTS[moment.verdict] : "Score"} ${Math.floor(100 * moment.score + 1e-9)}%`;
  part(".badge").className = `badge ${moment.calibrated ? moment.verdict : ""}`;
  part(".matched").textContent = MATCHED[moment.matched] ?? moment.matched;
  part("[title^=Confirm]").disabled = !moment.text;
  const when = moment.recorded_at && [formatInstant(moment.recorded_at), TIME_SOURCES[moment.recorded_source]].filter(Boolean).join(", ");
  part(".note").textContent = [when, moment.note, moment.continues && "goes on from the file before", moment.incomplete && "partly indexed"].filter(Boolean).join(" · ");
  part(".check-state").textContent = part(".check-state").dataset.state = (moment.matched === "picture" && moment.check) || "";
  return card;
}

function playOnHover(thumb, card) {
  let timer, video;
  const stop = () => {
    clearTimeout(timer);
    video?.removeAttribute("src");
    video?.load();
    video?.remove();
  };
  thumb.onpointerenter = () => {
    const { moment } = card;
    if (!moment.has_picture || matchMedia("(prefers-reduced-motion)").matches) return;
    timer = setTimeout(async () => {
      const details = await get(`videos/${moment.id}`).catch(() => null);
      if (!details?.direct || !thumb.matches(":hover")) return;
      stop();
      const src = `${address(`videos/${moment.id}/media`)}#t=${moment.start},${moment.end}`;
      video = make("video", { muted: true, autoplay: true, playsInline: true, onerror: stop, src });
      thumb.append(video);
    }, HOVER_MS);
  };
  thumb.onpointerleave = stop;
  thumb.addEventListener("click", stop);
}
