"""The spans of a take that could be a moment, and the features that only a take gives them.

They are windows of many lengths, runs over which the sentence fits better than on either side, and
bursts of movement. None of this tells the start of a file from its end.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.blocks import TICKS_PER_SECOND
from vidwhen.core.numeric import Floats, sigmoid
from vidwhen.localize.zero_shot.events import Event
from vidwhen.localize.zero_shot.span_features import LEAST_SPREAD, Clips, Spans, means
from vidwhen.localize.zero_shot.take import Take

_WINDOW_TICKS = (3, 4, 6, 8, 10, 12, 16, 20, 24, 28, 34, 42, 52, 64)
_BLUR_TICKS = 2  # half the way from one keyframe to the next
_STEP, _PRESENT = 0.03, 0.035  # in similarity
_STILL = 0.001  # less of the picture than this moves, where nothing happens
_BUSIEST = 3.0  # in spreads
_SEAT = 0.15  # how far what moves sinks as someone sits down, in heights of the picture
_SEEN_ONLY = ("busy", "calm_side", "scene", "travel", "side")


@dataclass(frozen=True)
class Curves:
    """A value for each tick of a take, for one sentence."""

    fit: Floats
    someone: Floats | None
    """The chance that anyone is there, if the sentence names a person."""
    state: Floats | None
    """How much more a frame is like the end of the sentence's change than its start."""
    side: int = 0
    """Of the picture, where the sentence names one. 1 is the right."""


class TakeSpans(Spans):
    """Its clips are ticks."""

    def __init__(self, take: Take, event: Event, curves: Curves) -> None:
        self._take, self._event, self._curves = take, event, curves
        self._speed = np.sqrt(take.signals.movement.astype(np.float64))
        # Movement in the way that the event goes: down for a fall, up for a rise.
        self._sinking = _smoothed(
            take.signals.descent * TICKS_PER_SECOND / (event.descent or np.inf)
        )
        count = len(take.seen)
        found = [_windows(take), *_runs(curves.fit, _STEP / 6, 1, 4)]
        if curves.someone is not None:
            found += _runs(curves.someone, 0.25, 1, 8)
        if take.seen.any():
            found += _runs(np.log(self._speed**2 + _STILL / 4), 0.5, 1, 2, 4)
            found += _runs(np.maximum(self._sinking, 0), 0.03, 1) if event.descent else []
        first, stop = np.concatenate([*found, [[0, count]]]).T
        long_enough = stop - first >= min(_WINDOW_TICKS[0], count)
        pairs = np.unique((first * (count + 1) + stop)[long_enough])
        super().__init__(take.edges, *np.divmod(pairs, count + 1), blur=_BLUR_TICKS)
        self.seen = self.mean(take.seen) > 0.99
        """Whether all of each span was looked at closely."""

    def features(self) -> dict[str, Floats]:
        """A value for each span."""
        at_ends = 1.0 * (self.first == 0) + (self.stop == len(self.edges) - 1)
        features = self.measure(self._curves.fit, self._curves.fit)
        features |= {
            "seen": self.seen.astype(np.float64),
            # Many a moment that began before the take, or went on after it, has this same span.
            "cut_short": 1.0 * (at_ends == 1),
            "whole": 1.0 * (at_ends == 2),
            "off_pace": np.log(self.seconds / self._event.seconds) ** 2,
        }
        features |= self._fit() | self._change() | {"still": self._stillness()}
        if not self.seen.any():  # as in most takes of a long video, so this saves much time
            return features | dict.fromkeys(_SEEN_ONLY, np.zeros(len(self.spans)))
        closely = self._movement() | self._aftermath()
        return features | {name: closely[name] * self.seen for name in _SEEN_ONLY}

    def _fit(self) -> dict[str, Floats]:
        fit, someone = self._curves.fit, self._curves.someone
        height, mean = self.standardised(fit), self.mean(fit)
        unevenness = np.sqrt(np.maximum(self.mean(fit**2) - mean**2, 0))
        step = np.nan_to_num(mean - np.fmax(*self.sides(fit)))
        someone = np.ones(len(fit)) if someone is None else someone
        present, middle = self.mean(someone), (self.first + self.stop) // 2
        later = means(height, middle, self.stop) - means(height, self.first, middle)
        return {
            "fit": mean,
            "novelty": self.mean(self.standardised(self._take.novelty)),
            "trend": self._event.trend * np.nan_to_num(later),
            "clarity": np.tanh(step / (4 * (unevenness + LEAST_SPREAD))),
            "lapse": self.mean(_is_absent(fit)),
            "nobody": 1 - present,
            "visit": np.nan_to_num(present - np.fmax(*self.sides(someone))).clip(0),
        }

    def _stillness(self) -> Floats:
        """Without a close look, all that is known is whether the index saw any change."""
        closely = np.exp(-3 * self.mean(self._speed) / np.sqrt(_STILL))
        return np.where(self.seen, closely, self.mean(self._take.quiet))

    def _change(self) -> dict[str, Floats]:
        """Each is positive where the frames change as the event does, and negative if against."""
        curves = self._curves
        presence = curves.fit / (2 * _STEP) if curves.someone is None else curves.someone
        state = 0 * curves.fit if curves.state is None else curves.state
        return {
            "arrival": self._event.presence * self._rise(presence).clip(-1, 1),
            "state": np.tanh(self._rise(state) / 0.02),
        }

    def _movement(self) -> dict[str, Floats]:
        seen, speed = self._take.seen, self._speed
        level = np.log(speed**2 + 2 * _STILL)
        level = (level - level[seen].mean()) / np.hypot(level[seen].std(), 0.3)
        inside, near = self.mean(speed), np.fmin(*self.sides(speed, 0, 3))
        # A slow descent is no fall, however far it goes.
        seconds = np.minimum(self.seconds, self._event.seconds)
        side = self.mean(self._take.signals.side * speed) / (inside + 1e-3)
        return {
            "side": self._curves.side * np.tanh(side / 0.3),
            "busy": self.mean(level.clip(-_BUSIEST, _BUSIEST)),
            "calm_side": np.nan_to_num((inside - near) / (inside + near + np.sqrt(_STILL))),
            "travel": np.tanh(self.mean(self._sinking) * seconds / _SEAT),
        }

    def _aftermath(self) -> dict[str, Floats]:
        """Positive where more or less is in the scene, or light on it, as the event leaves it."""
        signals, event = self._take.signals, self._event
        texture, brightness = (
            self._rise(np.where(self._take.seen, np.log(values + 1e-3), np.nan))
            for values in (signals.texture, signals.brightness)
        )
        # Texture tells of what was added or taken only between two still pictures.
        steady = np.exp(-np.nan_to_num(np.fmax(*self.sides(self._speed, 2, 6))) / 0.15)
        added = event.addition * np.tanh(texture / 0.04) * steady
        return {"scene": added + event.light * np.tanh(brightness / 0.2)}

    def _rise(self, values: Floats) -> Floats:
        """From just before each span to just after. At the take's end, its last ticks serve."""
        before, after = self.sides(values)
        before = np.where(self.first < 2, values[0], before)
        after = np.where(self.stop > len(values) - 2, values[-1], after)
        return np.asarray(np.nan_to_num(after - before))


def _is_absent(fit: Floats) -> Floats:
    """Low both in itself and beside the best. A bed fits less behind a person, but still well."""
    level = min(_PRESENT, _smoothed(fit).max() - _PRESENT)
    return sigmoid((level - fit) / (2 * LEAST_SPREAD))


def _smoothed(values: NDArray[np.floating]) -> Floats:
    return np.convolve(np.pad(values, 1, "edge"), [0.25, 0.5, 0.25], "valid")


def _windows(take: Take) -> Clips:
    """Of each length. They start or end every half second, or in the index at a few places only."""
    count = len(take.seen)
    firsts = np.flatnonzero(np.diff(take.segments, prepend=-1))
    slices = firsts[:, None] + np.diff(firsts, append=count)[:, None] * np.arange(4) // 4
    close = np.flatnonzero(take.seen)[::2]
    points = np.unique(np.r_[slices.ravel()[~take.seen[slices.ravel()]], close, count])
    lengths = np.array(_WINDOW_TICKS)[:, None]
    coarse = points[~np.append(take.seen, False)[points]]
    starts = np.concatenate([points + 0 * lengths, coarse - lengths, coarse - lengths // 2], axis=1)
    spans = np.stack([starts, starts + lengths], axis=-1).reshape(-1, 2)
    return np.asarray(spans[(spans[:, 0] >= 0) & (spans[:, 1] <= count)])


def _runs(values: Floats, step: float, *gaps: int) -> list[Clips]:
    """The runs above each of several levels. A dip shorter than a gap does not end one."""
    found = []
    levels = min(int(np.ptp(values) / step), 32)
    for level in np.linspace(values.min(), values.max(), levels + 2)[1:-1]:
        runs = np.flatnonzero(np.diff(values > level, prepend=False, append=False)).reshape(-1, 2)
        for gap in gaps:
            apart = runs[1:, 0] - runs[:-1, 1] >= gap
            found.append(np.c_[runs[np.r_[True, apart], 0], runs[np.r_[apart, True], 1]])
    return found
