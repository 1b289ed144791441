// Telling a trim from the marking of another stretch.

export const overlap = (a, b) => a.start < b.end && b.start < a.end;
export const sameSpan = (a, b) => Math.abs(a.start - b.start) < 1e-4 && Math.abs(a.end - b.end) < 1e-4;

/** The span that a card or a list's entry should have, as the player's points move. */
export class Following {
  #history;
  isAway = false;

  /** `opened` is its span as the player shows it, in whole frames. */
  constructor(opened) {
    this.#history = [opened];
  }

  /** Points that leave the moment mark another. The step on the way there was no trim either. */
  follow(marked) {
    this.isAway = !overlap(marked, this.opened);
    if (!this.isAway) this.#history.push(marked);
    else while (overlap(marked, this.span)) this.#history.pop();
  }

  get opened() {
    return this.#history[0];
  }

  get span() {
    return this.#history.at(-1);
  }
}
