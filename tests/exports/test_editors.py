"""What editors need of a timeline before they link it."""

import json
import warnings
from dataclasses import replace
from fractions import Fraction
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vidwhen
from tests.exports.readers import exporter, otio, read_timeline
from tests.videos import GREY, as_sony, beep, card, write_recording
from vidwhen import Moment, VidwhenError, VidwhenWarning
from vidwhen.core.video import VideoInfo
from vidwhen.exports.edit import ExportItem, assemble
from vidwhen.exports.editors import COMMON_RATES, allowed_rate
from vidwhen.exports.edl import write_edl
from vidwhen.exports.fcpxml import write_fcpxml
from vidwhen.exports.premiere import premiere_rate, write_premiere
from vidwhen.media.source import MediaSource, Raster, snap_rate

SOUND = beep(1, 0, 1)
ANYWHERE = Path("a.mp4").absolute()


def written(folder, name, *spans, **options):
    exporter(*spans, overwrite=True, **options).write_file(folder / name)
    text = (folder / name).read_text(encoding="utf-8")
    return ElementTree.fromstring(text) if name.endswith("xml") else text


def imagined(rate, frames, path=ANYWHERE, reel=""):
    info = VideoInfo(float(frames / rate), 64, 48, float(rate), "h264", False, False, 0, None)
    return MediaSource(path, info, Fraction(rate), None, reel, Raster(64, 48), ())


def edit_of(*spans, choose_rate=Fraction):
    return assemble(
        "", [(ExportItem(Moment("", a, b, 1), ""), own) for own, a, b in spans], choose_rate
    )


def seconds(element, name):
    return Fraction(element.get(name)[:-1])


RATES = st.sampled_from([snap_rate(r) for r in (7, 15, 23.976, 25, 29.97, 48, 59.94, 60, 120)])


@settings(max_examples=150, deadline=None)
@given(RATES, RATES, st.integers(20, 2000), st.floats(0, 1), st.floats(0, 1) | st.just(1.0))
def test_at_any_two_rates_a_cut_is_the_moment_and_within_its_file(lead, rate, frames, a, b):
    source = imagined(rate, frames)
    start, end = sorted((a * source.info.duration, b * source.info.duration))
    spans = (imagined(lead, 1000), 0, 1), (source, start, end)

    edit = edit_of(*spans, choose_rate=allowed_rate)
    root, slack = ElementTree.fromstring(write_fcpxml(edit)), 1 / rate + 1 / edit.rate
    frame = seconds(
        root.find(f".//format[@id='{root.find('.//sequence').get('format')}']"), "frameDuration"
    )
    clip = root.findall(".//asset-clip")[1]
    first, length = seconds(clip, "start"), seconds(clip, "duration")
    assert 1 / frame in COMMON_RATES and length % frame == 0 == seconds(clip, "offset") % frame
    assert first + length <= seconds(root.findall(".//asset")[-1], "duration") <= frames / rate
    assert abs(first - start) <= slack and abs(first + length - end) <= 1.5 * slack

    edit = edit_of(*spans, choose_rate=premiere_rate)
    item = ElementTree.fromstring(write_premiere(edit)).findall(".//clipitem")[1]
    first, stop, at, until = (int(item.findtext(tag)) for tag in ("in", "out", "start", "end"))
    assert int(item.findtext("rate/timebase")) == round(edit.rate) and stop - first == until - at
    assert first >= 0 and stop / edit.rate <= frames / rate
    assert abs(first / edit.rate - start) <= 1.5 / edit.rate + 1 / rate


def test_a_rate_that_editors_lack_is_changed_and_named(tmp_path):
    video = write_recording(
        tmp_path / "a.mov", range(240), rate=120, tags={"timecode": "01:00:00:00"}
    )
    with pytest.warns(VidwhenWarning, match="at 120 frames a second, so it is at 60"):
        assert "01:00:00:54 01:00:01:30" in written(tmp_path, "a.edl", (video, 0.9, 1.5))
        root = written(tmp_path, "a.fcpxml", (video, 0.9, 1.5))
    assert [own.get("frameDuration") for own in root.iter("format")] == ["1/60s", "1/120s"]


@pytest.mark.parametrize(
    ("size", "aspect", "first", "name", "anamorphic"),
    [
        ((720, 480), Fraction(32, 27), "lower", "NTSC-601", "TRUE"),
        ((720, 576), Fraction(16, 15), "upper", "PAL-601", "FALSE"),
        ((1440, 1080), Fraction(4, 3), "upper", "HD-(1440x1080)", "FALSE"),
    ],
)
def test_pixel_shape_and_field_order_are_described(tmp_path, size, aspect, first, name, anamorphic):
    def setup(file):
        file.streams[0].codec_context.sample_aspect_ratio = aspect
        file.streams[0].codec_context.field_order = 2
        file.streams[0].codec_context.pix_fmt = "yuv420p" if options else "rgb24"

    # PyAV's interlaced frames are lower field first, which overrules what the container says.
    options = {"flags": "+ildct"} if first == "lower" else {}
    video = write_recording(
        tmp_path / "a.mov",
        range(2),
        picture=lambda _: card(GREY, size),
        codec="libx264" if options else "qtrle",
        options=options,
        setup=setup,
    )
    for form in written(tmp_path, "a.fcpxml", (video, 0, 1)).iter("format"):
        described = [form.get(own) for own in ("width", "paspH", "paspV", "fieldOrder")]
        assert described == [*map(str, (size[0], *aspect.as_integer_ratio())), f"{first} first"]
    pictures = written(tmp_path, "a.xml", (video, 0, 1)).findall(".//samplecharacteristics[width]")
    tags = ("width", "pixelaspectratio", "anamorphic", "fielddominance")
    assert [[own.findtext(tag) for tag in tags] for own in pictures] == [
        [str(size[0]), name, anamorphic, first]
    ] * 2


def test_each_file_has_a_reel_of_its_own():
    names = [
        "A001C003_220101.mov",
        "DJI_20240101_1.mp4",
        "DJI_20240101_2.mp4",
        "素材.mp4",
        "bl.mov",
        "é 1.mov",
    ]
    sources = [imagined(25, 50, Path(name)) for name in names]
    sources += [imagined(25, 50, Path(name), "Tape 7") for name in ("x.mov", "y.mov")]
    events = [
        row
        for row in write_edl(edit_of(*((own, 0, 1) for own in sources))).splitlines()
        if row[:1] == "0"
    ]
    reels = ["A001C003", "DJI_2024", "DJI__001", "REEL_001", "BL_001", "E1", "TAPE7", "TAPE7"]
    assert [row.split()[1] for row in events] == reels and set(map(len, events)) == {76}


def test_a_network_share_keeps_its_host():
    source = replace(imagined(25, 50), path=PureWindowsPath("//nas/a b/x.mp4"))
    assert "<pathurl>file://nas/a%20b/x.mp4<" in write_premiere(edit_of((source, 0, 1)))


def test_timelines_carry_every_sound_track(tmp_path):
    camera = write_recording(tmp_path / "a.mov", range(25), [[SOUND], [SOUND] * 2, [SOUND]])
    phone = write_recording(tmp_path / "b.mov", range(25), [[SOUND] * 2])
    spans = (camera, 0, 1), (phone, 0, 1)
    assets = written(tmp_path, "a.fcpxml", *spans).iter("asset")
    assert [(own.get("audioSources"), own.get("audioChannels")) for own in assets] == [
        ("3", "4"),
        ("1", "2"),
    ]
    assert "\nAUD  3    4\n" in written(tmp_path, "a.edl", *spans)

    root = written(tmp_path, "a.xml", *spans)
    tracks = root.findall("sequence/media/audio/track")
    assert [track.get("currentExplodedTrackIndex") for track in tracks] == list("01010")
    assert [
        [
            (own.get("premiereChannelType"), own.findtext(".//sourcetrack/trackindex"))
            for own in track.iter("clipitem")
        ]
        for track in tracks
    ] == [
        [("mono", "1"), ("stereo", "1")],
        [("stereo", "2")],
        [("stereo", "2")],
        [("stereo", "3")],
        [("mono", "4")],
    ]
    for link in root.iter("link"):
        track = root.findall(f"sequence/media/{link.findtext('mediatype')}/track")[
            int(link.findtext("trackindex")) - 1
        ]
        assert track[int(link.findtext("clipindex")) - 1].get("id") == link.findtext("linkclipref")

    written(tmp_path, "a.otio", *spans)
    for name, clips in (("a.otio", [2, 1, 1]), ("a.xml", [2, 1, 1]), ("a.edl", [2, 2])):
        timeline = read_timeline(tmp_path / name, **({"rate": 25} if name == "a.edl" else {}))
        assert [len(list(track.find_clips())) for track in timeline.audio_tracks()] == clips


def test_a_recorders_wav_starts_at_its_sample_in_any_timeline(tmp_path):
    tags, bext = {"time_reference": str(36_000 * 48_000 + 1)}, {"write_bext": "1"}
    take = write_recording(
        tmp_path / "a.wav", sounds=[[beep(6, 0, 1)]], lenses=0, tags=tags, container=bext
    )
    assert "10:00:04:00 10:00:05:00" in written(tmp_path, "a.edl", (take, 4, 5))
    video = write_recording(tmp_path / "a.mov", range(30), rate=30)
    assert "10:00:04:15 10:00:05:00" in written(tmp_path, "a.edl", (video, 0, 1), (take, 4.5, 5))
    asset = written(tmp_path, "a.fcpxml", (take, 4, 5)).find(".//asset")
    assert seconds(asset, "start") == 36_000 + Fraction(1, 48_000)


def test_the_editor_decides_what_cannot_suit_all(tmp_path, cli, tiny):
    video = as_sony(
        write_recording(tmp_path / "C#1.MP4", form="mov", tags={"timecode": "10:00:00:12"})
    )

    def start(**options):
        vidwhen.export(
            Moment(str(video), 1, 2, 1), tmp_path / "a.fcpxml", overwrite=True, **options
        )
        return seconds(ElementTree.parse(tmp_path / "a.fcpxml").find(".//asset-clip"), "start")

    assert (start(editor="final-cut"), start(editor="resolve")) == (1, Fraction("36001.48"))
    with pytest.warns(VidwhenWarning, match="--editor final-cut"):
        assert start() == Fraction("36001.48")
    with pytest.raises(VidwhenError, match="final-cut, resolve, kdenlive"):
        start(editor="avid")
    assert json.dumps(str(video)) in written(tmp_path, "a.otio", (video, 1, 2))
    cli(
        "find", video, "a dog", "--export", tmp_path / "b.otio", "--editor", "kdenlive", "--guesses"
    )
    assert video.as_uri() in (tmp_path / "b.otio").read_text()


@pytest.mark.parametrize(
    ("proxy", "original"),
    [
        ("GL010001.LRV", "GX010001.MP4"),
        ("DJI_0001.LRF", "DJI_0001.MP4"),
        ("C0001S03.MP4", "C0001.MP4"),
        ("LRV_20240101_120000_11_001.insv", "VID_20240101_120000_00_001.insv"),
    ],
)
def test_cameras_proxies_pair_with_their_originals(tmp_path, proxy, original):
    """Another card has a shorter take of the same name. An original stands for itself."""
    for folder, name, count in (("A", proxy, 50), ("A", original, 50), ("B", original, 5)):
        (tmp_path / folder).mkdir(exist_ok=True)
        write_recording(tmp_path / folder / name, range(count), form="mp4")
    (tmp_path / "proxies").mkdir()
    copy = tmp_path / "proxies" / proxy
    copy.write_bytes((tmp_path / "A" / proxy).read_bytes())
    spans = [(path, 0, 1) for path in (copy, tmp_path / "A" / proxy, tmp_path / "A" / original)]
    assets = written(tmp_path, "a.fcpxml", *spans, originals=tmp_path).iter("asset")
    assert [asset.get("src") for asset in assets] == [(tmp_path / "A" / original).as_uri()]


def test_a_raw_original_is_described_by_its_header(tmp_path):
    (tmp_path / "card").mkdir()
    raw = write_recording(
        tmp_path / "card/A001.braw", rate=50, form="mov", tags={"timecode": "02:00:00:00"}
    )
    raw.write_bytes(raw.read_bytes().replace(b"avc1", b"brxq").replace(b"avcC", b"free"))
    proxy = write_recording(tmp_path / "A001.mp4", range(50))
    assert "02:00:01:00 02:00:01:40" in written(
        tmp_path, "a.edl", (proxy, 1, 1.8), originals=tmp_path / "card"
    )


@pytest.mark.parametrize(
    "cameras",
    [
        [(25, "10:00:00:00"), (Fraction(30000, 1001), "10:00:00:00")],
        [(Fraction(24000, 1001), "10:00:00:23"), (25, "10:00:00:24")],
        [(25, "10:00:00:00"), (50, "10:00:00:49")],
        [(50, "10:00:00:40"), (Fraction(30000, 1001), "10:01:00;02")],
    ],
)
def test_kdenlive_finds_each_cut_among_mixed_rates(tmp_path, cameras):
    """By its importer's arithmetic: every timecode is read at the rate of the whole timeline."""
    spans = []
    for number, (rate, timecode) in enumerate(cameras):
        path, tags = tmp_path / f"{number}.mov", {"timecode": timecode}
        spans.append((write_recording(path, range(60), rate=rate, form="mov", tags=tags), 0.4, 1))
    with warnings.catch_warnings(action="ignore"):  # of the timeline's rate
        written(tmp_path, "a.otio", *spans, editor="kdenlive")
    timeline = read_timeline(tmp_path / "a.otio")
    rate = timeline.duration().rate
    for clip, (_, timecode) in zip(timeline.find_clips(), cameras, strict=True):
        start = clip.trimmed_range().start_time.rescaled_to(rate)
        slip = start.value - otio().opentime.from_timecode(timecode, rate).value
        assert (slip / rate, clip.duration().to_seconds()) == pytest.approx((0.4, 0.6), abs=0.04)
