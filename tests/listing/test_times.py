"""Times of day: `recorded_at`, --recorded-at, --since and --until."""

from datetime import UTC, date, datetime, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import vidwhen
from tests.videos import RED, add_tracks, write_cards
from vidwhen.core.period import Period
from vidwhen.core.start import later
from vidwhen.core.timeparse import parse_when

pytestmark = pytest.mark.usefixtures("in_berlin")


def gate(path, seconds=100):
    return write_cards(path, seconds, [(10, 14, RED), (58, 62, RED), (80, 84, RED)], rate=1)


def clocks(moments):
    return [moment.recorded_at and moment.recorded_at[11:19] for moment in moments]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2026/3/1", date(2026, 3, 1)),
        ("2026-03-01 14:30", datetime(2026, 3, 1, 14, 30)),
        ("2026-03-01T14:30:05.5Z", datetime(2026, 3, 1, 14, 30, 5, 500_000, UTC)),
        ("2026-03-01T15:30:00+01:00", datetime(2026, 3, 1, 14, 30, tzinfo=UTC)),
        ("2026-03-01 09:30-0500", datetime(2026, 3, 1, 14, 30, tzinfo=UTC)),
        ("2026-03-01_14-30-05", datetime(2026, 3, 1, 14, 30, 5)),
        (" 2026-03-01  at 2:30\u202fPM", datetime(2026, 3, 1, 14, 30)),
        ("6:05", time(6, 5)),
        ("12 am", time(0)),
        ("12:15 p.m.", time(12, 15)),
    ],
)
def test_times_as_people_type_them(text, meant):
    assert parse_when(text) == meant


@pytest.mark.parametrize("text", ["03/04/2026 14:00", "12.03", "03-04-26", "14", "25:00", "13 pm"])
def test_what_is_no_clear_time_is_refused(text):
    with pytest.raises(ValueError, match="year, month and day"):
        parse_when(text)


@given(st.times(), st.times(), st.integers(0, 3 * 86_400 - 1), st.integers(0, 86_399))
def test_a_daily_period_holds_just_those_times_of_day(since, until, second, offset):
    since, until = since.replace(microsecond=0), until.replace(microsecond=0)
    if since != until:
        began = datetime(2026, 1, 5, tzinfo=UTC) + timedelta(seconds=offset)
        clock = (began + timedelta(seconds=second)).time()
        inside = since <= clock < until if since < until else not until <= clock < since
        spans = Period(since, until).spans(began.isoformat(), 3 * 86_400)
        assert any(start <= second < end for start, end in spans) == inside


def test_a_time_beside_a_date_is_of_that_day_and_summer_time_is_followed():
    began = "2026-03-29T00:00:00.000+01:00"
    assert later(began, 7200) == "2026-03-29T03:00:00.000+02:00"
    assert later("2026-03-29T00:00:00-05:00", 7200) == "2026-03-29T02:00:00.000-05:00"
    assert Period(time(6), time(7)).spans(began, 86_400) == [(5 * 3600, 6 * 3600)]
    assert Period(datetime(2026, 3, 29, 23), time(1)).spans(began, 1e6) == [(79_200, 86_400)]
    assert Period(time(6), date(2026, 3, 30)).spans(began, 1e6) == [(29 * 3600, 47 * 3600)]
    with pytest.raises(vidwhen.VidwhenError, match="is not before"):
        Period(datetime(2026, 3, 2, 9), date(2026, 3, 1))


def test_find_and_search_tell_the_time_and_go_by_it(tmp_path, by_colour):
    tags = {"creation_time": "2026-03-01T22:59:00Z"}
    video = add_tracks(gate(tmp_path / "plain.mp4"), tmp_path / "gate.mp4", tags=tags)
    video.with_suffix(".srt").write_text("1\n00:00:20,000 --> 00:00:22,000\nred\n")
    with vidwhen.Library(tmp_path / "library") as library:
        library.index(video)

        def both(**period):
            found = vidwhen.find(video, "red", all=True, **period)
            assert library.search("red", all=True, **period).to_json() == found.to_json()
            ranked = [moment for moment in library.search("red", **period) if moment.found]
            assert sorted(ranked, key=lambda moment: moment.start) == found
            return clocks(found)

        assert both() == ["23:59:10", "23:59:20", "23:59:58", "00:00:20"]
        assert both(since="2026-03-02") == ["00:00:00", "00:00:20"]
        assert both(since="2026-03-01 23:59:30", until="0:00:10") == ["23:59:58"]
        assert both(since="0:00:10", until="23:59:15") == ["23:59:10", "00:00:20"]
        assert both(until=datetime(2026, 3, 2)) == ["23:59:10", "23:59:20", "23:59:58"]
        assert library.search("red", since="2026-03-02 00:01") == []
    with pytest.raises(vidwhen.VidwhenError, match="runs from 2026-03-01 23:59:00 to 2026-03-02"):
        vidwhen.find(video, "red", since="8:00", until="9:00")


def test_a_start_that_the_user_gives(tmp_path, by_colour, cli):
    def listed(*arguments):
        return [m["recorded_at"] for m in cli(*arguments, "--all", "--json").json["moments"]][:1]

    unknown, day_only = gate(tmp_path / "a.mp4", 20), gate(tmp_path / "gate-2026-03-01.mp4", 21)
    midnight = gate(tmp_path / "gate-20260301-000000.mp4", 22)
    cli("index", tmp_path)
    ten_past = ["2026-03-01T00:00:10.000+01:00"]
    for video, stated in ((unknown, [None]), (day_only, [None]), (midnight, ten_past)):
        assert listed("find", video, "red") == listed("search", "red", "--folder", video) == stated
    cli("find", unknown, "red", "--since", "8:00").assert_refused("--recorded-at")
    assert "were left out: 2 of them" in cli("search", "red", "--since", "8:00").err

    start = ("--recorded-at", "2026-03-01 00:00")
    for video in (unknown, day_only):
        assert listed("find", video, "red", *start) == ten_past
        cli("index", video, *start)
        assert listed("search", "red", "--folder", video) == ten_past
    cli("find", unknown, "red", "--recorded-at", "8:00").assert_refused("both a date and a time")
    cli("index", tmp_path, *start).assert_refused("Name one file")
