"""One recording's sound to timed lines, a block at a time."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import TYPE_CHECKING

from vidwhen.core.progress import Advance
from vidwhen.speech.cues import Cue, Word
from vidwhen.speech.lines import into_lines, with_punctuation
from vidwhen.speech.vad import Window, speech_windows
from vidwhen.speech.voices import Samples, distinct_voices, each_line_once
from vidwhen.speech.whisper import RATE

if TYPE_CHECKING:
    from vidwhen.speech.recogniser import Encoded, Whisper

_SURE, _SURE_SECONDS = 0.9, 3.0  # of a window's language
_LEFT_OVER_SECONDS = 1.5


class Listener:
    """`language` is Whisper's code, or None to detect it."""

    def __init__(self, whisper: "Whisper", language: str | None, pool: Executor) -> None:
        self._whisper, self._pool = whisper, pool
        self._language = whisper.fixed_language(language)
        self._seconds_of = defaultdict[str, float](float)  # each language, so far

    def hear(self, block: Samples, start: float, end: float, advance: Advance) -> list[Cue]:
        """`block` is [channels, samples], from `start`. The recording ends at `end`."""
        voices, seconds = distinct_voices(block), block.shape[1] / RATE
        if not voices:
            advance(seconds)
        lines = []
        for voice in voices:
            words = [
                Word(round(start + word.start, 3), round(min(start + word.end, end), 3), word.text)
                for word in self._words(voice, advance, seconds / len(voices))
                if start + word.start < end
            ]
            lines.append(list(into_lines(words)))
        return each_line_once(lines)

    def _words(self, voice: Samples, advance: Advance, amount: float) -> Iterator[Word]:
        windows = list(speech_windows(voice))
        step, encoded, chances = amount / (2 * len(windows) + 1), [], []
        advance(step)
        for states, own in self._pool.map(self._encode, windows):
            encoded.append(states)
            chances.append(own)
            advance(step)
        for words in self._pool.map(self._decode, windows, encoded, self._choose(windows, chances)):
            yield from words
            advance(step)

    def _encode(self, window: Window) -> tuple["Encoded", dict[str, float]]:
        states = self._whisper.encode(window.samples)
        return states, {self._language: 1} if self._language else self._whisper.languages(states)

    def _choose(self, windows: list[Window], chances: list[dict[str, float]]) -> list[str]:
        """The recording's main language, except where a window is surely in another."""
        for window, own in zip(windows, chances, strict=True):
            for language, chance in own.items():
                self._seconds_of[language] += chance * window.speech_seconds
        chosen = []
        for window, own in zip(windows, chances, strict=True):
            sure = max(own.values()) >= _SURE and window.speech_seconds >= _SURE_SECONDS
            weights = own if sure else self._seconds_of
            chosen.append(max(weights, key=weights.__getitem__))
        return chosen

    def _decode(self, window: Window, states: "Encoded", language: str) -> list[Word]:
        """Whisper may stop early, or run out of tokens. What is left is then heard by itself."""
        placed = []
        while words := with_punctuation(self._whisper.transcribe(states, language)):
            placed += window.place(words)
            window = window.after(max(words[-1].end, _LEFT_OVER_SECONDS))
            if window.speech_seconds < _LEFT_OVER_SECONDS:
                break
            states = self._whisper.encode(window.samples)
        return placed
