"""Looking for each part of a sentence on its own.

The encoder lets one salient noun carry a whole sentence: "a cat knocks over a bottle" fits any
bottle. So each part is also measured against its near misses: a thing against all other things, an
action against other actions, and people against the same places when empty.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Embedding
from vidwhen.localize.zero_shot.concepts import Vectors, shipped_embeddings, spellings
from vidwhen.localize.zero_shot.parts import split_parts

_PLAIN, _UNMISTAKABLE = 2.0, 4.0  # a thing's standard score, where it is seen


@dataclass(frozen=True)
class Evidence:
    """For one part of a sentence. The higher the value, the plainer it is to see."""

    detector: str
    name: str
    value: float


class PartDetectors:
    """The measurements for one sentence. A scorer weighs them."""

    def __init__(self, sentence: str, vocabulary: str) -> None:
        self.parts = split_parts(sentence, vocabulary)
        self._concepts = concepts = shipped_embeddings(vocabulary)
        contrasts = concepts.contrasts
        self.person = contrasts["person"] + contrasts["anyone"] - concepts.things.mean(axis=0)
        """A frame's product with this rises when anyone is in it, or even a hand."""
        self.gender = contrasts["woman"] * {"woman": 1, "man": -1, None: 0}[self.parts.gender]

    def evidence(self, shown: VideoFeatures, single_take: float) -> list[Evidence]:
        """`single_take` runs from 0, for edited footage, to 1."""
        parts, frames, found = self.parts, shown.vectors, []
        if parts.person:
            each = frames @ self.person
            # In one take, what a person does needs them there for half the time. Or an empty room
            # would match, with a glimpse of someone at its end.
            median = np.quantile(each, 0.5, weights=np.diff(shown.edges), method="inverted_cdf")
            share = 0 if parts.alone else single_take
            seen = float(share * median + (1 - share) * each.max())
            found.append(Evidence("person", "a person", seen))
        if parts.gender:
            seen = float((frames @ self.gender).max())
            found.append(Evidence("gender", f"a {parts.gender}", seen))
        if parts.things:
            standard = _standardised(frames @ self._concepts.things.T).max(axis=0)
            for choices in parts.things:
                best = max(choices, key=lambda thing: standard[thing.row])
                found.append(Evidence(best.kind, best.name, standard[best.row]))
        return found

    def features(self, pooled: Embedding, evidence: list[Evidence]) -> dict[str, float]:
        """Each is 0 for a sentence with no such part."""
        things = [e.value - _PLAIN for e in evidence if e.detector in ("subject", "object")]
        actions, colours = self._concepts.actions @ pooled, self._concepts.colours @ pooled
        named_actions = (actions[action.row] - actions.max() for action in self.parts.actions)
        named_colours = [colours[colour.row] for colour in self.parts.colours]
        mean_thing = np.minimum(things or 0, _UNMISTAKABLE - _PLAIN).mean()
        return {
            "weakest_thing": min([*things, 0]),
            "mean_thing": mean_thing,
            "lone_thing": mean_thing * self.parts.alone,
            "action_lag": min(named_actions, default=0),
            "colour_lead": min(named_colours, default=colours.mean()) - colours.mean(),
            "colour_lag": max(named_colours, default=colours.max()) - colours.max(),
        }


def standard_scores(frames: Vectors, vocabulary: str, names: Sequence[str]) -> Vectors:
    """[frames, names] how far each of these things stands out among all things."""
    rows = [spellings(vocabulary)[name][0].row for name in names]
    return _standardised(frames @ shipped_embeddings(vocabulary).things.T)[:, rows]


def _standardised(fits: Vectors) -> Vectors:
    spread = np.maximum(fits.std(axis=1, keepdims=True), 1e-6)
    return np.asarray((fits - fits.mean(axis=1, keepdims=True)) / spread)
