"""A query, with the models and embeddings that it takes to answer it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.errors import VidwhenError
from vidwhen.core.spans import MATCH_SCORE, Span
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Embedding, Encoder
from vidwhen.features.close_look import CloseLook
from vidwhen.features.encoded import EncodedVideo
from vidwhen.localize.base import CloseLocalizer, Localizer, ScoredSpan
from vidwhen.localize.trained.model import TrainedModel
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.localize.zero_shot.relevance import RelevanceScorer
from vidwhen.search.by_example import embed_picture, locate_similar
from vidwhen.search.footage import Stretch, Tiling
from vidwhen.search.hit import Hit
from vidwhen.search.inspect import Inspection
from vidwhen.search.negation import Negation, read_negation
from vidwhen.search.query import Query
from vidwhen.search.taught import NameSearch
from vidwhen.search.things import ThingSearch
from vidwhen.things.localizer import ThingLocalizer

_TILING = Tiling(longest_whole=300, core=180, context=60)
_TRAINED_TILING = Tiling(longest_whole=1800, core=1200, context=180)  # it learnt on whole videos


@dataclass(frozen=True)
class Models:
    """What answers queries."""

    localizer: Localizer | None
    """None for a recording of sound alone."""
    scorer: ZeroShotLocalizer | None = None
    """The localizer itself, or the one that it builds on. It serves retrieval and examples."""
    close_look: CloseLook | None = None
    encoder: Encoder | None = None
    """Both are None where there are features but no videos."""


class QueryPlan:
    """`open_example` gives the features of the moment to search by, if the query has one.

    With `refuses` off, a negation that cannot be honoured gives guesses, and not an error.
    """

    def __init__(
        self,
        query: Query,
        models: Models,
        open_example: Callable[[Path, Span], EncodedVideo] | None = None,
        *,
        refuses: bool = True,
    ) -> None:
        self.asked, self.encoder, self._models = query, models.encoder, models
        self.refuses = refuses
        self._name: NameSearch | None = None
        if query.text and isinstance(model := models.localizer, TrainedModel):
            self._models = replace(models, localizer=model.localizer_for(query.text))
            if name := model.name_for(query.text):
                self._name = NameSearch(name, model)
        self.negation = self._read_negation()
        self.query = query = self._honouring_negation()
        """As the picture is asked. Speech and text on screen are asked in the user's own words."""
        self.example: Hit | None = None
        """The moment that was given to search by."""
        self._example: Embedding | None = None
        self.things: ThingSearch | None = None
        """None where tracks cannot be had, or would not be used."""
        if query.like_sound:
            return
        if query.like and (models.scorer is None or models.localizer is not models.scorer):
            raise VidwhenError(
                "A trained model reads sentences, not examples. Leave one out."
                if models.localizer
                else "A recording of sound alone has nothing to look like. Give a sentence."
            )
        if query.like and query.span:
            assert open_example
            video = open_example(query.like, query.span)
            self._example, self.example = (
                video.features.pooled(),
                Hit(video.recording, *query.span, 1),
            )
        elif query.like:
            self._example = embed_picture(query.like, self._scorer.encoder)
        localizer = self._models.localizer
        if self.encoder and isinstance(localizer, ZeroShotLocalizer) and not self._name:
            things = None if query.region else ThingLocalizer.of(localizer)
            example = self.example or self._example
            self.things = ThingSearch(things, localizer, query, example) if things else None

    def locate(self, stretch: Stretch, sentence: str | None, top: int) -> list[ScoredSpan]:
        """By whole frames. The sentence is the query's, or a part of it."""
        if self._example is not None:
            return locate_similar(stretch.features, self._example, self._scorer.params, top)
        localizer = self._models.localizer
        assert sentence and localizer
        if self._name:
            return self._name.locate(
                stretch, top, lambda: stretch.prepared(localizer)(sentence, top)
            )
        return stretch.prepared(localizer)(sentence, top)

    @property
    def refusal(self) -> str | None:
        """Why the picture cannot show the sentence, if it is for a negation."""
        return self.negation.refusal if self.negation else None

    @property
    def is_taught(self) -> bool:
        return self._name is not None

    @property
    def tiling(self) -> Tiling:
        return _TRAINED_TILING if isinstance(self._models.localizer, TrainedModel) else _TILING

    @property
    def is_calibrated(self) -> bool:
        """A line that the user draws needs no calibration."""
        localizer = self._models.localizer
        if isinstance(localizer, ZeroShotLocalizer) and self.query.min_score == MATCH_SCORE:
            return localizer.calibrated
        return True

    @property
    def inspection(self) -> Inspection | None:
        """None where a close look cannot be had, or would not be used."""
        localizer, look = self._models.localizer, self._models.close_look
        wanted = self.query.text and not self.query.quick and not self._name
        if wanted and look and isinstance(localizer, CloseLocalizer):
            return Inspection(look, localizer)
        return None

    def query_vector(self) -> NDArray[np.float32]:
        """Retrieval ranks frames by their product with this."""
        if self._example is not None:
            return self._example
        if self._name:
            return self._name.name.query_vector()
        assert self.query.text
        return self._scorer.relevance(self.query.text).query_vector()

    def takes(self, features: VideoFeatures) -> list[Span]:
        localizer = self._models.localizer
        return localizer.takes(features) if isinstance(localizer, CloseLocalizer) else []

    @property
    def is_told_by_order(self) -> bool:
        """Whether the sentence is a change that no single frame tells from its opposite."""
        scorer, text = self._models.scorer or self._models.localizer, self.query.text
        if not (text and isinstance(scorer, ZeroShotLocalizer) and scorer.params.events):
            return False
        return bool(scorer.event(text).traits & {"posture", "light"})

    def relevance(self, sentence: str) -> RelevanceScorer:
        return self._scorer.relevance(sentence)

    def _read_negation(self) -> Negation | None:
        """A trained network, and a taught name, mean by it whatever their labels did."""
        scorer, text = self._models.localizer, self.asked.text
        if not (text and isinstance(scorer, ZeroShotLocalizer)) or self._name:
            return None
        return read_negation(text, lambda part: not self.asked.without and scorer.is_thing(part))

    def _honouring_negation(self) -> Query:
        if not (negation := self.negation):
            return self.asked
        return replace(
            self.asked, text=negation.text, without=negation.without or self.asked.without
        )

    @property
    def _scorer(self) -> ZeroShotLocalizer:
        scorer = self._models.scorer or self._models.localizer
        assert isinstance(scorer, ZeroShotLocalizer)
        return scorer
