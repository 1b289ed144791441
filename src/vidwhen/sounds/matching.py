"""How well each of a recording's sounds fits a sentence, or some examples.

The constants were set on folds 1 and 2 of benchmarks/sound_mixes.py.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources

import numpy as np

from vidwhen.core.numeric import sigmoid
from vidwhen.core.progress import Progress
from vidwhen.encoders.gemma.cached import QUERY, Vectors, embed_cached, unit
from vidwhen.sounds.centre import sound_centre
from vidwhen.sounds.listening import Sounds

_FORMS = ("{}", "the sound of {}")
_GAP_SECONDS = 2.5
_GOES_ON = 0.06  # a neighbour that fits this much worse is still the same sound


@dataclass(frozen=True)
class SoundScorer:
    """A sound's fit is its cosine with `probe`. At `middle`, it scores half of `most`."""

    probe: Vectors
    centre: Vectors
    middle: float
    most: float
    unwanted: Vectors | None = None

    def moments(self, sounds: Sounds) -> Iterator[tuple[float, float, float]]:
        """Start, end and score, best first. Each sound is in one."""
        centred, spans = unit(sounds.vectors - self.centre), sounds.spans.tolist()
        fits = centred @ self.probe
        free = np.ones(len(fits), bool) if self.unwanted is None else fits > centred @ self.unwanted

        def joins(sound: int, gap_after: int, least: float) -> bool:
            is_near = spans[gap_after + 1][0] - spans[gap_after][1] <= _GAP_SECONDS
            return bool(is_near and free[sound] and fits[sound] >= least)

        for best in np.argsort(-fits, kind="stable").tolist():
            if not free[best]:
                continue
            first, last, least = best, best, min(fits[best], self.middle) - _GOES_ON
            while first > 0 and joins(first - 1, first - 1, least):
                first -= 1
            while last + 1 < len(spans) and joins(last + 1, last, least):
                last += 1
            free[first : last + 1] = False
            score = self.most * float(sigmoid((fits[best] - self.middle) / 0.05))
            yield spans[first][0], spans[last][1], round(score, 4)


def by_name(sentence: str, without: str | None, progress: Progress) -> SoundScorer:
    """It never gives a match: to the model, a rooster fits "a baby cries" as well as a baby."""
    from vidwhen.encoders.gemma.load import load_text_tower

    tower = load_text_tower(progress)
    bank = resources.files(__package__).joinpath("bank-1.txt").read_text("utf-8").splitlines()
    usual = embed_cached(tower, [QUERY + form.format(name) for form in _FORMS for name in bank])

    def probe(name: str) -> Vectors:
        vectors = tower.embed([QUERY + form.format(name) for form in _FORMS])
        return unit(vectors.mean(axis=0) - usual.mean(axis=0))

    unwanted = probe(without) if without else None
    return SoundScorer(probe(sentence), sound_centre(progress), 0.17, 0.49, unwanted)


def by_examples(examples: Vectors, progress: Progress) -> SoundScorer:
    centre = sound_centre(progress)
    return SoundScorer(unit(unit(examples - centre).mean(axis=0)), centre, 0.81, 1)
