import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidwhen.core.boxes import Box
from vidwhen.screen_text.grouping import group
from vidwhen.screen_text.matching import ScreenIndex, ScreenPhrase
from vidwhen.screen_text.sighting import ScreenText, Sighting
from vidwhen.screen_text.spelling import is_one_slip

MIDDLE, CORNER = Box(0.3, 0.4, 0.7, 0.5), Box(0.8, 0.02, 0.98, 0.07)


def matches(sentence, texts):
    moments = ScreenPhrase(sentence).moments("", ScreenIndex(texts))
    return [(moment.start, moment.end) for moment in moments if moment.found]


@pytest.mark.parametrize(
    ("sentence", "shown", "expected"),
    [
        ("quarterly revenue", "QUARTERLY REVENUE 2026", True),
        ("quarterly revenue", "Quarterly revenve", True),
        ("quarterly revenue", "Quarterlyrevenue", True),
        ("a slide about the budget", "The Budget", True),
        ('a sign that says "no entry"', "N0 ENTRY", True),
        ("cafe", "Café", True),
        ("scene 12 take 3", "SCENE 12 TAKE 3", True),
        ("scene 12 take 3", "SCENE 12 TAKE 4", False),
        ("cat", "car", False),
        ("a dog jumps into a lake", "Lake District", False),
    ],
)
def test_a_misread_letter_is_forgiven_and_another_word_is_not(sentence, shown, expected):
    assert bool(matches(sentence, [ScreenText(0, 5, ((shown, MIDDLE),))])) == expected


@given(st.text("abc", min_size=1, max_size=8), st.integers(0, 7))
def test_one_slip(word, place):
    before, after = word[:place], word[place:]
    for other in (before + "x" + after, before + "x" + after[1:], before + after[1:]):
        assert is_one_slip(word, other) and is_one_slip(other, word)
    assert not is_one_slip(word, f"x{word}x")


def test_text_that_stays_is_one_moment_and_a_clock_or_a_watermark_is_one_too():
    title = [Sighting(a, b, "Opening remarks", MIDDLE, 1) for a, b in ((5, 20), (21, 40), (70, 80))]
    clock = [Sighting(n, n + 1, f"10:00:{n:02}", CORNER, 1) for n in range(60)]
    logo = [Sighting(n, n + 15, "Channel Nine", Box(0, 0.9, 0.2, 0.95), 1) for n in (0, 20, 40, 60)]
    texts = group([*title, *clock, *logo], 80)
    assert len(texts) == 4
    assert sorted(matches("opening remarks", texts)) == [(5, 40), (70, 80)]
    assert matches("channel nine", texts) == [(0, 75)]


@pytest.mark.parametrize(
    ("typed", "shown", "found"),
    [
        ("chapter 2", "Chapter Two", True),
        ("two hundred fifty dollars", "Only $250", True),
        ("1500", "1,500 sold", True),
        ("图书馆", "圖書館", True),
        ("chapter three", "Chapter 2", False),
        ("250", "250,000 sold", False),
    ],
)
def test_the_same_words_written_another_way(typed, shown, found):
    index = ScreenIndex([ScreenText(0, 1, ((shown, Box(0.3, 0.3, 0.7, 0.4)),))])
    assert any(moment.found for moment in ScreenPhrase(typed).moments("", index)) == found
