// Playback on the source's clock, whether the browser plays the file or a converted stretch.
// At rest it always shows `frame`, counted as an export counts them.

import { address, get, request } from "./api.js";
import { $, clamp } from "./dom.js";

const CONVERTED_SECONDS = 40;
const LEAD_SECONDS = 5;
const FASTEST = 8;
const TIMES_AT_ONCE = 60; // as the server gives them
const FIRST_FRAME_MS = 1000;

export class Deck {
  #video = $("video");
  #details = null;
  #stretch = null; // what is loaded, in frames: {first, stop}
  #origin = 0; // where the browser puts the first frame of that, which may be a little late
  #times = new Map(); // where to seek for each frame, since a rate may vary
  #loading = null;
  #asking = null;
  #last = null; // the frame to stop at
  #rewound = 0; // where going backwards has got to, ahead of the picture
  #lastTick = 0;
  frame = 0;
  speed = 0;

  constructor(onChange) {
    this.onChange = onChange;
    this.#video.onerror = () => this.#failed();
    this.#video.onseeked = () => this.#showBusy();
    const tick = (now) => {
      if (this.speed && this.#stretch && !this.#loading) this.#advance((now - this.#lastTick) / 1000);
      this.#lastTick = now;
      requestAnimationFrame(tick);
    };
    requestAnimationFrame(tick);
  }

  get #rate() {
    return this.#details.frame_rate;
  }

  get time() {
    return this.frame / this.#rate;
  }

  open(details) {
    this.close();
    this.#details = { ...details };
  }

  close() {
    this.#loading?.abort();
    this.#asking?.abort();
    this.#details = this.#stretch = this.#loading = this.#asking = null;
    this.#times = new Map();
    this.speed = this.frame = 0;
    this.#video.removeAttribute("src");
    this.#video.load();
  }

  seek(frame) {
    this.frame = clamp(frame, 0, this.#details.frames - 1);
    const stretch = this.#stretch;
    if (!stretch || this.frame < stretch.first || this.frame >= stretch.stop) this.#load();
    else if (!this.#loading) this.#showFrame();
    this.#showBusy();
    this.onChange();
  }

  /** `last` is the frame to stop at. */
  run(speed, last = null) {
    const wasMoving = this.speed;
    if (this.speed > 0 && this.#stretch && !this.#loading) this.frame = Math.min(this.#playing(), this.#last);
    [this.speed, this.#last] = [clamp(speed, -FASTEST, FASTEST), last ?? this.#details.frames - 1];
    this.#rewound = this.frame;
    this.#apply();
    // A browser pauses a little after it is told to, so the picture is put where the count is.
    if (wasMoving && !this.speed) this.seek(this.frame);
    this.onChange();
  }

  #playing() {
    const { first, stop } = this.#stretch;
    if (this.#video.seeking) return this.frame;
    const now = first + Math.floor((this.#video.currentTime - this.#origin) * this.#rate);
    return this.#video.ended ? stop : Math.max(now, this.frame);
  }

  #apply() {
    if (this.speed > 0 && !this.#loading) {
      this.#video.playbackRate = this.speed;
      this.#video.play().catch((error) => error.name === "NotAllowedError" && this.run(0));
    } else this.#video.pause();
  }

  #advance(seconds) {
    if (this.speed < 0) {
      // Browsers do not play backwards, so this steps back as fast as they can seek.
      this.#rewound += this.speed * this.#rate * Math.min(seconds, 0.25);
      if (!this.#video.seeking && Math.ceil(this.#rewound) < this.frame) this.seek(Math.ceil(this.#rewound));
      if (!this.frame) this.run(0);
    } else {
      this.frame = Math.min(this.#playing(), this.#last);
      if (this.frame === this.#last) this.run(0);
      else if (this.#video.ended) this.#stretch.stop > this.#last ? this.run(0) : this.seek(this.frame);
    }
    this.onChange();
  }

  #showFrame() {
    const { direct, width } = this.#details;
    const exact = direct && width && !this.speed;
    if (exact && this.#times.get(this.frame) === null) return this.#failed();
    if (exact && !this.#times.has(this.frame)) this.#askTimes();
    this.#video.currentTime = this.#origin + ((exact && this.#times.get(this.frame)) || this.#middle());
  }

  #middle() {
    return (this.frame - this.#stretch.first + 0.5) / this.#rate;
  }

  async #askTimes() {
    const first = this.frame - (this.frame % TIMES_AT_ONCE);
    if (this.#asking?.first === first) return;
    this.#asking?.abort();
    const asking = (this.#asking = Object.assign(new AbortController(), { first }));
    try {
      const times = await get(`videos/${this.#details.id}/frames`, { first }, { signal: asking.signal });
      times.forEach((time, number) => this.#times.set(first + number, time));
      const isShown = Math.abs(this.#times.get(this.frame) - this.#middle()) < 0.1 / this.#rate;
      if (!this.speed && !isShown) this.seek(this.frame);
    } finally {
      if (this.#asking === asking) this.#asking = null;
      this.#showBusy();
    }
  }

  #showBusy() {
    $("screen").ariaBusy = Boolean(this.#loading || this.#asking || this.#video.seeking);
  }

  #note(text) {
    Object.assign($("screen-note"), { hidden: !text, textContent: text ?? "" });
  }

  async #load() {
    const { id, direct, frames } = this.#details;
    this.#loading?.abort();
    this.#asking?.abort();
    const { signal } = (this.#loading = new AbortController());
    this.#video.pause();
    try {
      if (direct) {
        this.#stretch = { first: 0, stop: frames };
        this.#note("Loading…");
        return await this.#show(address(`videos/${id}/media`), signal);
      }
      const lead = this.speed < 0 ? CONVERTED_SECONDS - 2 * LEAD_SECONDS : LEAD_SECONDS;
      const first = Math.round(Math.floor(Math.max(this.time - lead, 0) / LEAD_SECONDS) * LEAD_SECONDS * this.#rate);
      const { stop } = (this.#stretch = { first, stop: Math.min(first + Math.round(CONVERTED_SECONDS * this.#rate), frames) });
      const url = address(`videos/${id}/preview`, { start: first / this.#rate, end: stop / this.#rate });
      this.#note("Converting this stretch for the browser…");
      await new Promise((resume) => setTimeout(resume, 150)); // a drag passes through many
      await request(url, { signal, headers: { Range: "bytes=0-0" } });
      await this.#show(url, signal);
    } catch (error) {
      if (!signal.aborted) this.#note(error.message);
    }
  }

  async #show(url, signal) {
    const [video, { width }] = [this.#video, this.#details];
    video.src = url;
    const shown = new Promise((done) => video.requestVideoFrameCallback?.((_, { mediaTime }) => done(mediaTime)));
    await new Promise((done) => video.addEventListener("loadeddata", done, { once: true, signal }));
    // A browser that lacks the picture's codec may play the sound alone, with no error.
    if (width && !video.videoWidth) return this.#failed();
    // A hidden tab presents no frame. The file's own header is then the best guess.
    const stated = new Promise((done) => setTimeout(done, FIRST_FRAME_MS, this.#details.direct ? this.#details.origin : 0));
    const origin = width ? await Promise.race([shown, stated]) : 0;
    signal.throwIfAborted();
    [this.#origin, this.#loading] = [origin, null];
    this.#note(width ? null : "♪ Sound only");
    this.seek(this.frame);
    this.#apply();
  }

  #failed() {
    if (!this.#details) return;
    if (!this.#details.direct) return this.#note("This browser cannot play video like this. Exports still work.");
    this.#details.direct = false;
    this.#load();
  }
}
