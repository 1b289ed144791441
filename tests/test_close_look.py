"""Continuous footage, with the real encoder."""

import shutil
import sys

import av
import numpy as np
import pytest

import vidwhen
from scripts import samples
from tests.videos import write_video
from vidwhen.core.blocks import block_numbers
from vidwhen.core.spans import iou
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.load import load_encoder
from vidwhen.features.close_look import CloseLook
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import QUALITIES
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer

VISITS = [(31, 35), (74, 78)]


def span(moment):
    return moment.start, moment.end


def picture_of(name, seconds, size, box=None):
    with av.open(str(samples.fetch(name, sys.executable))) as file:
        frame = next(frame for frame in file.decode(video=0) if frame.time >= seconds)
        return np.asarray(frame.to_image().crop(box).resize(size))


def write_wide_shot(path, side):
    """A face of that many pixels crosses a still landscape twice."""
    scene = picture_of("bigbuckbunny.mp4", 0, (640, 360), (700, 0, 1280, 330))
    face = picture_of("carphone_pristine.mp4", 0, (side, side), (45, 15, 135, 105))

    def picture_at(time):
        picture = scene.copy()
        for start, end in VISITS:
            if start <= time < end:
                left = round(200 + 12 * (time - start))
                picture[250 : 250 + side, left : left + side] = face
        return picture

    return write_video(path, 100, picture_at, rate=4)


@pytest.fixture(scope="module")
def wide_shot(tmp_path_factory):
    return write_wide_shot(tmp_path_factory.mktemp("wide") / "a.mp4", 36)


def test_something_small_in_a_wide_shot_is_found_and_listed(wide_shot):
    video = vidwhen.Video(wide_shot)
    rough = video.find("a man's face", quick=True)[0]
    best = video.find("a man's face")[0]
    assert rough.rough and not best.rough
    assert best.found
    assert iou(span(best), VISITS).max() > 0.7
    listed = video.find("a man's face", all=True)
    assert iou(np.array(list(map(span, listed))), np.array(VISITS)).min() > 0.7
    assert not video.find("a fire engine", all=True)
    assert video.find("a man's face")[0] == best  # whatever has been cached since


@pytest.mark.xfail(strict=True, reason="at 26 pixels the index misses a face, and so does the look")
def test_something_smaller_is_found_only_by_a_close_look(tmp_path):
    video = vidwhen.Video(write_wide_shot(tmp_path / "a.mp4", 26))
    assert not video.find("a man's face", quick=True)[0].found
    best = video.find("a man's face")[0]
    assert best.found
    assert iou(span(best), VISITS).max() > 0.7


def test_a_library_looks_closely_while_it_has_the_file(wide_shot, tmp_path):
    copy = shutil.copy(wide_shot, tmp_path / "a.mp4")
    with vidwhen.Library(tmp_path / "library") as library:
        library.index(copy)
        assert iou(span(library.search("a man's face")[0]), VISITS).max() > 0.7
        copy.unlink()
        away = library.search("the face of a man")[0]
    assert away.missing and away.rough


def test_takes_that_are_kept_across_a_close_look_answer_as_new_ones(wide_shot):
    encoder = load_encoder()
    video = encode_video(wide_shot, encoder, QUALITIES["balanced"])
    halves = [video.features.between(*part) for part in ((0, 50), (50, 100))]
    features = VideoFeatures.join(halves)
    features.cuts[len(halves[0].times)] = 1
    blocks = CloseLook(encoder, "balanced").blocks(video.recording, [3])
    kept = ZeroShotLocalizer(encoder)
    assert kept.takes(features) == [(0, 50), (50, 100)]
    for sentence in ("a man's face", "a man appears, then leaves", "a man's face"):
        rough = kept.prepare(features)(sentence, 12)
        close = kept.prepare(features, blocks)(sentence, 12)
        assert close == ZeroShotLocalizer(encoder).prepare(features, blocks)(sentence, 12) != rough


def test_a_block_is_the_same_alone_among_others_and_from_the_cache(wide_shot, tiny, home):
    recording, look = vidwhen.Video(wide_shot).recording, CloseLook(load_encoder(), "balanced")
    (alone,) = look.blocks(recording, [3])
    (cached,) = look.blocks(recording, [3])
    (stored,) = home.glob("**/close-*/*.npz")
    stored.write_bytes(b"damaged")
    among = look.blocks(recording, block_numbers(15, 50))[2]
    assert alone.signals.movement[4:20].mean() > 0 == alone.signals.movement[24:].max()
    for other in (cached, among):
        for name in ("signals", "times", "wide", "detail"):
            assert np.array_equal(getattr(alone, name), getattr(other, name))


@pytest.mark.xfail(
    strict=True, reason="3 pixels a tick is at times too little to count as movement"
)
def test_movement_is_seen_in_every_tick_of_a_visit(wide_shot):
    recording, look = vidwhen.Video(wide_shot).recording, CloseLook(load_encoder(), "balanced")
    (block,) = look.blocks(recording, [3])
    assert block.signals.movement[4:20].min() > 0


def test_visits_to_a_real_camera_are_listed_with_their_direction(data):
    video = vidwhen.Video(data / "cameras/one-by-one-person-detection.mp4", end=47)
    entries, exits = video.find_each(["a person enters", "a person leaves"], all=True)
    assert len(entries) == len(exits) == 2
    times = [moment for pair in zip(entries, exits, strict=True) for moment in pair]
    assert times == sorted(times, key=span)
    assert max(moment.end - moment.start for moment in times) < 4
