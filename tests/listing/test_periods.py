"""Random periods in random zones. A moment is in a period if the time that it shows is."""

import random
import time as system
from datetime import UTC, date, datetime, time, timedelta, timezone

import pytest
from starlette.testclient import TestClient

from tests.videos import RED, add_tracks, write_cards
from vidwhen.core.errors import collecting_warnings
from vidwhen.core.period import Period
from vidwhen.core.start import Start, later
from vidwhen.web.app import make_app
from vidwhen.web.workspace import Workspace

pytestmark = pytest.mark.skipif(not hasattr(system, "tzset"), reason="needs a choice of time zone")

ZONES = (
    "CET-1CEST,M3.5.0,M10.5.0/3",
    "EST5EDT,M3.2.0,M11.1.0",
    "IST-5:30",
    "LHST-10:30LHDT-11,M10.1.0,M4.1.0",
)
CHANGES = [  # when one or another of those puts its clocks forward or back
    datetime(2026, *when, tzinfo=UTC)
    for when in ((3, 29, 1), (10, 25, 1), (3, 8, 7), (11, 1, 6), (4, 4, 15), (10, 3, 15, 30))
]


@pytest.fixture
def move_to():
    with pytest.MonkeyPatch.context() as patch:
        yield lambda zone: (patch.setenv("TZ", zone), system.tzset())
    system.tzset()


def random_ends(chance, shown, step):
    """Of every kind, near one of the times that are `shown`."""
    near = datetime.fromisoformat(chance.choice(shown)).replace(second=0, microsecond=0)
    first = near - step * chance.randrange(3)
    last = near + step * chance.randrange(1, 4)
    zone = timezone(timedelta(hours=chance.randrange(-11, 12)))
    plain = [when.replace(tzinfo=None) for when in (first, last)]
    return chance.choice(
        [
            plain,
            [plain[0], None],
            [None, plain[1]],
            [None, datetime.combine(near.date(), time())],
            [when.time() for when in plain],
            [when.time() for when in reversed(plain)],
            [near.date(), near.date()],
            [first.astimezone(zone), last.astimezone(UTC)],
        ]
    )


def lies_between(shown, since, until):
    instant = datetime.fromisoformat(shown)

    def reached(end):
        if isinstance(end, time):
            return instant.time() >= end
        if isinstance(end, datetime):
            return (instant if end.tzinfo else instant.replace(tzinfo=None)) >= end
        return instant.date() >= end

    if type(until) is date:
        until += timedelta(days=1)
    after, before = since is None or reached(since), until is None or not reached(until)
    return after or before if isinstance(since, time) and until < since else after and before


@pytest.mark.parametrize("zone", ZONES)
def test_a_period_holds_the_seconds_that_show_its_times(move_to, zone):
    move_to(zone)
    chance, seconds = random.Random(zone), range(30, 6 * 3600, 300)
    for _ in range(150):
        began = chance.choice(CHANGES) - timedelta(minutes=chance.randrange(300))
        start = chance.choice(
            [
                Start.of_instant(began, "metadata"),
                Start.of(began.astimezone().replace(tzinfo=None), "name"),
                Start.of(began.astimezone(timezone(timedelta(hours=9))), "given"),
            ]
        )
        shown = [later(start.recorded_at, second) for second in seconds]
        ends = random_ends(chance, shown, timedelta(minutes=20))
        spans = Period(*ends).spans(start.recorded_at, 6 * 3600)
        held = [any(a <= second < b for a, b in spans) for second in seconds]
        assert held == [lies_between(text, *ends) for text in shown], (start, ends)


@pytest.mark.parametrize("zone", ZONES)
def test_a_day_and_a_cameras_clock_are_the_same_in_every_zone(move_to, zone):
    move_to(zone)
    for clock in ("2026-03-29T02:30:00", "2026-10-25T02:30:00", "2026-03-01T00:00:00"):
        assert Start(clock, "name").recorded_at.startswith(clock)
    day, first = Start("2026-03-29", "name"), date(2026, 3, 29)
    assert day.recorded_at is None and Period(first, first).holds(day, 60)
    assert Period(until=datetime(2026, 3, 29)).holds(day, 60) is False
    assert Period(datetime(2026, 3, 29, 12)).holds(day, 60) is None


def test_every_interface_gives_the_same_moments(tmp_path, by_colour, cli, move_to):
    tools = pytest.importorskip("vidwhen.mcp.tools", reason="needs the mcp extra")
    from vidwhen.mcp.access import Access

    def gate(name, seconds):
        return write_cards(tmp_path / name, seconds, [(s, s + 4, RED) for s in (10, 70)], rate=1)

    stamp = {"creation_time": "2026-10-25T00:59:00Z"}
    videos = {
        add_tracks(gate("plain.mp4", 80), tmp_path / "stamped.mp4", tags=stamp): None,
        gate("2026-03-29 at 1.59.00 AM.mp4", 81): None,
        gate("given.mp4", 82): "2026-03-01T23:59-05:00",
    }
    move_to(ZONES[0])
    chance, work = random.Random(0), Workspace(tmp_path / "library")
    library, flags = work.library, ("red", "--all", "--json")
    for video, given in videos.items():
        library.index(video, recorded_at=given)
    agent = tools.Tools(Access(library, [], tmp_path / "out"), None, None, work.progress)
    page = TestClient(
        make_app(work, "t"), "http://127.0.0.1", headers={"Authorization": "Bearer t"}
    )

    def times(reply):
        return sorted(moment["recorded_at"] for moment in reply["moments"])

    def printed(*command):
        outcome = cli(*command)
        return [] if "outside the times asked for" in outcome.err else times(outcome.json)

    for zone in ZONES * 4:
        move_to(zone)
        shown = times(library.search("red", all=True).to_json())
        ends = random_ends(chance, shown, chance.choice([1, 45]) * timedelta(minutes=1))
        wanted = [text for text in shown if lies_between(text, *ends)]
        objects = {name: end for name, end in zip(("since", "until"), ends, strict=True) if end}
        texts = {name: end.isoformat() for name, end in objects.items()}
        period = [f"--{name}={text}" for name, text in texts.items()]
        found = []
        for video, given in videos.items():
            found += printed(
                "find", video, *flags, *period, *[f"--recorded-at={given}"] * bool(given)
            )
        with collecting_warnings():
            answers = {
                "find": sorted(found),
                "search": printed("search", *flags, *period, "--library", library.folder),
                "Python": times(library.search("red", all=True, **objects).to_json()),
                "HTTP": times(
                    page.get("/api/search", params={"text": "red", "all": 1, **texts}).json()
                ),
                "MCP": times(agent.search("red", all=True, **texts)),
            }
        assert len(shown) == 6 and answers == dict.fromkeys(answers, wanted), (zone, texts)
    work.close()
