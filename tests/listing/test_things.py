"""Tracks as evidence, with made tracks and a scorer that goes by their names."""

from contextlib import closing

import numpy as np
import pytest

import vidwhen
from tests.videos import GREY, card, write_frames
from vidwhen.core.track import Track
from vidwhen.encoders.load import load_encoder
from vidwhen.library.db.store import Store
from vidwhen.library.db.tracks import TrackStore
from vidwhen.localize.base import ScoredSpan
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer
from vidwhen.things.localizer import ThingLocalizer
from vidwhen.tracking.chunk import TrackedChunk

# Two pass together, and two stay across the seam at 180 s and past a window's context.
STAYS = [
    ("car", 0.1, 20, 26),
    ("truck", 0.6, 20, 26),
    ("car", 0.1, 170, 260),
    ("car", 0.6, 100, 190),
]


def look(name):
    return np.eye(load_encoder().info.width, dtype=np.float32)[["car", "truck"].index(name)]


class ByName:
    def request(self, sentence):
        return None

    def wants(self, sentence, features):
        return True

    def locate(self, sentence, top, features, tracks, by_frames):
        return [
            ScoredSpan(track.start, track.end, 0.9, box=track.box_at(track.start), track=track.id)
            for track in tracks.tracks
            if sentence in (track.name, "vehicle")
        ][:top]

    def shows(self, sentence, track):
        return 1 if sentence == track.name else -1

    def query_vector(self, sentence):
        return look("truck" if sentence == "truck" else "car")


def chunk_of(number, stays):
    tracks = []
    for name, left, start, end in stays:
        if (times := np.clip([start, end], 60.0 * number, 60.0 * number + 60)).std():
            boxes, crops = np.float32([[left, 0.2, left + 0.2, 0.4]] * 2), np.float16([look(name)])
            seen = times[:1], boxes[:1], crops, crops[:0]
            tracks.append(Track(1, 1, times, boxes, name, 0.9, True, *seen))
    return TrackedChunk(number, 60.0 * number, 60.0 * number + 60, tuple(tracks))


@pytest.fixture
def library(tmp_path, tiny, monkeypatch):
    """The files are away, so every answer comes from what is stored."""
    videos = {
        write_frames(
            tmp_path / f"{minutes}.mkv", [(0, card(GREY)), (60 * minutes - 1, card(GREY))], rate=1
        ): stays
        for minutes, stays in ((7, STAYS), (45, ()))
    }
    with vidwhen.Library(tmp_path / "library") as library:
        library.index(videos)
        with closing(Store(library.folder)) as store:
            for video, stays in videos.items():
                digest, tracks = library.recording_at(video).digest, TrackStore(store)
                encoding, _ = tracks.begin(digest, "made")
                for number in range(int(video.stem)):
                    tracks.add(encoding, chunk_of(number, stays))
                tracks.finish(digest, encoding)
                video.unlink()
        monkeypatch.setattr(ThingLocalizer, "of", lambda scorer: ByName())
        monkeypatch.setattr(ZeroShotLocalizer, "takes", lambda self, video: [video.edges[[0, -1]]])
        yield library


def test_each_thing_is_one_match_and_is_found_by_its_crops(library):
    listed = library.search("vehicle", all=True)
    found = sorted((round(m.box.left, 1), m.start, m.end) for m in listed)
    assert found == sorted(stay[1:] for stay in STAYS)
    assert listed.matches == len({moment.track for moment in listed}) == 4
    assert sorted(library.search("vehicle"), key=repr) == sorted(listed, key=repr)
    (truck,) = library.search("truck", 1)
    assert (truck.start, truck.box.left) == pytest.approx((20, 0.6))
    assert set(listed) - set(library.search("vehicle", all=True, without="truck")) == {truck}
    library.check()
