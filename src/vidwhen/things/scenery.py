"""Whether a fixed camera's picture shows what is never tracked: a place, the weather, an object.

Whatever cameras are known for filming, such as an accident or a flood, fits all of their pictures.
So a sentence counts for less the more it sounds like such footage.
"""

from functools import cached_property

import numpy as np

from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.banks import embedded_once
from vidwhen.encoders.base import Embedding
from vidwhen.localize.zero_shot.concepts import shipped_embeddings
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer

_FOOTAGE = (
    "security camera footage",
    "a still from a surveillance video",
    "cctv footage of an incident",
    "a webcam view",
)


class SceneryScorer:
    """Serves any number of sentences and recordings."""

    def __init__(self, scorer: ZeroShotLocalizer) -> None:
        assert scorer.params.vocabulary
        self._scorer = scorer
        self._anything = shipped_embeddings(scorer.params.vocabulary).things.mean(axis=0)

    @cached_property
    def _footage(self) -> Embedding:
        bank = embedded_once(self._scorer.encoder, _FOOTAGE, "scenes", self._scorer.progress)
        return np.asarray(bank.mean(axis=0) - self._anything)

    def logit(self, sentence: str, shown: VideoFeatures) -> float:
        weights = self._scorer.params.things
        return sum(weights[name] * value for name, value in self.measure(sentence, shown).items())

    def measure(self, sentence: str, shown: VideoFeatures) -> dict[str, float]:
        """In hundredths of a cosine."""
        said = 100 * (self._scorer.encoder.embed_text(sentence) - self._anything)
        return {
            "scenery_constant": 1,
            "scenery_fit": float((shown.vectors @ said).max()),
            "scenery_footage": float(self._footage @ said),
        }
