// One result.

import { address, get, still } from "./api.js";
import { announce, formatSpan, iconButton, make } from "./dom.js";

const HOVER_MS = 400;
const VERDICTS = { match: "Match", possibly: "Possibly", guess: "Guess" };

export function makeCard(moment, others) {
  const thumb = make("button", { className: "thumb", ariaLabel: `Play ${moment.name}, ${formatSpan(moment)}` });
  if (moment.missing) thumb.append("Missing, or on an unplugged drive");
  else if (!moment.has_picture) thumb.append("♪ Sound only");
  else {
    thumb.append(still(moment.id, (moment.start + moment.end) / 2, 180));
    playOnHover(thumb, moment);
  }
  thumb.append(make("span", { className: "time" }, formatSpan(moment)), make("span", { className: "check-state" }));

  const card = make("li", { className: "card" }, thumb,
    make("div", { className: "about" },
      make("strong", { className: "cut", title: moment.video }, moment.name),
      moment.quote && make("q", {}, moment.quote),
      make("span", { className: "hint note" }),
      make("div", { className: "row" },
        make("span", { className: "badge" }),
        make("span", { className: "hint grow cut" }, moment.matched),
        iconButton("✓", "Confirm as a label", () => announce("label", moment), !moment.has_picture || !moment.text),
        iconButton("+", "Add to the list", () => announce("collect", moment)))));
  thumb.onclick = () => {
    card.parentNode.querySelector("[aria-current]")?.removeAttribute("aria-current");
    card.ariaCurrent = "true";
    // A trim stays with the card, so that its own buttons use it too.
    const onTrim = ({ start, end }) => {
      Object.assign(moment, { start, end });
      thumb.querySelector(".time").textContent = formatSpan(moment);
    };
    announce("open", { moment, others: others(), onTrim });
  };
  showScore(card, moment);
  return card;
}

// `moment.check` is how far the verifier has got with it, if the verifier was asked.
export function showScore(card, moment) {
  const [badge, state] = [card.querySelector(".badge"), card.querySelector(".check-state")];
  badge.textContent = `${VERDICTS[moment.verdict]} ${Math.floor(100 * moment.score)}%`;
  badge.className = `badge ${moment.verdict}`;
  card.querySelector(".note").textContent = moment.note ?? "";
  state.textContent = state.dataset.state = (moment.matched === "picture" && moment.check) || "";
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
