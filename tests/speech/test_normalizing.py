# ruff: noqa: RUF001
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from unicode_rbnf import RbnfEngine

from vidwhen.speech.normalizing import normalized
from vidwhen.speech.text_match import Phrase

SAME = [
    ("$250", "two hundred and fifty dollars"),
    ("$1.5 million", "1,500,000 dollars"),
    ("$2.50", "two dollars and fifty cents"),
    ("1.000,5 €", "1000.50 euros"),
    ("50%", "fifty per cent"),
    ("3.5 km", "three point five km"),
    ("5km", "five km"),
    ("in 1984", "in nineteen eighty-four"),
    ("room 101", "room one oh one"),
    ("7:05pm", "seven oh five p.m."),
    ("at 7:00", "at seven o'clock"),
    ("10:30", "ten thirty"),
    ("2nd floor", "second floor"),
    ("Dec. 25th", "December twenty-fifth"),
    ("2024-05-17", "17/05/2024"),
    ("05/17/2024", "17 May 2024"),
    ("Gleis 12", "Gleis zwölf"),
    ("Gleis zwoelf", "Gleis zwölf"),
    ("42 ans", "quarante-deux ans"),
    ("2024年", "二〇二四年"),
    ("23000元", "两万三千元"),
    ("250 рублей", "двухсот пятидесяти рублей"),
    ("the colour grey", "the color gray"),
    ("organising", "organizing"),
    ("黄色的雨伞", "黃色的雨傘"),
    ("ねこ", "ネコ"),
    ("Beograd", "Београд"),
    ("ljubav i život", "љубав и живот"),
    ("München", "Muenchen"),
]
OTHER = [
    ("gate 17", "Please go to gate 42."),
    ("gate seventeen", "Go to gate 42, and sit in row 17"),
    ("gate 17", "Please go to the gate."),
    ("please go to departure gate 17", "Please go to departure gate forty-two."),
    ("two", "forty-two of them"),
    ("3", "3.5 of them"),
    ("250", "250,000 of them"),
    ("the repair came to $250", "the repair came to €250"),
    ("the general meeting is on 5 May", "the general meeting is on 5 June"),
    ("the committee meeting is on Monday", "the committee meeting is on Friday"),
    ("11", "once upon a time"),
    ("5000", "5 miles"),
    ("9", "none of them"),
    ("2", "wait a second"),
    ("1000000", "millions of them"),
    ("十七号登机口", "请到四十二号登机口"),
    ("son", "сон"),
    ("poets", "pots"),
]


@pytest.mark.parametrize(("first", "second"), SAME, ids=range(len(SAME)))
def test_the_same_words_written_another_way_match(first, second):
    assert Phrase(first).is_in(f"So, {second}!") and Phrase(second).is_in(f"So, {first}!")


@pytest.mark.parametrize(("typed", "said"), OTHER, ids=range(len(OTHER)))
def test_other_figures_and_other_words_do_not(typed, said):
    assert Phrase(said).is_in(said) and not Phrase(typed).is_in(said)


@given(
    st.sampled_from(["en", "de", "fr", "es", "pt", "it", "nl", "ru", "uk", "el", "hi", "zh", "ja"]),
    st.integers(17, 99) | st.integers(101, 999) | st.integers(1001, 999_999),
)
def test_a_number_in_words_is_its_digits(language, number):
    assert normalized(_engine(language).format_number(number).text).split() == [str(number)]


@given(st.text("0123456789.,:/- $%₹stnho二十万零〇²٣", max_size=40))
def test_any_text_has_a_form(text):
    assert Phrase(text).is_in(text) or not any(map(str.isalnum, normalized(text)))


_engine = cache(RbnfEngine.for_language)
