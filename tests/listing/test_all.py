"""--all and --min-score, and the count."""

import numpy as np
import pytest

import vidwhen
from tests.videos import BLUE, GREY, RED, card, write_cards, write_frames
from vidwhen.core.video import Recording, VideoFeatures, VideoInfo
from vidwhen.localize.base import ScoredSpan
from vidwhen.search import pipeline
from vidwhen.search.plan import Models, QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.video import VideoFootage

REDS = [(start, start + 4) for start in range(4, 100, 8)]  # more than a library once took

pytestmark = pytest.mark.usefixtures("by_colour")


@pytest.fixture
def video(tmp_path):
    events = [*((*span, RED) for span in REDS), (104, 110, BLUE)]
    return write_cards(tmp_path / "a.mp4", 116, events, rate=1)


def spans(answer):
    return [(moment["start"], moment["end"]) for moment in answer["moments"]]


@pytest.mark.parametrize("command", ["find", "search"])
def test_every_match_is_listed_or_said_to_be_left_off(video, cli, command):
    if command == "search":
        cli("index", video)

    def ask(*flags):
        return cli(command, *[video] * (command == "find"), "red", *flags)

    every = ask("--all", "--json").json
    assert spans(every) == REDS and all(moment["found"] for moment in every["moments"])
    assert (every["matches"], every["total_seconds"], every["more"]) == (12, 48, False)
    assert every["near_misses"] == 1
    for top, more in ((5, True), (11, True), (12, False), (13, False)):
        answer = ask("--top", top, "--json").json
        assert (answer["matches"], answer["more"]) == (min(top, 12), more)
    assert "5 matches, 20.0 s in all. There are more: add --all" in ask().out
    assert ask("--all", "--top", 2).out.endswith("48.0 s in all. 1 more fell just short.\n")

    assert spans(ask("--all", "--min-score", "0,3", "--json").json) == [*REDS, (104, 110)]
    none = ask("--all", "--min-score", 0.95, "--json")
    assert (none.status, none.json["found"], none.json["moments"]) == (1, False, [])
    strict = ask("--min-score", 0.95)
    assert strict.status == 1 and "Possibly" in strict.out and "0.90  guess" in strict.out
    ask("--min-score", 50).assert_refused("between 0 and 1")


def test_a_library_lists_what_find_lists_across_windows(tmp_path):
    reds = [(100, 110), (1195, 1205), (1500, 1510), (2000, 2900)]
    changes = [(0, GREY), *((t, c) for a, b in reds for t, c in ((a, RED), (b, GREY)))]
    frames = [(time, card(colour)) for time, colour in [*changes, (2999, GREY)]]
    video = write_frames(tmp_path / "long.mkv", frames, rate=1)
    with vidwhen.Library(tmp_path / "library") as library:
        library.index(video)
        for answer in (library.search("red", all=True), vidwhen.find(video, "red", all=True)):
            assert [(moment.start, moment.end) for moment in answer] == reds


def test_every_spoken_match_in_a_library_is_listed(tmp_path):
    video = write_frames(tmp_path / "a.mkv", [(0, card(GREY)), (1400, card(GREY))], rate=1)
    lines = (f"{n // 15}:{4 * (n % 15):02}" for n in range(330))
    cues = "".join(f"00:{t:0>5}.000 --> 00:{t:0>5}.900\nLunch is ready.\n\n" for t in lines)
    video.with_suffix(".vtt").write_text(f"WEBVTT\n\n{cues}")
    with vidwhen.Library(tmp_path / "library") as library:
        library.index(video)
        said = library.search("lunch is ready", all=True)
    assert [moment.start for moment in said] == list(range(0, 1320, 4))


class Marked:
    """Finds each segment whose vector is 1, and counts its work."""

    work = 0

    def prepare(self, video):
        marked = np.flatnonzero(video.vectors[:, 0])
        found = [ScoredSpan(*video.edges[n : n + 2].tolist(), 0.9) for n in marked]

        def locate(sentence, top):
            self.work += len(video.times) * min(top, len(found))  # as greedy suppression costs
            return found[:top]

        return locate


def test_the_work_grows_in_line_with_the_footage():
    def work(hours):
        edges = np.arange(0, 3600 * hours + 1, 10.0)
        marks = np.float32(np.arange(len(edges) - 1) % 3 == 1)
        features = VideoFeatures(edges, edges[:-1], marks[:, None], marks)
        info = VideoInfo(edges[-1], 64, 48, 1, "h264", False, False, 0, None)
        footage, localizer = VideoFootage(Recording("", "a", False, info), features), Marked()
        plan = QueryPlan(Query("a car", all=True), Models(localizer))
        answer = pipeline.answer(footage, plan, slice(0, 5))
        assert [moment.start for moment in answer] == list(range(10, 3600 * hours, 30))
        return localizer.work

    assert work(24) < 6.5 * work(4)


def test_time_that_matches_share_counts_once():
    moments = [("a", 0, 10, 0.9), ("a", 2, 4, 0.9), ("a", 8, 12, 0.9), ("b", 0, 1, 0.9)]
    answer = vidwhen.Answer(vidwhen.Moment(*own) for own in [*moments, ("a", 20, 30, 0.2)])
    assert (answer.matches, answer.total_seconds) == (4, 13)
