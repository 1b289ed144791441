"""Splitting a sentence into parts, and weighing them. Frames here are made of concepts' own
embeddings, so no outcome depends on how a processor rounds the encoder's sums."""

import hashlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.load import load_encoder
from vidwhen.localize.zero_shot.concepts import embeddings_path, shipped_embeddings, spellings
from vidwhen.localize.zero_shot.params import DEFAULT, RELEASE_0_1, ScorerParams, params_for
from vidwhen.localize.zero_shot.parts import split_parts
from vidwhen.localize.zero_shot.relevance import Judgement, RelevanceScorer, vetoed_last

VOCABULARY = "concepts-1"


def named(sentence):
    parts = split_parts(sentence, VOCABULARY)
    things = ["/".join(concept.name for concept in choices) for choices in parts.things]
    others = [concept.name for concept in parts.actions + parts.colours]
    return [parts.gender or "person"] * parts.person + things + others


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("A cat knocks over a bottle.", ["a cat", "a bottle"]),
        ("two ladies carried red boxes", ["woman", "a box", "carrying something", "red"]),
        ("a man and a woman by the fridge", ["person", "a refrigerator"]),
        ("Holding a cup/bottle", ["a cup/a bottle", "holding something"]),
        ("a hot dog", ["a hot dog"]),
        ("dog food", ["food"]),
        ("a man parks a car", ["man", "a car"]),
        ("someone has a drink", ["person"]),
        ("a dog runs", ["a dog"]),
        ("a street with no cars or people", ["a street"]),
        ("a room that doesn't have a dog", []),
        ("a woman talks about horses", ["woman", "talking"]),
        ("a person or a dog", []),
        ("een foto van een hond", []),
        ("红色的车", []),
    ],
)
def test_the_parts_of_a_sentence(sentence, expected):
    assert named(sentence) == expected


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*spellings(VOCABULARY), *["or", "a", "man", "no", "s"] * 40])))
def test_any_words_give_a_score(words):
    judged = judge(" ".join(words), frames({"person": 1, "bottle": 1}))
    assert np.isfinite(judged.logit) and not set(judged.shows) & set(judged.lacks)


def frames(*contents, seconds=None):
    """Each has the concepts that it is given, at those strengths, over a common backdrop."""
    concepts = shipped_embeddings(VOCABULARY)
    backdrop = concepts.things.mean(axis=0)

    def direction(name):
        if name in concepts.contrasts:
            return concepts.contrasts[name]
        return concepts.things[spellings(VOCABULARY)[name][0].row] - backdrop

    rows = np.array(
        [0.2 * backdrop + sum(w * direction(n) for n, w in c.items()) for c in contents]
    )
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    edges = np.cumsum([0.0, *(seconds or [4] * len(rows))])
    return VideoFeatures(edges, edges[:-1], rows.astype("f4"), np.zeros(len(rows), "f4"))


def judge(sentence, video):
    """The whole sentence fits the first frame perfectly, so only a part can count against it."""
    bank = shipped_embeddings(VOCABULARY).actions
    scorer = RelevanceScorer(sentence, video.vectors[0], bank, DEFAULT)
    return scorer.judge(video, (0, video.edges[-1]))


def test_one_salient_noun_does_not_carry_a_sentence():
    alone = judge("a horse knocks over a bottle", frames({"bottle": 1}))
    assert (alone.shows, alone.lacks, alone.vetoed) == (("a bottle",), ("a horse",), True)
    both = judge("a horse knocks over a bottle", frames({"bottle": 1, "horse": 1}))
    assert alone.logit < 0 < both.logit and not both.lacks


def test_a_glimpse_of_someone_is_a_person_but_not_a_person_at_the_table():
    empty, full = {"table": 0.3, "person": -0.1}, {"table": 0.3, "person": 0.1}
    glimpse, visit = (frames(empty, full, seconds=own) for own in ([8, 1], [1, 8]))
    assert judge("a person at the table", glimpse).lacks == ("a person",)
    assert judge("a person at the table", visit).logit > 0
    assert judge("people", glimpse).logit > 0 > judge("people", frames(empty)).logit


@settings(derandomize=True, deadline=None)
@given(st.lists(st.booleans(), min_size=1, max_size=30), st.integers(1, 30))
def test_vetoed_spans_step_back_in_an_order_that_does_not_depend_on_top(vetoes, top):
    def order(count):
        judged = ((number, Judgement(0, vetoed)) for number, vetoed in enumerate(vetoes))
        return [number for number, _ in vetoed_last(judged, count)]

    assert order(top) == order(30)[:top]
    if sum(vetoes) < 8:
        assert order(30) == sorted(range(len(vetoes)), key=vetoes.__getitem__)


def test_the_shipped_embeddings_are_the_default_encoders():
    encoder, concepts = load_encoder(), shipped_embeddings(VOCABULARY)
    assert (params_for(encoder.info.id), params_for("another")) == (DEFAULT, RELEASE_0_1)
    tables = {"cat": concepts.things, "fashion show": concepts.things, "playing": concepts.actions}
    for word, table in tables.items():
        (concept,) = spellings(VOCABULARY)[word]
        text = f"a person {word}" if concept.kind == "action" else concept.name
        assert np.argmax(table @ encoder.embed_text(text)) == concept.row


def test_a_vocabulary_that_models_may_name_never_changes():
    path = embeddings_path(VOCABULARY)
    content = path.read_bytes() + path.with_suffix(".toml").read_text("utf-8").encode()
    assert hashlib.sha256(content).hexdigest()[:12] == "fce90f4cbdeb"
    assert ScorerParams.from_json(DEFAULT.to_json()) == DEFAULT
    with pytest.raises(ValueError, match="unknown"):
        ScorerParams.from_json(DEFAULT.to_json() | {"vocabulary": "../elsewhere"})


def test_the_searches_that_people_try_first(data, cli):
    room = (data / "cameras/one-by-one-person-detection.mp4", "--to", 50)

    def find(*arguments):
        return cli("find", *arguments, "--json").json["moments"]

    def overlaps_a_visit(moment):
        return any(moment["start"] < middle < moment["end"] for middle in (12, 34))

    people = find(*room, "a person")
    assert [overlaps_a_visit(moment) for moment in people if moment["score"] > 0.5] == [True] * 2
    rest = find(*room, "a room with a table", "--without", "people")
    assert rest and not any(map(overlaps_a_visit, rest))
    (cat, *_) = find(
        data / "cameras/bottle-detection.mp4", "a cat knocks over a bottle", "--to", 20
    )
    assert (cat["shows"], cat["lacks"]) == (["a bottle"], ["a cat"]) and cat["score"] < 0.3
