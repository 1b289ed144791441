"""Voice activity detection: Whisper is given only the speech, packed into full windows.

That spares it the silence, the noise and the music, over which it invents words.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidwhen.speech.cues import Word
from vidwhen.speech.voices import Samples, step_levels
from vidwhen.speech.whisper import RATE

FRAME = 512
"""Samples that the detector judges together."""
FRAME_SECONDS = FRAME / RATE

_BEGINS, _GOES_ON = 0.4, 0.2  # chances of speech
_PAUSE_FRAMES = 6  # a shorter gap is inside a word
_MARGIN_FRAMES = 8  # kept on either side of speech
_WINDOW_FRAMES, _SHORTEST_CUT = 30 * RATE // FRAME, 20 * RATE // FRAME
_USUAL_LEVEL, _MOST_GAIN = 0.1, 100.0
_STRAY_SECONDS = 0.4  # a word that ends this near a pause is taken to reach it


def speech_chances(samples: Samples) -> NDArray[np.float32]:
    """One for each frame, by the Silero model."""
    import vidwhen.runtime.onnx  # noqa: F401  (turns the telemetry off)

    from faster_whisper.vad import get_vad_model  # isort: skip

    return np.asarray(get_vad_model()(samples.copy()), np.float32).ravel()


@dataclass(frozen=True)
class Window:
    """Up to half a minute of speech, with its long pauses cut out."""

    frames: NDArray[np.intp]
    """Where each of its frames is in the voice that it was taken from."""
    sound: Samples
    """[frames, FRAME]"""
    is_speech: NDArray[np.bool_]

    @property
    def samples(self) -> Samples:
        return self.sound.ravel()

    @property
    def speech_seconds(self) -> float:
        return float(self.is_speech.sum() * FRAME_SECONDS)

    def after(self, seconds: float) -> "Window":
        rest = slice(int(seconds / FRAME_SECONDS), None)
        return Window(self.frames[rest], self.sound[rest], self.is_speech[rest])

    def place(self, words: list[Word]) -> list[Word]:
        """From its own times to the voice's, and tight to the speech.

        Whisper counts a pause as part of a word beside it, so each word is cut to the one run of
        speech that it overlaps most.
        """
        runs = _runs(self.is_speech)
        shifts = (self.frames[runs[:, 0]] - runs[:, 0]) * FRAME_SECONDS
        starts, ends = runs.T * FRAME_SECONDS
        homes = [np.argmax(np.minimum(ends, w.end) - np.maximum(starts, w.start)) for w in words]
        placed = []
        for number, (word, run) in enumerate(zip(words, homes, strict=True)):
            start, end = np.clip([word.start, word.end], starts[run], ends[run])
            if homes[number - 1 : number] != [run] and start - starts[run] < _STRAY_SECONDS:
                start = starts[run]
            if homes[number + 1 : number + 2] != [run] and ends[run] - end < _STRAY_SECONDS:
                end = ends[run]
            placed.append(Word(float(start + shifts[run]), float(end + shifts[run]), word.text))
        return placed


def speech_windows(voice: Samples) -> Iterator[Window]:
    """Each is cut at the longest pause in its last third."""
    # The detector misses a voice that was recorded very low.
    gain = np.clip(_USUAL_LEVEL / max(float(step_levels(voice).max()), 1e-9), 1, _MOST_GAIN)
    sound = np.pad(voice * np.float32(gain), (0, -len(voice) % FRAME)).reshape(-1, FRAME)
    chances = speech_chances(sound.ravel())
    is_speech, kept = np.zeros((2, len(sound)), bool)
    reached = -_PAUSE_FRAMES
    for first, stop in _runs(chances >= _GOES_ON):
        if chances[first:stop].max() >= _BEGINS:
            is_speech[reached if first - reached < _PAUSE_FRAMES else first : stop] = True
            kept[max(first - _MARGIN_FRAMES, 0) : stop + _MARGIN_FRAMES] = True
            reached = stop
    # Where there is no pause, the quietest instant is likeliest to lie between two words.
    activity = sound.std(axis=1) + is_speech
    around = np.convolve(activity, np.bartlett(4 * _MARGIN_FRAMES + 1))[2 * _MARGIN_FRAMES :]
    frames = np.flatnonzero(kept)
    while len(frames):
        cut = len(frames)
        if cut > _WINDOW_FRAMES:
            cut = _SHORTEST_CUT + int(np.argmin(around[frames[_SHORTEST_CUT:_WINDOW_FRAMES]]))
        own, frames = frames[:cut], frames[cut:]
        if is_speech[own].any():
            yield Window(own, sound[own], is_speech[own])


def _runs(marked: NDArray[np.bool_]) -> NDArray[np.intp]:
    """[runs, 2]: the first frame of each, and the one after its last."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
