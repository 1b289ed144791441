"""Seams, the cache, and the stored form."""

from contextlib import contextmanager
from dataclasses import fields, replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tracking.scenes import BLUE, RED, YELLOW, PaintEncoder, across, draw, ground
from vidwhen.core.boxes import as_boxes, box_iou, share_inside
from vidwhen.core.errors import VidwhenError
from vidwhen.core.track import Track
from vidwhen.features.cache import still_chunks
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import QUALITIES
from vidwhen.tracking.chunk import TrackedChunk
from vidwhen.tracking.frames import Shrinker
from vidwhen.tracking.join import join_chunks
from vidwhen.tracking.tracked import track_video, untracked_seconds

YARD = draw(ground(), RED, 0.8, 0.15)
ENCODER = PaintEncoder()


def piece(times, lefts, name="car"):
    boxes = as_boxes([(left, 0.4, left + 0.1, 0.6) for left in lefts])
    times, crops = np.array(times, float), np.float16([[0.6, 0.8]])
    return Track(1, 1, times, boxes, name, 0.9, True, times[:1], boxes[:1], crops, crops[:0])


def test_things_survive_a_seam_and_stopped_work_resumes(film, detector, home):
    path = film(66, lambda t: draw(YARD, BLUE, across(t, 56, 64)), rate=4)

    @contextmanager
    def stopping(label, total):
        def advance(seconds):
            if any(home.rglob("tracks-*/000000.npz")):
                raise KeyboardInterrupt

        yield advance

    with pytest.raises(KeyboardInterrupt):
        track_video(path, ENCODER, progress=stopping)
    assert untracked_seconds(path, ENCODER) == 6
    car, walker = track_video(path, ENCODER).tracks
    assert (car.start, car.end, car.moves) == (0, 66, False)
    assert (walker.start, walker.end) == pytest.approx((56.5, 63.5), abs=0.4)

    looks = detector.looks
    assert [(t.start, t.end) for t in track_video(path, ENCODER, 58, 61).tracks] == [(58, 61)] * 2
    assert detector.looks == looks
    next(home.rglob("tracks-*/000001.npz")).write_bytes(b"PK\3\4 damaged")
    assert np.array_equal(track_video(path, ENCODER).tracks[1].boxes, walker.boxes)
    with pytest.raises(VidwhenError, match="ends at 1:06"):
        track_video(path, ENCODER, start=70)


@pytest.mark.parametrize("heavy", [False, True])
def test_a_minute_that_the_index_found_still_is_hardly_decoded_again(film, monkeypatch, heavy):
    def scene(time):
        dark = 0.2 * draw(YARD, (50, 50, 50), across(time, 63, 75), size=(7, 16))
        dark += np.random.default_rng(round(4 * time)).normal(0, 2, (*YARD.shape[:2], 1))
        return cv2.putText(
            np.uint8(dark.clip(0, 255)), f"{time:02.0f}", (4, 12), 0, 0.4, (255,) * 3
        )

    path, shrunk, small = film(76, scene, rate=4, options={"g": "8"}), [], Shrinker.small
    digest = encode_video(path, ENCODER, QUALITIES["balanced"]).recording.digest
    assert still_chunks(digest, [0, 1]) == {0}
    monkeypatch.setattr("vidwhen.tracking.reading.is_heavy", lambda info: heavy)
    monkeypatch.setattr(Shrinker, "small", lambda *given: shrunk.append(given[2]) or small(*given))
    (figure,) = (track for track in track_video(path, ENCODER).tracks if track.moves)
    assert (figure.start, figure.end) == pytest.approx((64, 74), abs=0.6)
    assert sum(time < 50 for time in shrunk) <= 2


def test_an_unnamed_thing_that_sleeps_through_a_chunk_is_one_track(follow, tmp_path):
    def scene(time):
        return draw(YARD, YELLOW, np.interp(time, [40, 46, 135, 141], [-0.1, 0.5, 0.5, 1.1]))

    car, sleeper = follow(150, scene, rate=3).tracks
    assert (car.start, car.end, car.moves) == (0, 150, False)
    assert len(track_video(tmp_path / "scene.mp4", ENCODER, 70, 80).tracks) == 1
    assert (sleeper.start, sleeper.end) == pytest.approx((41, 140), abs=1)


@pytest.mark.parametrize(
    ("second", "tracks"), [({}, 1), ({"cuts": (60,)}, 2), ({"start": 60.5}, 2)]
)
def test_pieces_are_joined_except_across_a_cut_or_a_gap(second, tracks):
    before = TrackedChunk(0, 0, 60, (piece([58, 60], [0, 0.5]),))
    after = replace(TrackedChunk(1, 60, 120, (piece([60.5, 62], [0.6, 0.9]),)), **second)
    assert len(join_chunks([before, after]).tracks) == tracks


@pytest.mark.parametrize("count", [0, 2])
def test_a_chunk_comes_back_whole_from_its_bytes(count):
    pieces = (
        piece([61, 62], [0, 0.5]),
        replace(piece([63, 64, 65], [0, 0.2, 0.1], ""), moves=False),
    )
    chunk = TrackedChunk(1, 60, 70, pieces[:count], (66,), ((67, 68),), ((61, 63),), ((69, 70),))
    back = TrackedChunk.from_bytes(stored := chunk.to_bytes())
    assert vars(back) | {"tracks": len(back.tracks)} == vars(chunk) | {"tracks": count}
    for one, other in zip(chunk.tracks, back.tracks, strict=True):
        for field in fields(Track)[2:]:
            assert np.array_equal(getattr(one, field.name), getattr(other, field.name))
    for damaged in (b"", stored[:-9], stored[:70] + bytes(20) + stored[90:]):
        with pytest.raises(ValueError):
            TrackedChunk.from_bytes(damaged)


@given(st.lists(st.sampled_from([0, 0.25, 0.5]), min_size=2, max_size=9), st.floats(0, 0.9))
def test_trimming_a_track_moves_none_of_its_boxes(lefts, share):
    whole = piece(range(len(lefts)), lefts)
    start, end = share * whole.end, whole.end - 0.05
    part, times = whole.between(start, end), np.linspace(start, end, 30)
    assert (part.start, part.end) == (start, end) and (np.diff(part.times) > 0).all()
    assert np.allclose(part.boxes_at(times), whole.boxes_at(times), atol=1e-6)


@given(st.lists(st.integers(0, 8), min_size=8, max_size=8))
def test_overlaps_agree_with_counting_pixels(sides):
    boxes = np.sort(np.reshape(sides, (2, 2, 2)), axis=1).reshape(2, 4)
    one, other = ({(x, y) for x in range(a, c) for y in range(b, d)} for a, b, c, d in boxes)
    pair = as_boxes(boxes[0] / 8), as_boxes(boxes[1] / 8)
    assert box_iou(*pair)[0, 0] == pytest.approx(len(one & other) / max(len(one | other), 1))
    assert share_inside(*pair)[0, 0] == pytest.approx(len(one & other) / max(len(one), 1))
