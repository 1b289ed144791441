import os
import shutil
import threading
import time

import numpy as np
import pytest

import vidwhen
from tests.videos import BLACK, BLUE, RED, card, repeat, write_cards, write_video
from vidwhen.encoders.siglip.encoder import SiglipEncoder
from vidwhen.features import extract
from vidwhen.features.cache import FeatureCache
from vidwhen.media import fingerprint

pytestmark = pytest.mark.usefixtures("tiny")


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("videos") / "a.mp4"
    return write_video(path, 200, lambda t: card((t // 9 * 97 % 255, t // 9 * 11, 90)), 2)


def ask(cli, video, *flags):
    document = cli("find", video, "a red card", "--json", *flags).json
    return [(m["start"], m["end"], m["score"]) for m in document["moments"]], document[
        "frames_encoded"
    ]


def test_a_copy_under_another_name_costs_nothing_and_answers_alike(cli, video, tmp_path):
    cold, encoded = ask(cli, video)
    assert encoded > 0
    assert ask(cli, shutil.copy(video, tmp_path / "素材 é.MP4")) == (cold, 0)
    assert ask(cli, video, "--quality", "best")[1] > 0


def test_an_interrupted_run_does_only_the_rest(cli, video, home, monkeypatch):
    whole, everything = ask(cli, video)
    shutil.rmtree(home / "features")
    write_chunk = FeatureCache.write_chunk

    def interrupted(self, number, part):
        if number >= 2:
            raise KeyboardInterrupt
        write_chunk(self, number, part)

    with monkeypatch.context() as patch:
        patch.setattr(FeatureCache, "write_chunk", interrupted)
        assert cli("find", video, "a red card").status == 130
    resumed, rest = ask(cli, video)
    assert resumed == whole
    assert 0 < rest < everything


def test_a_stretch_encodes_only_its_parts_and_shares_them(cli, video, home):
    whole, everything = ask(cli, video)
    shutil.rmtree(home / "features")
    moments, some = ask(cli, video, "--from", "1:10", "--to", "100")
    assert all(70 <= start < end <= 100 for start, end, _ in moments)
    assert some < everything / 2
    assert ask(cli, video) == (whole, everything - some)


def test_a_damaged_cache_is_made_again(cli, video, home):
    first = ask(cli, video)
    for path in (home / "features").rglob("*.*"):
        path.write_bytes(path.read_bytes()[:40])
    assert ask(cli, video) == first


def test_clips_that_start_alike_stay_distinct(cli, tmp_path):
    for colour in (RED, BLUE):
        path = write_cards(tmp_path / "a.mp4", 8, [(6, 8, colour)], BLACK)
        assert ask(cli, path)[1] == 2


def test_an_edit_that_keeps_size_and_date_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "_ALWAYS_READ_BYTES", 0)
    path, digests = tmp_path / "a", set()
    for content in (b"one", b"two"):
        time.sleep(0.02)  # file systems stamp changes coarsely
        path.write_bytes(content)
        os.utime(path, (0, 0))
        digests.add(fingerprint.fingerprint_file(path, vidwhen.core.progress.silent).digest)
    assert len(digests) == 2


def test_the_decoder_waits_for_a_stalled_encoder(video, tmp_path, monkeypatch):
    long, decoded, ahead = repeat(video, tmp_path / "long.mp4", 4), [], []
    sample_chunks, once = extract.sample_chunks, threading.Lock()

    def counted(*arguments):
        for part in sample_chunks(*arguments):
            decoded.append(part.number)
            yield part

    def stalls_once(self, pixels, merged=0):
        if once.acquire(blocking=False):
            time.sleep(1)
            ahead.append(len(decoded))
        return np.ones(64, "f4") / 8

    vidwhen.find(video, "a card", end=1)  # prepares the encoder
    monkeypatch.setattr(extract, "sample_chunks", counted)
    monkeypatch.setattr(SiglipEncoder, "embed_frame", stalls_once)
    vidwhen.find(long, "a card")
    assert ahead[0] <= 2 < len(decoded)


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="counts open files in /dev/fd")
def test_no_file_or_thread_outlives_its_video(tmp_path):
    counts = []
    for number in range(12):
        vidwhen.find(write_cards(tmp_path / f"{number}.mp4", 1, [], (number * 20, 0, 0)), "a card")
        counts.append((len(os.listdir("/dev/fd")), threading.active_count()))
    assert np.all(np.array(counts[-1]) <= counts[0])
