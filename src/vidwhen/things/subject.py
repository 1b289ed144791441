"""Whether a track is a sentence's subject: its kind, its colour and what it has with it."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from vidwhen.core.boxes import sizes
from vidwhen.core.numeric import Floats, sigmoid
from vidwhen.core.track import Track
from vidwhen.localize.zero_shot.concepts import shipped_embeddings, spellings
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.localize.zero_shot.params import Weights, weigh
from vidwhen.localize.zero_shot.parts import split_parts
from vidwhen.things.motion import all_of, is_free
from vidwhen.things.palette import colour_share
from vidwhen.things.request import Request
from vidwhen.tracking.kinds import (
    ANIMAL,
    PERSON,
    ROLES,
    VEHICLE,
    in_group,
    read_wanted,
    with_article,
)
from vidwhen.tracking.naming import Namer, appearance

_MOVERS = in_group(PERSON, VEHICLE, ANIMAL) | read_wanted("bicycle")[0].kinds
_NEIGHBOURS = 5
_NAMING_DOUBT, _PLAIN_COLOUR = 0.02, 0.1
_BACKGROUND, _MURKY_COLOUR = 0.3, 0.7  # the shares that are taken off
_ADDED = -1.0, 2.0  # hundredths of a cosine that a thing adds to its background's fit
_ROLE_DOUBT = 0.5  # hundredths of a cosine by which "a shopper" may fit worse than "a person"
_LONG_SECONDS, _LARGE = 3.0, 0.15  # a briefer or smaller track is more often a mistake


class SubjectScorer:
    """Serves any number of sentences and tracks."""

    def __init__(self, scorer: ZeroShotLocalizer) -> None:
        assert scorer.params.vocabulary
        self._encoder, self._progress = scorer.encoder, scorer.progress
        self._vocabulary, self._weights = scorer.params.vocabulary, scorer.params.things
        self._concepts = shipped_embeddings(self._vocabulary)

    @cached_property
    def _namer(self) -> Namer:
        return Namer(self._encoder, self._progress)

    def is_tracked(self, request: Request) -> bool:
        """Whether the subject is a being or a vehicle, or another thing that is said to move."""
        wanted = read_wanted(request.noun)
        if request.is_person or all(one.kinds and not one.says_more for one in wanted):
            return request.motion.happens or all(one.kinds & _MOVERS for one in wanted)
        # A word that is not listed, such as "woodpecker", goes by its nearest neighbours that are.
        things, meanings = self._concepts.things, spellings(self._vocabulary).values()
        subjects = sorted({c.row for each in meanings for c in each if c.kind == "subject"})
        centred = things - (centre := things.mean(axis=0))
        noun = request.noun
        if wanted[0].kinds and noun.startswith(f"{wanted[0].noun} "):  # a bird feeder is no bird
            noun = noun.split()[-1]
        name = self._encoder.embed_text(with_article(noun)) - centre
        fits = centred @ name / np.linalg.norm(centred, axis=1)
        movers, others = np.sort(fits[subjects]), np.sort(np.delete(fits, subjects))
        return bool(movers[-_NEIGHBOURS:].mean() > others[-_NEIGHBOURS:].mean())

    def logits(self, request: Request, tracks: Sequence[Track]) -> Floats:
        """That each is the subject, and looks as the request says."""
        if not tracks:
            return np.zeros(0)
        return subject_logits(self.measure(request, tracks), self._weights)

    def measure(self, request: Request, tracks: Sequence[Track]) -> dict[str, Floats]:
        """A value for each track. There are none of its looks where only a kind is asked for."""
        chances = self._namer.scores(tracks, [request.noun])[:, 0]
        seconds = np.array([track.end - track.start for track in tracks])
        size = np.array([sizes(track.crop_boxes).max() for track in tracks], np.float64)
        wanted, murk = read_wanted(request.noun)[0], self._namer.murk(tracks)
        is_being = bool(wanted.kinds & in_group(PERSON, ANIMAL))
        if wanted.noun in ROLES:
            role = self._encoder.embed_text(f"a {wanted.noun}") - self._encoder.embed_text(
                "a person"
            )
            gains = 100 * np.array([appearance(track) @ role for track in tracks], np.float64)
            chances = chances * sigmoid(2 * (gains + _ROLE_DOUBT))
        if request.on_foot:
            chances = chances * ~self._namer.riding(tracks)
        features = {
            "kind_constant": np.ones(len(tracks)),
            "kind_named": np.log((chances + 1e-5) / (1 - chances + _NAMING_DOUBT)),
            "kind_murky": murk * [track.moves for track in tracks],
            "kind_behind": self._behind(request, tracks),
            "kind_brief": np.log(np.clip(seconds / _LONG_SECONDS, 0.1, 1)),
            "kind_small": np.log(np.clip(size / _LARGE, 0.1, 1)),
            # A person or an animal that never moves is mostly a post or a stone.
            "kind_frozen": np.array([is_being and not track.moves for track in tracks], float),
            "kind_glimpsed": (size < _LARGE) * 1.0 * [_is_never_whole(track) for track in tracks],
        }
        return features | (self._looks(request, tracks, murk) if request.has_looks else {})

    def _behind(self, request: Request, tracks: Sequence[Track]) -> Floats:
        """From 0 to 1: how much of the name the place has without it, as beside a parked van.

        That matters only as far as the detector is in doubt.
        """
        if read_wanted(request.noun)[0].kinds >= _MOVERS:  # "something"
            return np.zeros(len(tracks))
        name = self._encoder.embed_text(with_article(request.noun))
        name = 100 * (name - self._concepts.things.mean(axis=0))
        gains = [
            (appearance(t) - t.backgrounds[0]) @ name if len(t.backgrounds) else np.inf
            for t in tracks
        ]
        return np.asarray(np.interp(gains, _ADDED, (1, 0)) * [1 - track.score for track in tracks])

    def _looks(self, request: Request, tracks: Sequence[Track], murk: Floats) -> dict[str, Floats]:
        """In hundredths of a cosine. A track's crops count as their mean and their best do.

        What a murky crop cannot show, such as a colour, is not held against it.
        """
        phrase = self._encoder.embed_text(request.looks)
        detail = phrase - self._encoder.embed_text(with_article(request.noun))
        said = split_parts(request.looks.replace(request.noun, ""), self._vocabulary).colours
        named, rows = [colour.row for colour in said], []
        for track, murky in zip(tracks, murk, strict=True):
            crops = track.embeddings.astype(np.float32)
            look = 50 * (appearance(track) + crops[np.argmax(crops @ detail)])
            # The background has the same grain, blur and tint.
            apart = look - 100 * _BACKGROUND * track.backgrounds.sum(axis=0, dtype=np.float32)
            colours = self._concepts.colours @ look
            lead = colours[named].max() - np.delete(colours, named).max(initial=-9) if named else 0
            share = colour_share(track, [colour.name for colour in said])
            pixels = np.log(np.clip(share / _PLAIN_COLOUR, 0.03, 1)) * (1 - _MURKY_COLOUR * murky)
            rows.append([1, murky, look @ phrase, apart @ detail, np.clip(lead, -4, 2), pixels])
        names = ("constant", "murky", "similarity", "gain", "colour", "pixels")
        return {f"looks_{name}": row for name, row in zip(names, np.transpose(rows), strict=True)}


def _is_never_whole(track: Track) -> bool:
    return not is_free(track.boxes).all(axis=1).any()


def subject_logits(features: Mapping[str, Floats], weights: Weights) -> Floats:
    """Two logistic regressions, for its kind and its looks. Both must hold."""
    groups = (
        {name: weights[name] for name in features if name.startswith(group)}
        for group in ("kind", "looks")
    )
    return all_of(*(weigh(features, group) for group in groups if group))
