# ruff: noqa: RUF001
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidwhen.speech.folding import spaced
from vidwhen.speech.text_match import Phrase

TYPED_AND_SAID = [
    ("GROSSE STRASSE", "Die große Straße"),
    ("maly zolty mlotek", "Mały żółty młotek"),
    ("ışıklar kapalı", "IŞIKLAR KAPALI"),
    ("istanbul", "İSTANBUL"),
    ("soren oeuvre", "Søren, œuvre"),
    ("duong pho", "Đường phố"),
    ("προυπολογισμος εγκριθηκε", "Ο ΠΡΟΫΠΟΛΟΓΙΣΜΌΣ εγκρίθηκε"),
    ("ωδη", "ᾠδή"),
    ("зеленая елка", "Зелёная ёлка"),
    ("ганок", "Ґа́нок"),
    ("ذهب احمد الي المدرسه", "ذَهَبَ أحمـــد إلى المَدْرَسَة"),
    ("ميخواهم 25", "می\u200cخواهم ۲۵"),
    ("שלום עולם", "שָׁלוֹם־עוֹלָם"),
    ("բարեւ", "ԲԱՐԵՒ"),
    ("जरूर", "ज़रूर"),
    ("예산 승인", "분기 예산이 승인되었습니다"),
    ("서울", "서울에서"),
    ("កម្ពុជា", "ខ្ញុំស្រឡាញ់ប្រទេសកម្ពុជា"),
    ("မြန်မာ", "ကျွန်တော်မြန်မာစကားပြောတယ်"),
    ("กรุงเทพ", "ฉันอยู่กรุงเทพมหานคร"),
    ("ガイド", "ｶﾞｲﾄﾞです"),
    ("budget", "bud\u00adget\u200f"),
]


@pytest.mark.parametrize(("typed", "said"), TYPED_AND_SAID, ids=range(len(TYPED_AND_SAID)))
def test_case_and_accents_are_ignored(typed, said):
    assert Phrase(typed).is_in(said) and Phrase(said).is_in(said)


@pytest.mark.parametrize(
    ("typed", "said"), [("काम", "कम"), ("かき", "かぎ"), ("서울", "울고 서다"), ("산", "사나")]
)
def test_marks_that_make_another_word_count(typed, said):
    assert not Phrase(typed).is_in(said)


@given(st.text(st.characters(max_codepoint=0x52F, categories=["Lu", "Ll"]), max_size=8))
def test_a_word_and_its_capitals_fold_alike(word):
    assert spaced(word) == spaced(word.upper()) == spaced(spaced(word))
