"""The stream of sounds other than speech."""

import itertools
from collections.abc import Iterator
from functools import cache, partial

from vidwhen.core.errors import warn
from vidwhen.core.progress import silent
from vidwhen.core.spans import Span
from vidwhen.core.video import Recording
from vidwhen.encoders.gemma.cached import Vectors
from vidwhen.media.fingerprint import fingerprint_file
from vidwhen.search.footage import Footage
from vidwhen.search.hit import Hit, by_score
from vidwhen.search.plan import QueryPlan
from vidwhen.search.query import Query
from vidwhen.sounds.examples import embed_examples
from vidwhen.sounds.listening import Sounds
from vidwhen.sounds.matching import SoundScorer, by_examples, by_name, without
from vidwhen.sounds.wording import asks_about_sound
from vidwhen.speech.text_match import asks_about_speech

MATCHED = "sound"

_RECORDINGS_A_ROUND = 50
_GUESSES_BESIDE_THE_PICTURE, _WORTH_A_LISTEN, _SHARE_IF_SEEN = 3, 0.25, 0.49


def hits(footage: Footage, plan: QueryPlan, wanted: int) -> Iterator[Hit]:
    query = plan.query
    if query.region or not (query.text or query.like_sound):
        return
    if query.text and asks_about_speech(query.text):
        return
    is_heard = needs_listening(plan)
    taught = footage.labelled_sounds(query.text, is_heard) if query.text else None
    is_named = query.text and taught is None
    if is_named and plan.negation and (plan.negation.refusal or plan.negation.absent):
        return
    may_be_seen, guesses = bool(is_named and not is_heard and plan.encoder), itertools.count(1)
    for rank, hit in enumerate(_ranked(footage, query, taught, may_be_seen)):
        if not rank and is_named and (not may_be_seen or hit.score >= _WORTH_A_LISTEN):
            warn(
                "A name misses most sounds, and mistakes some. Listen to the best, and give one "
                "that is right to --like, to find the rest."
            )
        is_spare = may_be_seen and hit.score < query.min_score
        if is_spare and next(guesses) > _GUESSES_BESIDE_THE_PICTURE:
            return
        yield hit


def _ranked(
    footage: Footage, query: Query, taught: Vectors | None, may_be_seen: bool
) -> Iterator[Hit]:
    """A ranking takes the likeliest recordings in rounds. Guesses wait until the matches end."""
    progress = footage.progress

    @cache
    def scorer() -> SoundScorer:  # the model is loaded only where something was listened to
        if query.like:
            return by_examples(embed_examples(query.like, query.span, progress), progress)
        name = str(query.text)
        named = by_name(name, progress) if taught is None else by_examples(taught, progress)
        return without(named, name, query.without, progress) if query.without else named

    def is_the_example(recording: Recording, span: Span) -> bool:
        return bool(
            query.like
            and query.span
            and span[0] < query.span[1]
            and query.span[0] < span[1]
            and fingerprint_file(query.like, silent).digest == recording.digest
        )

    def hits_in(recording: Recording, sounds: Sounds) -> Iterator[Hit]:
        # What is seen may have a sound too, but a name is too unsure to overrule the picture.
        share = _SHARE_IF_SEEN if may_be_seen and recording.info.has_picture else 1
        for start, end, score in scorer().moments(sounds, partial(is_the_example, recording)):
            yield Hit(recording, start, end, round(score * share, 4), MATCHED)

    listened, held = footage.listened(None if query.all else lambda: scorer().probe), list[Hit]()
    while some := list(itertools.islice(listened, None if query.all else _RECORDINGS_A_ROUND)):
        held += (hit for each in some if len(each[1].spans) for hit in hits_in(*each))
        held.sort(key=by_score)
        given = sum(hit.score >= query.min_score for hit in held) or len(held)
        yield from held[:given]
        held = held[given:]
    yield from held


def needs_listening(plan: QueryPlan) -> bool:
    """A name that a model was taught is seen, whatever it sounds like."""
    if not (text := plan.query.text):
        return plan.query.like_sound
    return not (plan.is_taught or asks_about_speech(text)) and asks_about_sound(text, plan.encoder)


def warn_if_not_listened_to(recording: Recording, plan: QueryPlan) -> None:
    if needs_listening(plan):
        warn(
            f"{recording.path}: was not listened to, and its picture cannot show a sound. "
            + ("Add --sounds." if recording.info.has_audio else "It has no sound.")
        )
