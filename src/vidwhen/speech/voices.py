"""Which channels of a recording to listen to.

A plain mix loses speech: it cancels a microphone that is wired the other way round, and buries a
quiet one under music or another speaker. So only channels that sound alike are mixed.
"""

from collections.abc import Iterable
from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray

from vidwhen.speech.cues import Cue
from vidwhen.speech.whisper import RATE

Samples = NDArray[np.float32]

STEP = RATE // 10
SILENCE = 10 ** (-60 / 20)  # given silence, Whisper invents words

_ALIKE = 0.5  # correlation
_STEADY = 10 ** (1 / 20)
_SAME_LINE = 0.8


def step_levels(samples: Samples) -> Samples:
    """The level of each tenth of a second, along the last axis."""
    whole = samples[..., : samples.shape[-1] // STEP * STEP]
    return np.asarray(whole.reshape(*samples.shape[:-1], -1, STEP).std(axis=-1))


def distinct_voices(channels: Samples) -> list[Samples]:
    """One mix for each group of like channels, the loudest first."""
    levels = step_levels(channels)
    live = [n for n in np.argsort(-levels.max(axis=1)) if levels[n].max() > SILENCE]
    # A tone, a hum or a timecode signal never changes its level.
    varied = [n for n in live if levels[n].max() > _STEADY * np.quantile(levels[n], 0.1)]
    groups: list[list[Samples]] = []
    for samples in channels[varied or live]:
        for group in groups:
            if abs(likeness := np.corrcoef(group[0], samples)[0, 1]) >= _ALIKE:
                group.append(samples if likeness > 0 else -samples)
                break
        else:
            groups.append([samples])
    return [np.mean(group, axis=0) for group in groups]


def each_line_once(voices: Iterable[list[Cue]]) -> list[Cue]:
    """Several microphones hear one speaker, and may divide the words into other lines."""
    kept: list[Cue] = []
    for lines in voices:
        kept += [line for line in lines if not _was_heard(line, kept)]
    return sorted(kept)


def _was_heard(line: Cue, heard: list[Cue]) -> bool:
    meanwhile = sorted(cue for cue in heard if cue.start < line.end and line.start < cue.end)
    text, before = line.text.casefold(), " ".join(cue.text for cue in meanwhile).casefold()
    runs = SequenceMatcher(None, text, before, autojunk=False).get_matching_blocks()
    # Single letters are shared by chance.
    return sum(run.size for run in runs if run.size >= min(4, len(text))) >= _SAME_LINE * len(text)
