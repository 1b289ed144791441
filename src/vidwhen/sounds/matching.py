"""How well each of a recording's sounds fits a sentence, or some examples.

The constants were set on folds 1 and 2 of benchmarks/sound_mixes.py.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from importlib import resources

import numpy as np

from vidwhen.core.numeric import sigmoid
from vidwhen.core.progress import Progress
from vidwhen.core.spans import Span
from vidwhen.encoders.gemma.cached import QUERY, Vectors, embed_cached, unit
from vidwhen.sounds.activity import GAP_STEPS, STEP_SECONDS
from vidwhen.sounds.centre import Centre, sound_centre
from vidwhen.sounds.listening import Sounds

_FORMS = ("{}", "the sound of {}")
_GAP_SECONDS = GAP_STEPS * STEP_SECONDS
_SAME_TIMBRE = 0.8  # of neighbours that are one sound, however each fits
_LIFT_SHARE = 0.8  # of the way to the best: under 1, so that the order is kept


@dataclass(frozen=True)
class Calibration:
    """From a sound's fit, which is a cosine, to a score."""

    line: float
    """The fit that the best of a recording needs to be a match."""
    lift: float
    """Once a sound is known to be there, more of it may fit this much worse."""
    scale: float
    goes_on: float
    """A neighbour with this share of an event's fit is part of it."""

    def scores(self, fits: Vectors) -> list[float]:
        """Of all the moments of one recording."""
        lifted = fits + np.minimum(self.lift, _LIFT_SHARE * (fits.max() - fits))
        return [round(float(score), 4) for score in sigmoid((lifted - self.line) / self.scale)]


_BY_NAME = Calibration(line=0.22, lift=0.03, scale=0.15, goes_on=0.7)
_BY_EXAMPLES = Calibration(line=0.81, lift=0.06, scale=0.05, goes_on=0.85)
_EXAMPLE_COUNTS, _EXAMPLE_LINES = (1, 3), (0.78, _BY_EXAMPLES.line)  # a mean is nearer to all


@dataclass(frozen=True)
class SoundScorer:
    """It compares one `part` of the sounds' vectors, less that of `centre`, with `wanted`."""

    part: slice
    centre: Centre
    wanted: Vectors
    calibration: Calibration
    unwanted: Vectors | None = None
    """A sound whose meaning leans this way is left out."""

    @property
    def probe(self) -> Vectors:
        """Whole vectors are ranked by their product with this."""
        probe = np.zeros_like(self.centre.vector)
        probe[self.part] = self.wanted
        return probe

    def moments(
        self, sounds: Sounds, is_left_out: Callable[[Span], bool] = lambda _: False
    ) -> list[tuple[float, float, float]]:
        """Start, end and score of one recording's sounds. Each sound is in one at most."""
        if not (found := [moment for moment in self._joined(sounds) if not is_left_out(moment[0])]):
            return []
        scores = self.calibration.scores(np.array([fit for _, fit in found]))
        return [(*span, score) for (span, _), score in zip(found, scores, strict=True)]

    def _joined(self, sounds: Sounds) -> Iterator[tuple[Span, float]]:
        vectors, spans = sounds.vectors - self.centre.vector, sounds.spans.tolist()
        centred, free = unit(vectors[:, self.part]), np.ones(len(spans), bool)
        fits, lengths = centred @ self.wanted, sounds.spans[:, 1] - sounds.spans[:, 0]
        if self.unwanted is not None:
            free = vectors[:, self.centre.meaning] @ self.unwanted < 0

        timbres = unit(vectors[:, self.centre.timbre])
        is_near = sounds.spans[1:, 0] - sounds.spans[:-1, 1] <= _GAP_SECONDS
        is_alike = np.einsum("ij,ij->i", timbres[1:], timbres[:-1]) >= _SAME_TIMBRE

        def joins(sound: int, gap: int, least: float) -> bool:
            return bool(free[sound] and is_near[gap] and (is_alike[gap] or fits[sound] >= least))

        for best in np.argsort(-fits, kind="stable").tolist():
            if not free[best]:
                continue
            first, last, least = best, best, self.calibration.goes_on * fits[best]
            while first > 0 and joins(first - 1, first - 1, least):
                first -= 1
            while last + 1 < len(spans) and joins(last + 1, last, least):
                last += 1
            free[inside := slice(first, last + 1)] = False
            whole = unit((lengths[inside] + STEP_SECONDS).astype(np.float32) @ centred[inside])
            yield (spans[first][0], spans[last][1]), float(whole @ self.wanted)


def by_name(sentence: str, progress: Progress) -> SoundScorer:
    """It is unsure: to the model, a rooster fits "a baby cries" nearly as well as a baby."""
    centre = sound_centre(progress)
    return SoundScorer(centre.meaning, centre, _meaning(sentence, progress), _BY_NAME)


def by_examples(examples: Vectors, progress: Progress) -> SoundScorer:
    centre = sound_centre(progress)
    wanted = unit(unit((examples - centre.vector)[:, centre.timbre]).mean(axis=0))
    line = float(np.interp(len(examples), _EXAMPLE_COUNTS, _EXAMPLE_LINES))
    return SoundScorer(centre.timbre, centre, wanted, replace(_BY_EXAMPLES, line=line))


def without(scorer: SoundScorer, sentence: str, unwanted: str, progress: Progress) -> SoundScorer:
    """It leaves out what fits `unwanted` better than `sentence`."""
    return replace(scorer, unwanted=_meaning(unwanted, progress) - _meaning(sentence, progress))


def _meaning(name: str, progress: Progress) -> Vectors:
    """How it differs from the names of a bank of sounds."""
    from vidwhen.encoders.gemma.load import load_text_tower

    tower = load_text_tower(progress)
    bank = resources.files(__package__).joinpath("bank-1.txt").read_text("utf-8").splitlines()
    usual = embed_cached(tower, [QUERY + form.format(other) for form in _FORMS for other in bank])
    vectors = tower.embed([QUERY + form.format(name) for form in _FORMS])
    return unit(vectors.mean(axis=0) - usual.mean(axis=0))
