"""The stream of sounds other than speech."""

import itertools
from collections.abc import Iterator
from functools import cache

from vidwhen.core.errors import warn
from vidwhen.core.progress import silent
from vidwhen.core.spans import MATCH_SCORE
from vidwhen.core.video import Recording
from vidwhen.media.fingerprint import fingerprint_file
from vidwhen.search.footage import Footage
from vidwhen.search.hit import Hit, by_score
from vidwhen.search.plan import QueryPlan
from vidwhen.search.query import Query
from vidwhen.sounds.examples import embed_examples
from vidwhen.sounds.matching import SoundScorer, by_examples, by_name
from vidwhen.sounds.wording import asks_about_sound
from vidwhen.speech.text_match import asks_about_speech

MATCHED = "sound"

_RECORDINGS_A_ROUND = 50
_GUESSES_BESIDE_THE_PICTURE, _WORTH_A_LISTEN = 3, 0.3


def hits(footage: Footage, plan: QueryPlan, wanted: int) -> Iterator[Hit]:
    query = plan.query
    if query.region or not (query.text or query.like_sound):
        return
    if query.text and asks_about_speech(query.text):
        return
    guesses = itertools.count(1)
    is_asked_for = needs_listening(query) or plan.encoder is None  # there is no picture to search
    for rank, hit in enumerate(_ranked(footage, query)):
        is_named = query.text and query.min_score >= MATCH_SCORE
        if not rank and is_named and (is_asked_for or hit.score >= _WORTH_A_LISTEN):
            warn(
                "A sound that is asked for by name is only ever a guess. Listen to the best, and "
                "give one that is right to --like, to find the rest."
            )
        is_spare = hit.score < query.min_score and not is_asked_for
        if is_spare and next(guesses) > _GUESSES_BESIDE_THE_PICTURE:
            return
        yield hit


def _ranked(footage: Footage, query: Query) -> Iterator[Hit]:
    """A ranking takes the likeliest recordings in rounds. Guesses wait until the matches end."""

    @cache
    def scorer() -> SoundScorer:  # the model is loaded only where something was listened to
        if query.like:
            examples = embed_examples(query.like, query.span, footage.progress)
            return by_examples(examples, footage.progress)
        return by_name(str(query.text), query.without, footage.progress)

    def is_the_example(hit: Hit) -> bool:
        return bool(
            query.like
            and query.span
            and hit.start < query.span[1]
            and query.span[0] < hit.end
            and fingerprint_file(query.like, silent).digest == hit.recording.digest
        )

    listened, held = footage.listened(None if query.all else lambda: scorer().probe), list[Hit]()
    while some := list(itertools.islice(listened, None if query.all else _RECORDINGS_A_ROUND)):
        found = (
            Hit(recording, *moment, MATCHED)
            for recording, sounds in some
            if len(sounds.spans)
            for moment in scorer().moments(sounds)
        )
        held = sorted([*held, *itertools.filterfalse(is_the_example, found)], key=by_score)
        given = sum(hit.score >= query.min_score for hit in held) or len(held)
        yield from held[:given]
        held = held[given:]
    yield from held


def needs_listening(query: Query) -> bool:
    return query.like_sound or bool(query.text and asks_about_sound(query.text))


def warn_if_not_listened_to(recording: Recording, query: Query) -> None:
    if needs_listening(query):
        warn(
            f"{recording.path}: was not listened to, and its picture cannot show a sound. "
            + ("Add --sounds." if recording.info.has_audio else "It has no sound.")
        )
