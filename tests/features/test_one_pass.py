"""A large new video is hashed and encoded in one reading."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import vidwhen
from tests.videos import RED, add_tracks, card, tone, write_cards, write_video
from vidwhen.encoders.load import load_encoder
from vidwhen.features import one_pass
from vidwhen.features.cache import FeatureCache
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import QUALITIES
from vidwhen.media import fingerprint, skim

pytestmark = pytest.mark.usefixtures("tiny")
COUNTS = Path("/proc/self/io")


def picture_at(time):
    return card((time // 9 * 97 % 255, time // 9 * 11, 90))


def encode(video):
    return encode_video(video, load_encoder(), QUALITIES["balanced"])


def assert_same(ours, theirs):
    assert ours.recording == theirs.recording
    for name in ("edges", "times", "vectors", "cuts"):
        assert np.array_equal(getattr(ours.features, name), getattr(theirs.features, name))


@pytest.fixture
def passes(monkeypatch):
    """Every video is worth one pass. These are the files that got one."""
    read_once, paths = one_pass.read_once, []

    def noted(path, *rest):
        paths.append(path)
        return read_once(path, *rest)

    monkeypatch.setattr(fingerprint, "_ALWAYS_READ_BYTES", 0)
    monkeypatch.setattr(one_pass, "_DENSE_BYTES_A_SECOND", 0)
    monkeypatch.setattr(one_pass, "read_once", noted)
    return paths


@pytest.mark.parametrize(
    ("name", "seconds", "heavy"),
    [("a.mp4", 130, True), ("a.mp4", 120, False), ("a.ts", 60.5, True), ("a.avi", 70, False)],
)
def test_it_gives_the_same_id_and_features_as_two_readings(
    tmp_path, home, passes, monkeypatch, name, seconds, heavy
):
    if heavy:
        monkeypatch.setattr(skim, "_HEAVY_PIXELS_A_SECOND", 0)
    video = write_video(tmp_path / name, seconds, picture_at, 2, options={"g": "4"})
    once = encode(video)
    assert once.recording.digest == hashlib.sha256(video.read_bytes()).hexdigest()
    assert len(list((home / "features/v1").iterdir())) == 1
    assert encode(shutil.copy(video, tmp_path / f"copy{name}")).frames_encoded == 0
    shutil.rmtree(home / "features")
    twice = encode(video)
    assert passes == [video] and once.frames_encoded == twice.frames_encoded > 0
    assert_same(once, twice)


@pytest.mark.parametrize("name", ["b.mov", "b.mkv"])
def test_it_finds_the_end_of_sound_that_outlasts_the_picture(tmp_path, home, passes, name):
    picture = write_video(tmp_path / "a.mp4", 3, picture_at, 2)
    once = encode(video := add_tracks(picture, tmp_path / name, tone(70, 1, 2)))
    shutil.rmtree(home / "features")
    assert passes == [video] and once.recording.info.duration == once.features.edges[-1] == 70
    assert_same(once, encode(video))


def test_an_interrupted_pass_does_only_the_rest(tmp_path, home, passes, monkeypatch):
    video = write_video(tmp_path / "a.mp4", 200, picture_at, 2, options={"g": "4"})
    write_chunk = FeatureCache.write_chunk

    def interrupted(self, number, chunk):
        if number >= 2:
            raise KeyboardInterrupt
        write_chunk(self, number, chunk)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(FeatureCache, "write_chunk", interrupted)
        encode(video)
    resumed = encode(video)
    assert resumed.recording.digest == hashlib.sha256(video.read_bytes()).hexdigest()
    shutil.rmtree(home / "features")
    whole = encode(video)
    assert_same(resumed, whole)
    assert resumed.frames_encoded == (whole.features.times >= 120).sum()


def test_a_file_that_grows_meanwhile_is_refused(tmp_path, passes, monkeypatch):
    video = write_video(tmp_path / "a.mkv", 5, picture_at, 2)
    follow = fingerprint.HashingFile.follow

    def grows(self):
        with video.open("ab") as file:
            file.write(b"more")
        follow(self)

    monkeypatch.setattr(fingerprint.HashingFile, "follow", grows)
    with pytest.raises(vidwhen.VidwhenError, match="changed while it was being read"):
        encode(video)


def share_read(warm, video):
    def bytes_read():
        return int(COUNTS.read_text().split()[1])

    encode(Path(warm))
    before = bytes_read()
    encode(Path(video))
    return (bytes_read() - before) / Path(video).stat().st_size


@pytest.mark.skipif(not COUNTS.exists(), reason="counts bytes in /proc")
@pytest.mark.parametrize("ending", [".mov", ".mkv"])
def test_little_more_than_the_file_is_read(tmp_path, ending):
    noise = np.random.default_rng(0).integers(256, size=(240, 320, 3), dtype=np.uint8)
    silent = write_video(
        tmp_path / "a.mov", 90, lambda _: noise, codec="mjpeg", options={"qmax": "2"}
    )
    video = add_tracks(silent, tmp_path / f"b{ending}", tone(90, 1, 2))
    # The count is the whole process's, so it needs one that no other test has used.
    code = "from tests.features.test_one_pass import *; print(share_read(*sys.argv[1:]))"
    command = [sys.executable, "-c", code, write_cards(tmp_path / "warm.mp4", 1, []), video]
    share = float(subprocess.check_output(command, cwd=Path(__file__).parents[2]))
    assert 1 <= share < 1.2


def test_a_library_encodes_copies_once_and_keeps_nothing_in_the_cache(tmp_path, home):
    def large(time):
        return card(RED if time >= 4 else (0, 0, 0), (320, 240))

    (folder := tmp_path / "card").mkdir()
    video = write_video(folder / "a.avi", 8, large, codec="rawvideo")
    shutil.copy(video, folder / "b.avi")
    with vidwhen.Library(tmp_path / "library") as library:
        report = library.index(folder)
        assert (report["indexed"], report["unchanged"], report["frames_encoded"]) == (1, 1, 2)
        assert not list(home.rglob("0*.npz"))
        assert library.search("red")[0].id == hashlib.sha256(video.read_bytes()).hexdigest()
        shutil.rmtree(home / "hashes")
        os.utime(shutil.copy(video, folder / "c.avi"), (0, 0))
        assert library.index(folder)["frames_encoded"] == 0
