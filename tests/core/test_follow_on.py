import random
from datetime import datetime, timedelta

import pytest

from vidwhen.core.follow_on import timelines
from vidwhen.core.start import Start
from vidwhen.core.video import Recording, VideoInfo


def file(pattern, second, duration=10, width=640):
    began = datetime(2026, 3, 1, 11, 59, 40) + timedelta(seconds=second)
    path, info = began.strftime(pattern), VideoInfo(duration, width, 360, 25, "", 0, 0, 0, None)
    return Recording(path, path, False, info, Start.of(began, "name"))


@pytest.mark.parametrize(
    "patterns",
    [
        ("/a/hall_%F_%H-%M-%S.mp4", "/a/yard_%F_%H-%M-%S.mp4"),
        ("/a/cam1-%Y%m%dT%H%M%S.mp4", "/a/cam2-%Y%m%dT%H%M%S.mp4"),
        ("/%F/%H/door/%M.%S.mp4", "/%F/%H/gate/%M.%S.mp4"),
        ("/events/1/%F %I.%M.%S %p.mp4", "/events/2/%F %I.%M.%S %p.mp4"),
    ],
)
def test_cameras_that_record_together_are_kept_apart_and_a_gap_ends_a_timeline(patterns):
    expected = [
        [file(pattern, second) for second in seconds]
        for pattern in patterns
        for seconds in ((0, 10, 21, 30), (50, 60))
    ]
    files = [each for line in expected for each in line]
    random.Random(0).shuffle(files)
    found = timelines(files)
    assert len(found) == 4 and all(line in found for line in expected)


def test_what_only_comes_next_in_time_does_not_follow_on():
    first = file("/a/ch01_%H%M%S.mp4", 0)
    undated = Recording("", "/a/ch01_2.mp4", False, first.info)
    for other in (
        file("/a/ch02_%H%M%S.mp4", 10),
        file("/a/ch01_%H%M%S.mp4", 10, width=320),
        undated,
    ):
        assert len(timelines([first, other])) == 2
