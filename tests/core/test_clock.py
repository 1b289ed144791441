import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidwhen.core.timeparse import MAX_SECONDS, format_time, parse_time


@pytest.mark.parametrize(
    ("seconds", "text"), [(8.3, "0:08.3"), (59.96, "1:00.0"), (3723.4, "1:02:03.4")]
)
def test_times_read_as_on_a_clock(seconds, text):
    assert format_time(seconds) == text


@given(st.floats(0, 1e6))
def test_printed_times_parse_back(seconds):
    assert parse_time(format_time(seconds)) == pytest.approx(seconds, abs=0.0501)


@pytest.mark.parametrize(
    "text", ["83.5", "83,5", " 1:23.5 ", "00:01:23,500", "1m 23.5s", "83500ms", "8.35E1", "83.5 s"]
)
def test_spellings_of_one_time(text):
    assert parse_time(text) == pytest.approx(83.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,234", "could mean"),
        ("00:01:02:12", "timecode"),
        ("1:75", "60 or more"),
        ("-1", "between 0"),
        ("1e999", "between 0"),
        ("nan", "not a time"),
        ("", "not a time"),
    ],
)
def test_doubtful_times_are_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_time(text)


@given(st.text("0123456789:.,;-+ ehms", max_size=12))
def test_any_text_gives_a_time_or_names_itself(text):
    try:
        assert 0 <= parse_time(text) <= MAX_SECONDS
    except ValueError as error:
        assert repr(text) in str(error)
