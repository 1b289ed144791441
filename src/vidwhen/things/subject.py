"""Whether a track is a sentence's subject: its kind, its colour and what it has with it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vidwhen.core.numeric import Floats
from vidwhen.core.track import Track
from vidwhen.encoders.base import Encoder
from vidwhen.localize.zero_shot.concepts import shipped_embeddings, spellings
from vidwhen.localize.zero_shot.params import Weights
from vidwhen.things.request import Request
from vidwhen.tracking.kinds import ANIMAL, PERSON, VEHICLE, in_group, read_wanted, with_article
from vidwhen.tracking.naming import Namer

_MOVERS = in_group(PERSON, VEHICLE, ANIMAL) | read_wanted("bicycle")[0].kinds
_NEIGHBOURS = 5


class SubjectScorer:
    def __init__(self, encoder: Encoder, vocabulary: str, weights: Weights) -> None:
        self._encoder, self._vocabulary, self._weights = encoder, vocabulary, weights
        self._concepts = shipped_embeddings(vocabulary)

    @cached_property
    def _namer(self) -> Namer:
        return Namer(self._encoder)

    def is_tracked(self, request: Request) -> bool:
        """Whether the subject is a being or a vehicle, or another thing that is said to move."""
        wanted = read_wanted(request.noun)
        if all(one.kinds and not one.says_more for one in wanted):
            return request.motion.happens or all(one.kinds & _MOVERS for one in wanted)
        # A word that is not listed, such as "woodpecker", goes by its nearest neighbours that are.
        things, meanings = self._concepts.things, spellings(self._vocabulary).values()
        subjects = sorted({c.row for each in meanings for c in each if c.kind == "subject"})
        centred = things - (centre := things.mean(axis=0))
        name = self._encoder.embed_text(with_article(request.noun)) - centre
        fits = centred @ name / np.linalg.norm(centred, axis=1)
        movers, others = np.sort(fits[subjects]), np.sort(np.delete(fits, subjects))
        return bool(movers[-_NEIGHBOURS:].mean() > others[-_NEIGHBOURS:].mean())

    def logits(self, request: Request, tracks: Sequence[Track]) -> Floats:
        """That each is the subject, and looks as the request says."""
        if not tracks:
            return np.zeros(0)
        chances = self._namer.scores(tracks, [request.noun if request.acts else request.looks])
        return np.log((chances[:, 0] + 1e-9) / (1 - chances[:, 0] + 1e-3))
