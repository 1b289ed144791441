// Playback on the source's clock, whether the browser plays the file or a converted stretch.

import { address, request } from "./api.js";
import { $, clamp } from "./dom.js";

const CONVERTED_SECONDS = 40;
const LEAD_SECONDS = 5;
const FASTEST = 8;

export class Deck {
  #video = $("video");
  #details = null;
  #stretch = null; // what is loaded: {start, end}
  #loading = null;
  #until = null;
  #lastTick = 0;
  time = 0;
  speed = 0;

  constructor(onChange) {
    this.onChange = onChange;
    this.#video.onloadeddata = () => this.#loaded();
    this.#video.onerror = () => this.#failed();
    const tick = (now) => {
      if (this.speed && this.#stretch && !this.#loading) this.#advance((now - this.#lastTick) / 1000);
      this.#lastTick = now;
      requestAnimationFrame(tick);
    };
    requestAnimationFrame(tick);
  }

  open(details) {
    this.close();
    this.#details = { ...details };
  }

  close() {
    this.#loading?.abort();
    this.#details = this.#stretch = this.#loading = null;
    this.speed = 0;
    this.#video.removeAttribute("src");
    this.#video.load();
  }

  note(text) {
    Object.assign($("screen-note"), { hidden: !text, textContent: text ?? "" });
  }

  seek(time) {
    const { duration, frame_rate: rate } = this.#details;
    this.time = clamp(time, 0, Math.max(duration - 1 / rate, 0));
    const stretch = this.#stretch;
    if (!stretch || this.time < stretch.start || this.time >= stretch.end) this.#load();
    // A little into the frame, since its very edge may round to the frame before.
    else if (!this.#loading) this.#video.currentTime = this.time - stretch.start + 0.25 / rate;
    this.onChange();
  }

  run(speed, until = null) {
    if (this.speed > 0 && this.#stretch && !this.#loading) this.time = this.#stretch.start + this.#video.currentTime;
    [this.speed, this.#until] = [clamp(speed, -FASTEST, FASTEST), until];
    this.#apply();
    this.onChange();
  }

  #apply() {
    if (this.speed > 0 && !this.#loading) {
      this.#video.playbackRate = this.speed;
      this.#video.play().catch((error) => error.name === "NotAllowedError" && this.run(0));
    } else this.#video.pause();
  }

  #advance(seconds) {
    const { duration, frame_rate: rate } = this.#details;
    if (this.speed < 0) {
      // Browsers do not play backwards, so this steps back as fast as they can seek.
      this.time = Math.max(this.time + this.speed * Math.min(seconds, 0.25), 0);
      if (!this.#video.seeking || !this.time) this.seek(this.time);
      if (!this.time) this.run(0);
    } else {
      this.time = this.#video.ended ? this.#stretch.end : this.#stretch.start + this.#video.currentTime;
      const last = (this.#until ?? duration) - 1 / rate;
      if (this.time >= last) {
        this.run(0);
        this.seek(last);
      } else if (this.#video.ended) this.seek(this.time);
    }
    this.onChange();
  }

  async #load() {
    const { id, direct, duration, frame_rate: rate } = this.#details;
    this.#loading?.abort();
    const own = (this.#loading = new AbortController());
    this.#video.pause();
    if (direct) {
      this.#stretch = { start: 0, end: duration };
      this.note("Loading…");
      this.#video.src = address(`videos/${id}/media`);
      return;
    }
    const lead = this.speed < 0 ? CONVERTED_SECONDS - 2 * LEAD_SECONDS : LEAD_SECONDS;
    const round = Math.floor(Math.max(this.time - lead, 0) / LEAD_SECONDS) * LEAD_SECONDS;
    const start = Math.round(round * rate) / rate;
    this.#stretch = { start, end: Math.min(start + CONVERTED_SECONDS, duration) };
    const url = address(`videos/${id}/preview`, this.#stretch);
    this.note("Converting this stretch for the browser…");
    try {
      await new Promise((resume) => setTimeout(resume, 150)); // a drag passes through many
      await request(url, { signal: own.signal, headers: { Range: "bytes=0-0" } });
      this.#video.src = url;
    } catch (error) {
      if (!own.signal.aborted) this.note(error.message);
    }
  }

  #loaded() {
    if (!this.#details) return;
    // A browser that lacks the picture's codec may play the sound alone, with no error.
    if (this.#details.width && !this.#video.videoWidth) return this.#failed();
    this.#loading = null;
    this.note(this.#details.width ? null : "♪ Sound only");
    this.seek(this.time);
    this.#apply();
  }

  #failed() {
    if (!this.#details) return;
    if (!this.#details.direct) return this.note("This browser cannot play H.264. Exports still work.");
    this.#details.direct = false;
    this.#load();
  }
}
