from fractions import Fraction

import numpy as np
import pytest

from tests.videos import BLUE, RED, add_tracks, card, read_frames, tone, write_cards, write_video
from vidwhen import Moment
from vidwhen.exports.edit import ExportItem
from vidwhen.exports.write import Exporter, ExportOptions
from vidwhen.media.probe import probe, probe_recording
from vidwhen.media.sound import read_sound
from vidwhen.media.stills import still_at

FILM = Fraction(24000, 1001)


def exporter(*spans, **settings):
    picks = [ExportItem(Moment(str(video), start, end, 1), "a") for video, start, end in spans]
    return Exporter(picks, ExportOptions(**settings))


def numbered(path, **settings):
    """Each frame shows its number in binary."""

    def picture(time):
        bits = (round(time * FILM) >> np.arange(8)) & 1
        return np.tile(np.repeat(np.uint8(255 * bits), 8)[None, :, None], (48, 1, 3))

    return write_video(path, 10, picture, FILM, **settings)


def number(picture):
    return int((picture[24, 4::8, 0] > 128) @ (1 << np.arange(8)))


def heard(path):
    (samples,) = np.hstack(list(read_sound(path, probe_recording(path).origin, 0, 8000, "mono")))
    return np.flatnonzero(np.abs(samples) > 0.15)[[0, -1]] / 8000


@pytest.mark.filterwarnings("ignore:.*snapped")
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", {}),
        ("a.mkv", {}),
        ("a.avi", {"options": {"g": "250"}}),
        ("a.ts", {"container": {"output_ts_offset": "10"}}),
    ],
)
def test_a_clip_and_a_thumbnail_hold_exactly_the_frames_asked_for(tmp_path, name, settings):
    video = numbered(tmp_path / name, **settings)
    span = [round(float(frame / FILM), 6) for frame in (101, 158)]
    (clip,) = exporter((video, *span)).write_clips(tmp_path / "clips")
    assert list(map(number, read_frames(clip))) == list(range(101, 158))
    assert probe(clip).duration == pytest.approx(float(57 / FILM), abs=1e-3)
    assert number(still_at(video, probe(video), 200.5 / FILM, 48)) == 200


@pytest.mark.parametrize("copy", [False, True])
def test_sound_stays_in_step(tmp_path, copy):
    silent = numbered(tmp_path / "silent.mp4", options={"g": "48"})
    video = add_tracks(silent, tmp_path / "a.mp4", tone(10, 5.505, 6.505))
    (clip,) = exporter((video, 5.005, 7.007), copy=copy).write_clips(tmp_path / "clips")
    assert heard(clip) == pytest.approx((0.5, 1.5), abs=0.02)
    assert list(map(number, read_frames(clip)))[:48] == list(range(120, 168))


@pytest.mark.filterwarnings("ignore::vidwhen.VidwhenWarning")
def test_every_awkward_container_gives_an_upright_clip(data, tmp_path):
    for video in sorted((data / "containers").glob("*")):
        if video.suffix in (".csv", ".md", ".txt"):
            continue
        info = probe_recording(video)
        start, end = info.duration / 4, min(info.duration / 4 + 0.5, info.duration)
        # That one has frames stamped to be shown before they are decoded, which no muxer takes.
        for copy in (False, True)[: 1 + ("dolbyVision" not in video.name)]:
            (clip,) = exporter((video, start, end), copy=copy).write_clips(
                tmp_path / f"{video.name}{copy}"
            )
            own = probe_recording(clip)
            # A copy keeps the codec's own pixel shape, where the source's container overruled it.
            assert own.width == pytest.approx(info.width, rel=0.1 * copy, abs=1), clip
            assert own.height == pytest.approx(info.height, abs=1), clip
            if info.has_picture and not copy:
                first = still_at(clip, own, 0, 64).astype(int)
                assert np.abs(first - still_at(video, info, start + 0.01, 64)).mean() < 12, video


def test_a_supercut_joins_other_shapes_rates_and_sound_alone(tmp_path):
    red = write_cards(tmp_path / "red.mp4", 4, [], RED, rate=25)
    tall = write_video(tmp_path / "tall.mp4", 4, lambda _: card(BLUE, (24, 48)), rate=10)
    memo = add_tracks(None, tmp_path / "memo.wav", tone(4, 1, 2))
    exporter((red, 1, 2), (tall, 0, 2), (memo, 0.52, 3)).write_file(tmp_path / "all.mp4")
    frames = np.array(read_frames(tmp_path / "all.mp4"), int)
    assert frames.shape == (25 + 50 + 62, 48, 64, 3)
    assert np.abs(frames[:25] - RED).max() < 12
    assert np.abs(frames[25:75, :, 32] - BLUE).max() < 12 and frames[25:75, :, 4].max() < 12
    assert heard(tmp_path / "all.mp4") == pytest.approx((3.48, 4.48), abs=0.02)
