// One result.

import { address, get, still } from "./api.js";
import { announce, formatSpan, iconButton, make, on } from "./dom.js";
import { Following } from "./following.js";

const HOVER_MS = 400;
const VERDICTS = { match: "Match", possibly: "Possibly", guess: "Guess" };
const MATCHED = { "screen-text": "text on screen" };
let opened = null; // the card in the player: {card, moment, following}

export function makeCard(moment, others) {
  const thumb = make("button", { className: "thumb" },
    make("span", { className: "frame" }), make("span", { className: "time" }), make("span", { className: "check-state" }));
  const card = make("li", { className: "card" }, thumb,
    make("div", { className: "about" },
      make("strong", { className: "cut" }),
      moment.quote && make("q", {}, moment.quote),
      make("span", { className: "hint note" }),
      make("div", { className: "row" },
        make("span", { className: "badge" }),
        make("span", { className: "hint grow cut" }, MATCHED[moment.matched] ?? moment.matched),
        iconButton("✓", "Confirm as a label", () => announce("label", moment), !moment.has_picture || !moment.text),
        iconButton("+", "Add to the list", () => announce("collect", moment)))));
  if (moment.has_picture) playOnHover(thumb, moment);
  thumb.onclick = () => announce("open", { moment, others: others(), source: { card: { card, moment } } });
  showCard(card, moment);
  return card;
}

// `moment.check` is how far the verifier has got with it, if the verifier was asked.
export function showCard(card, moment) {
  const part = (selector) => card.querySelector(selector);
  const picture = moment.missing ? "Missing, or on an unplugged drive" : moment.has_picture ? null : "♪ Sound only";
  if (picture) part(".frame").textContent = picture;
  else if (!part(".frame img")) part(".frame").replaceChildren(still(moment.id, (moment.start + moment.end) / 2, 180));
  part(".thumb").ariaLabel = `Play ${moment.name}, ${formatSpan(moment)}`;
  part(".time").textContent = formatSpan(moment);
  Object.assign(part("strong"), { textContent: moment.name, title: moment.video });
  part(".badge").textContent = `${VERDICTS[moment.verdict]} ${Math.floor(100 * moment.score)}%`;
  part(".badge").className = `badge ${moment.verdict}`;
  part(".note").textContent = [moment.recorded_at?.slice(0, 19).replace("T", " "), moment.note, moment.incomplete && "partly indexed"].filter(Boolean).join(" · ");
  part(".check-state").textContent = part(".check-state").dataset.state = (moment.matched === "picture" && moment.check) || "";
}

function playOnHover(thumb, moment) {
  let timer, video;
  const stop = () => {
    clearTimeout(timer);
    video?.removeAttribute("src");
    video?.load();
    video?.remove();
  };
  thumb.onpointerenter = () => {
    if (matchMedia("(prefers-reduced-motion)").matches) return;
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

function release() {
  opened?.card.removeAttribute("aria-current");
  opened = null;
}

on("opened", ({ moment, source }) => {
  release();
  if (!source.card) return;
  opened = { ...source.card, following: new Following(moment) };
  opened.card.ariaCurrent = "true";
});
// A trim stays with the card, so that its own buttons use it too.
on("marked", (marked) => opened && showCard(opened.card, Object.assign(opened.moment, opened.following.follow(marked))));
on("closed", release);
