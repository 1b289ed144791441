"""A match is the same match however it is asked for, and whatever else the library holds."""

import zlib

import numpy as np
import pytest

import vidwhen
from tests.videos import BLUE, GREY, RED, card, write_cards, write_frames
from vidwhen.core.boxes import Box
from vidwhen.core.video import Recording, VideoFeatures, VideoInfo
from vidwhen.localize.base import ScoredSpan
from vidwhen.search import pipeline
from vidwhen.search.hit import Hit
from vidwhen.search.plan import Models, QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.video import VideoFootage


class Fickle:
    """Sees each event's ends and score a little differently in each window."""

    def __init__(self, events):
        self.events = events

    def prepare(self, video):
        first, last = video.edges[[0, -1]].tolist()
        random, spans = np.random.default_rng(zlib.crc32(video.edges.tobytes())), []
        for start, end in self.events:
            start, end = max(start + random.uniform(0, 2), first), min(end, last)
            if start < end:
                spans.append(ScoredSpan(start, end, random.uniform(0.2, 1)))
        spans.sort(key=lambda span: -span.score)
        return lambda sentence, top: spans[:top] or [ScoredSpan(first, last, 0)]


class Indexed(VideoFootage):
    """Is ranked as a library is: in rounds, by an index that knows nothing."""

    def likeliest(self, query_vector):
        (recording,) = self.recordings()
        minutes = np.random.default_rng(0).permutation(int(recording.info.duration // 60))
        return (Hit(recording, 60 * minute, 60 * minute + 60, 0) for minute in minutes)


def footage_of(seconds, kind=VideoFootage, cues=()):
    edges = np.arange(0, seconds + 1, 10.0)
    features = VideoFeatures(edges, edges[:-1], np.ones((len(edges) - 1, 1), "f4"), edges[1:] * 0)
    info = VideoInfo(seconds, 64, 48, 1, "h264", False, False, 0, None)
    return kind(Recording("", "a", False, info), features, cues)


def ask(footage, localizer, top=1000, **options):
    plan = QueryPlan(Query("a car", **options), Models(localizer))
    return pipeline.answer(footage, plan, slice(0, top))


def matches(answer):
    return sorted((m.start, m.end, m.score) for m in answer if m.found)


@pytest.mark.parametrize("seed", range(8))
def test_a_ranking_holds_the_matches_of_the_listing_and_they_never_overlap(seed):
    ends = np.cumsum(np.random.default_rng(seed).choice([3, 9, 40, 250], 80))
    localizer = Fickle(ends[ends < 3600][: (ends < 3600).sum() // 2 * 2].reshape(-1, 2).tolist())
    listed = matches(ask(footage_of(3600), localizer, all=True))
    assert len(listed) > 5 and (np.diff(np.ravel([m[:2] for m in listed])) >= 0).all()
    for kind in (VideoFootage, Indexed):
        assert matches(ask(footage_of(3600, kind), localizer)) == listed
    assert ask(footage_of(3600), localizer, 3) == ask(footage_of(3600), localizer)[:3]


class Fixed:
    def __init__(self, *spans):
        self.prepare = lambda video: lambda sentence, top: list(spans[:top])


def test_two_things_that_pass_together_are_two_matches_with_their_boxes():
    boxes = [Box(0, 0, 0.5, 0.5), Box(0.5, 0.5, 1, 1)]
    localizer = Fixed(*(ScoredSpan(2, 6, 0.9, box=box, track=n) for n, box in enumerate(boxes)))
    answer = ask(footage_of(60), localizer, all=True)
    assert [moment.box for moment in answer] == boxes
    assert (answer.matches, answer.total_seconds) == (2, 4)


def test_what_is_both_seen_and_said_counts_once():
    cues = [vidwhen.Cue(3, 5, "A car!"), vidwhen.Cue(30, 32, "A car!")]
    localizer = Fixed(ScoredSpan(2, 6, 0.99), ScoredSpan(40, 50, 0.6))
    answer = ask(footage_of(60, cues=cues), localizer, all=True)
    assert [(m.start, m.quote) for m in answer] == [(3, "A car!"), (30, "A car!"), (40, None)]
    assert answer[0].score == 0.99 > answer[1].score


def test_other_footage_moves_no_match_and_a_visit_across_files_counts_once(tmp_path, by_colour):
    (hall := tmp_path / "hall").mkdir()
    events = {0: [(2, 4, RED), (8, 12, RED)], 12: [(0, 12, RED)], 24: [(0, 3, RED), (6, 9, BLUE)]}
    for second, cards in events.items():
        write_cards(hall / f"2026-03-01_10-00-{second:02}.mp4", 12, cards, rate=1)
    with vidwhen.Library(tmp_path / "library") as library:
        library.index(hall)
        listed = library.search("red", all=True)
        assert [moment.continues for moment in listed] == [False, False, True, True]
        assert (listed.matches, listed.total_seconds, listed.near_misses) == (2, 21, 1)
        library.index(
            write_frames(tmp_path / "b.mkv", [(0, card(GREY)), (2700, card(GREY))], rate=1)
        )
        assert library.search("red", all=True).to_json() == listed.to_json()
        ranked = library.search("red", 10)
    assert ranked.matches == 2 and matches(ranked) == matches(listed)
