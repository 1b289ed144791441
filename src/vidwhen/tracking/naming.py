"""What a track is, and whether it is what a user's words ask for.

A track's crops are set against every kind in `kinds.toml`, after taking off what the empty
background would score. The detector's name adds to its kind and its group. So does being asked for,
because the encoder confuses look-alikes, and a user knows better what visits a camera.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.numeric import Floats, sigmoid
from vidwhen.core.progress import Progress, silent
from vidwhen.core.track import Track
from vidwhen.encoders.banks import embedded_once
from vidwhen.encoders.base import Encoder
from vidwhen.tracking.kinds import (
    ANIMAL,
    COLOURED,
    COLOURS,
    COMMON,
    KIND_WORDS,
    KINDS,
    NOTHING,
    OBJECT,
    PEOPLE,
    PERSON,
    RARE_PAINTS,
    VEHICLE,
    Wanted,
    read_wanted,
    with_article,
)
from vidwhen.tracking.riders import go_with

Vectors = NDArray[np.float32]

# Fixed cameras look down from afar and give blurred crops, which is not usual in a photo.
_PROMPTS = ("a blurry photo of {}", "a low resolution photo of {}, seen from above")
_PLAIN = "a photo of {}"
_MURKY, _CLEAR = "a blurry, dark, grainy photo", "a sharp, clear photo"
_MURK = 0.02, 0.05  # the lead of the one over the other: in most daylight crops, and in the dark
_GROUPS = np.array([kind.group for kind in KINDS])
_PERSON, _CYCLES = KIND_WORDS[PERSON], [KIND_WORDS["bicycle"], KIND_WORDS["motorcycle"]]
_COMMON = [KIND_WORDS[name] for name in COMMON]
_SURE_ENOUGH, _NEVER = 0.3, -1e3
_FLEETING, _FLEETING_SECONDS = 4, 2  # logits for noise, which fall to none for a track that long
_JOURNEY = 3  # logits against it: in the dark a figure looks like nothing, but nothing stays put
_MOUNTED, _IMPLIED = 1, 0.95  # a two-wheeler's lead in logits, and the chance of the unseen partner
_SAME_MEANING = 0.93  # the cosine from which an unlisted word, such as "voiture", means a kind
_SAME_LOOK = 4  # logits by which such a word may fit a crop worse than the kind's own name
_MURKY_SORT = 0.6  # the chance of being a man, a woman or a child, where crops cannot tell
_RARE_PAINT = 2  # logits against such a colour
_DETAIL = 1  # logits by which further words must fit a crop better than the bare noun


@dataclass(frozen=True)
class NamingParams:
    """The weights of the evidence, which add up to logits. `benchmarks/naming.py` fits them."""

    sharpness: float = 130
    """For a difference of 1 in cosine."""
    background: float = 0.3
    """The share of the background's own similarity that is taken off."""
    common: float = 2.5
    """For a common kind. Otherwise each group is as likely, and each kind within it."""
    detected_group: float = 5
    """For the group of the detector's name, if it is quite sure."""
    detected_kind: float = 3
    """For that name itself. Not for animals: it has ten names, and is sure of one for any beast."""
    asked: float = 1
    """For a kind that the user names."""


class Namer:
    """Names tracks whose crops were embedded by this encoder."""

    def __init__(
        self, encoder: Encoder, progress: Progress = silent, params: NamingParams | None = None
    ) -> None:
        self._encoder, self._params = encoder, params or NamingParams()
        kinds = [prompt.format(kind.phrase) for kind in KINDS for prompt in _PROMPTS]
        coloured = [form.format(colour) for form in COLOURED.values() for colour in COLOURS]
        details = map(_PLAIN.format, [*PEOPLE, *coloured])
        bank = embedded_once(encoder, [_MURKY, _CLEAR, *kinds, *details], "names", progress)
        self._murk = bank[0] - bank[1]
        each, self._people, rest = np.split(bank[2:], np.cumsum([len(kinds), len(PEOPLE)]))
        self._kinds = _unit(each.reshape(len(KINDS), len(_PROMPTS), -1).sum(axis=1))
        self._colours = dict(zip(COLOURED, np.split(rest, len(COLOURED)), strict=True))

    def kinds(self, tracks: Sequence[Track]) -> Floats:
        """[tracks, `KINDS`] the chance of each, when nothing in particular is asked for."""
        return _softmax(self._logits(tracks, self._looks(tracks), self._kinds, _GROUPS))

    def murk(self, tracks: Sequence[Track]) -> Floats:
        """From 0, for clear crops, to 1, for those too dark or too blurred to show a detail."""
        leads = [appearance(track) @ self._murk for track in tracks]
        return np.asarray(np.interp(leads, _MURK, (0, 1)))

    def riding(self, tracks: Sequence[Track]) -> NDArray[np.bool_]:
        """Which are a two-wheeler that moves, or someone on one."""
        people, cycles, mounts = self._riders(tracks, self.kinds(tracks))
        return cycles | go_with(tracks, people, cycles) | mounts.any(axis=1)

    def scores(self, tracks: Sequence[Track], texts: Sequence[str]) -> Floats:
        """[tracks, texts] the chance that each is such a thing. From 0.5 it is taken for one."""
        looks, scores = self._looks(tracks), np.zeros((len(tracks), len(texts)))
        names, groups = list(self._kinds), list(_GROUPS)
        terms = list[tuple[int, list[int], Floats]]()  # a text, its kinds, and their share
        for column, text in enumerate(texts):
            for wanted in read_wanted(text):
                if wanted.kinds:
                    terms.append(
                        (column, sorted(wanted.kinds), self._details(tracks, looks, wanted))
                    )
                    continue
                name = _unit(np.sum([self._embed(wanted.text, form) for form in _PROMPTS], axis=0))
                fits = self._kinds @ name * (_GROUPS != NOTHING)
                nearest = int(fits.argmax())
                gain = (looks @ (name - self._kinds[nearest])).astype(np.float64)
                if fits[nearest] >= _SAME_MEANING:
                    terms.append((column, [nearest], sigmoid(gain + _SAME_LOOK)))
                elif _GROUPS[nearest] == PERSON:  # a soldier is a person too
                    terms.append((column, [nearest], sigmoid(gain - _DETAIL)))
                else:
                    terms.append((column, [len(names)], np.ones(len(tracks))))
                    names.append(name)
                    groups.append(_GROUPS[nearest])
        logits = self._logits(tracks, looks, np.array(names), np.array(groups))
        logits[:, sorted({kind for _, kinds, _ in terms for kind in kinds})] += self._params.asked
        # A user's own list says what is common on this camera.
        named = {kinds[0] for _, kinds, _ in terms if len(kinds) == 1} - {_PERSON, *_COMMON}
        logits[:, sorted(named)] += self._params.common
        chances = _softmax(logits)
        if any({_PERSON, *_CYCLES}.intersection(kinds) for _, kinds, _ in terms):
            self._complete_riders(tracks, chances)
        for column, kinds, share in terms:
            scores[:, column] += chances[:, kinds].sum(axis=1) * share
        return np.minimum(scores, 1)

    def _complete_riders(self, tracks: Sequence[Track], chances: Floats) -> None:
        """A rider and a two-wheeler that have one track between them are both in it."""
        people, cycles, mounts = self._riders(tracks, chances)
        mounts &= ~go_with(tracks, np.asarray(mounts.any(axis=1)), cycles)[:, None]
        ridden = cycles & ~go_with(tracks, cycles, people)
        person, cycle = chances[:, [_PERSON]], chances[:, _CYCLES].sum(axis=1)
        chances[:, _CYCLES] += _IMPLIED * mounts * person
        chances[:, _PERSON] += _IMPLIED * ridden * cycle

    def _riders(self, tracks: Sequence[Track], chances: Floats) -> tuple[NDArray[np.bool_], ...]:
        """Of what moves: the people, the two-wheelers, and [tracks, cycles] what each person rides.

        A two-wheeler must also show with the background taken off, or a parked one would do.
        """
        leads = (self._kinds[_CYCLES] - self._kinds[_PERSON]).T
        seen, moves = self._looks(tracks, 0) @ leads, np.array([t.moves for t in tracks], bool)
        shown = np.minimum(seen, self._looks(tracks, 1) @ leads) > _MOUNTED
        people = moves & (chances[:, _PERSON] > 0.5)
        cycles = moves & (chances[:, _CYCLES].sum(axis=1) > 0.5) & shown.any(axis=1)
        return people, cycles, people[:, None] & shown & (seen == seen.max(axis=1, keepdims=True))

    def _looks(self, tracks: Sequence[Track], background: float | None = None) -> Vectors:
        share = self._params.background if background is None else background
        looks = np.zeros((len(tracks), self._kinds.shape[1]), np.float32)
        for look, track in zip(looks, tracks, strict=True):
            look[:] = appearance(track)
            if len(track.backgrounds):
                look -= share * track.backgrounds[0]
        return looks * np.float32(self._params.sharpness)

    def _logits(
        self, tracks: Sequence[Track], looks: Vectors, names: Vectors, groups: NDArray[np.str_]
    ) -> Floats:
        params, members = self._params, {group: groups == group for group in set(groups)}
        logits = (looks @ names.T).astype(np.float64)
        for row, track in zip(logits, tracks, strict=True):
            _part_rider_from_cycle(row, track)
        for within in members.values():
            logits[:, within] -= np.log(within.sum())
        logits[:, _COMMON] += params.common
        for row, track in zip(logits, tracks, strict=True):
            brevity = max(1 - (track.end - track.start) / _FLEETING_SECONDS, 0)
            row[members[NOTHING]] += _FLEETING * brevity * (1 - track.score)
            row[members[NOTHING]] -= _JOURNEY * track.is_journey
            if (place := KIND_WORDS.get(track.name)) is None:
                if not track.moves:  # a bench or a plant, which is of no listed kind
                    row[members[NOTHING]] += params.detected_group * track.score
                continue
            # From above it calls cars cups and suitcases, which says nothing of other objects.
            if (group := groups[place]) != OBJECT:
                row[members[group]] += params.detected_group * track.score
            if group != ANIMAL:
                row[place] += params.detected_kind * track.score
        return logits

    def _details(self, tracks: Sequence[Track], looks: Vectors, wanted: Wanted) -> Floats:
        """The chance that each is as the words beside the noun say."""
        chances = np.ones(len(looks))
        if wanted.colours:
            colours = self._colours[group := KINDS[min(wanted.kinds)].group]
            logits = looks @ colours.T
            if group == VEHICLE:  # taking the road off would take the grey out of the paint
                logits = self._looks(tracks, background=0) @ colours.T
                logits[:, RARE_PAINTS] -= _RARE_PAINT
                logits[:, list(wanted.colours)] += self._params.asked
            chances *= _leads(logits, wanted.colours)
        if wanted.sort is not None:
            is_sort = _leads(looks @ self._people.T, [wanted.sort])
            chances *= np.maximum(is_sort, _MURKY_SORT * self.murk(tracks))
        if wanted.says_more:
            gain = looks @ (self._embed(wanted.text) - self._embed(wanted.noun))
            chances *= sigmoid(gain.astype(np.float64) - _DETAIL)
        return chances

    def _embed(self, words: str, prompt: str = _PLAIN) -> Vectors:
        return self._encoder.embed_text(prompt.format(with_article(words)))


def _part_rider_from_cycle(logits: Floats, track: Track) -> None:
    """Each has its own track, whose crops show both. Only the detector can tell which is which."""
    person, cycle = logits[_PERSON], logits[_CYCLES].max()
    if track.score >= _SURE_ENOUGH and cycle > person:
        if track.name == PERSON:
            logits[_PERSON], logits[_CYCLES] = cycle, _NEVER
        elif KIND_WORDS.get(track.name) in _CYCLES:
            logits[_PERSON] = _NEVER


def appearance(track: Track) -> Vectors:
    """[width] the mean of its crops, at unit length."""
    return _unit(track.embeddings.mean(axis=0, dtype=np.float32))


def _unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6))


def _softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _leads(logits: Vectors, chosen: Sequence[int]) -> Floats:
    """Over 0.5 where one of the chosen columns is the highest."""
    others = np.delete(logits, list(chosen), axis=1).max(axis=1, initial=-1e3)
    return sigmoid(2 * (logits[:, list(chosen)].max(axis=1) - others).astype(np.float64))
