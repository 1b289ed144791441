from importlib import util

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidwhen import VidwhenError
from vidwhen.datasets.vocabulary import overlap, word_ratios
from vidwhen.localize.trained.word_vectors import WordTable
from vidwhen.text import tagging
from vidwhen.text.tagging import NOUN, VERB
from vidwhen.text.words import split_words

corpora = st.lists(st.text("abc ", min_size=1, max_size=9).map("a {}".format), min_size=1)
needs_spacy = pytest.mark.skipif(not util.find_spec("en_core_web_sm"), reason="needs spaCy's model")


def test_words_in_several_scripts():
    assert split_words("The man's 'red' cup, 红色 किताब.") == [
        *("The", "man", "'s", "red", "cup", "红", "色", "किताब")
    ]


@given(corpora, corpora, st.integers(1, 100))
def test_vocabulary_overlap(first, second, percent):
    a, b = word_ratios(first), word_ratios(second)
    assert sum(a.values()) == pytest.approx(1)
    assert overlap(a, b, percent) == overlap(b, word_ratios(first * 2), percent)
    assert (overlap(a, a, percent), overlap(a, word_ratios(["x y"]), percent)) == (1, 0)


@pytest.mark.parametrize(
    "kind", [tagging.HantaTagger, pytest.param(tagging.SpacyTagger, marks=needs_spacy)]
)
def test_a_real_tagger_finds_nouns_and_verbs_once(kind, monkeypatch):
    sentence, tagger = "A woman is washing the dishes in London.", kind()
    tagged = tagging.tag_sentences([sentence], tagger)[sentence]
    assert (tagged.lemmas_of(NOUN), tagged.lemmas_of(VERB)) == (
        ["woman", "dish", "london"],
        ["wash"],
    )
    assert tagging.only(NOUN, sentence, tagged) == "woman dishes London"
    assert (tagged.heads[1] == 3 and tagged.relations[1] > 0) == tagger.parses
    monkeypatch.setattr(kind, "tag", None)
    assert tagging.tag_sentences([sentence], tagger) == {sentence: tagged}


@pytest.mark.parametrize("head", ["", "\ufeff", "4 2\r\n"])
def test_glove_keeps_frequent_and_needed_words(tmp_path, head):
    text = head + "the 1 2\r\n. . . 9 9\r\nof 0 1\r\n\r\nYak 3 4\r\nzebra 5 6\r\n"
    (tmp_path / "glove").write_bytes(text.encode())
    table = WordTable.read_glove(tmp_path / "glove", {"yak"}, spare=3)
    assert table(["the", "yak", "zebra"]).tolist() == [[1, 2], [3, 4], [0, 0]]


def test_a_broken_glove_line_is_named(tmp_path):
    (tmp_path / "glove").write_text("the 1 2\nyak 3 x\n")
    with pytest.raises(VidwhenError, match="line 2"):
        WordTable.read_glove(tmp_path / "glove", {"yak"}, spare=0)
