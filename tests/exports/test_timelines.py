import csv
import json
from dataclasses import replace
from fractions import Fraction
from pathlib import PureWindowsPath
from xml.etree import ElementTree

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vidwhen
from tests.exports.readers import exporter, otio, read_timeline
from tests.videos import add_tracks, tone, write_cards
from vidwhen import Moment
from vidwhen.datasets.read import read_labels
from vidwhen.exports.edit import ExportItem, assemble
from vidwhen.exports.edl import write_edl
from vidwhen.exports.fcpxml import write_fcpxml
from vidwhen.exports.premiere import write_premiere
from vidwhen.media.source import read_source
from vidwhen.media.timecode import format_timecode, parse_timecode

FILM, NTSC = Fraction(24000, 1001), Fraction(30000, 1001)
NASTY = '=1+1 <b>&"é"\n002  AX V C\x01 -->'


def test_drop_frame_and_not():
    assert format_timecode(107957, NTSC, True) == "01:00:02;05"
    assert format_timecode(107957, NTSC, False) == "00:59:58:17"


@given(
    st.integers(0, 2_000_000) | st.integers(1790, 1810) | st.integers(17975, 17990),
    st.sampled_from([(FILM, False), (25, False), (NTSC, False), (NTSC, True), (2 * NTSC, True)]),
)
def test_timecodes_agree_with_opentimelineio_and_read_back(frame, counting):
    rate, drop = Fraction(counting[0]), counting[1]
    text = format_timecode(frame, rate, drop)
    assert parse_timecode(text, rate) == (frame, drop)
    assert otio().opentime.from_timecode(text, float(rate)).value == frame


def camera_file(folder, name, rate, timecode=None):
    plain = write_cards(folder / "plain.mp4", 8, [], rate=rate)
    return add_tracks(plain, folder / name, tone(8, 0, 8), tags=timecode and {"timecode": timecode})


def export(target, picks, **settings):
    exporter(*picks, text=NASTY, **settings).write_file(target)
    return target


def read_back(path, rate):
    """(media, first frame, frames) for each clip, by a reader that is not ours."""
    if path.suffix == ".fcpxml":  # its adapter takes 29.97 for 29, so that one is read by the DTD
        root = ElementTree.parse(path).getroot()
        found = []
        for clip in root.iter("asset-clip"):
            asset = root.find(f".//asset[@id='{clip.get('ref')}']")
            frame = root.find(f".//format[@id='{asset.get('format')}']").get("frameDuration")
            start, length = (Fraction(clip.get(name)[:-1]) for name in ("start", "duration"))
            found.append((asset.get("src"), start / Fraction(frame[:-1]), length * rate))
        return found
    timeline = read_timeline(path, **({"rate": float(rate)} if path.suffix == ".edl" else {}))
    (pictures,), sounds = timeline.video_tracks(), timeline.audio_tracks()
    assert [clip.source_range for clip in sounds[0]] == [clip.source_range for clip in pictures]
    return [
        (
            clip.media_reference.target_url,
            pytest.approx(clip.source_range.start_time.value),
            pytest.approx(clip.source_range.duration.value),
        )
        for clip in pictures
    ]


@pytest.mark.parametrize("ending", [".otio", ".fcpxml", ".xml", ".edl"])
@pytest.mark.parametrize(
    ("rate", "timecode", "zero"),
    [(FILM, "01:00:00:00", 86400), (NTSC, "01:00:02;05", 107957), (25, "10:00:00:03", 900_003)],
)
def test_timelines_are_read_back_to_the_frame(tmp_path, ending, rate, timecode, zero):
    video = camera_file(tmp_path, "é &#.mov", rate, timecode)
    frames = [(101, 158), (7, 8)]
    picks = [(video, round(float(a / rate), 6), round(float(b / rate), 6)) for a, b in frames]
    urls = {".fcpxml": video.as_uri(), ".xml": video.as_uri().replace("//", "//localhost", 1)}
    media = urls.get(ending, str(video))
    expected = [(media, zero + first, stop - first) for first, stop in frames]
    assert read_back(export(tmp_path / f"cut{ending}", picks), rate) == expected


def test_fcpxml_is_read_by_its_adapter_at_a_whole_rate(tmp_path):
    path = export(tmp_path / "a.fcpxml", [(camera_file(tmp_path, "a.mov", 25), 2, 3)] * 2)
    ranges = [clip.source_range for clip in read_timeline(path).find_clips()]
    assert [(own.start_time.value, own.duration.value) for own in ranges] == [(50, 25)] * 2


@pytest.mark.filterwarnings("ignore:An EDL has one")
def test_one_timeline_of_two_rates(tmp_path):
    pal, ntsc = camera_file(tmp_path, "pal.mov", 25), camera_file(tmp_path, "ntsc.mov", NTSC)
    picks = [(pal, 1, 3), (ntsc, 1.001, 5.005), (pal, 4, 5)]
    for name, length in (("a.otio", 120), ("a.fcpxml", 100)):
        found = [own[1:] for own in read_back(export(tmp_path / name, picks), 25)]
        assert found == [(25, 50), (30, length), (100, 25)]
    items = ElementTree.parse(export(tmp_path / "a.xml", picks)).findall(".//video//clipitem")
    places = [[int(item.findtext(tag)) for tag in ("start", "end", "in", "out")] for item in items]
    assert places == [[0, 50, 25, 75], [50, 150, 25, 125], [150, 175, 100, 125]]
    text = export(tmp_path / "a.edl", picks).read_text()
    assert "00:00:01:00 00:00:05:00 00:00:02:00 00:00:06:00" in text


def test_odd_rates_are_exact_or_said_to_be_snapped(tmp_path):
    for rate, frame in ((FILM, "1001/24000s"), (15, "1/15s")):
        video = write_cards(tmp_path / "a.mp4", 2, [], rate=rate)
        path = export(tmp_path / "a.fcpxml", [(video, 0, 1)], overwrite=True)
        assert f'frameDuration="{frame}"' in path.read_text()
    video = write_cards(tmp_path / "b.mp4", 2, [], rate=Fraction(59999, 1000))
    with pytest.warns(vidwhen.VidwhenWarning, match="59.999.*counted at 60"):
        assert (
            "00:00:00:30 00:00:01:00" in export(tmp_path / "b.edl", [(video, 0.5, 1)]).read_text()
        )


def test_a_late_hit_and_a_windows_path(tmp_path):
    source = read_source(write_cards(tmp_path / "a.mp4", 1, [], rate=30))
    path, info = PureWindowsPath("D:\\a b\\é&#.mp4"), replace(source.info, duration=1500)
    edit = assemble(
        "", [(ExportItem(Moment("", 1200, 1201, 1), ""), replace(source, path=path, info=info))]
    )
    assert "00:20:00:00 00:20:01:00" in write_edl(edit)
    url = "file:///D:/a%20b/%C3%A9%26%23.mp4"
    assert ElementTree.fromstring(write_fcpxml(edit)).find(".//asset").get("src") == url
    assert ElementTree.fromstring(write_premiere(edit)).findtext(".//pathurl") == url.replace(
        "///D:", "//localhost/D%3a"
    )


def test_lists_keep_text_as_text(tmp_path):
    picks = [(camera_file(tmp_path, "a.mov", 25), 1.2, 7.6)]
    (cue,) = pysubs2.load(str(export(tmp_path / "a.vtt", picks)))
    assert (cue.start, cue.end) == (1200, 7600) and "&lt;b&gt;" in cue.text
    with export(tmp_path / "a.csv", picks).open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["text"] == f"'{NASTY}"
    assert read_labels(tmp_path / "a.csv").examples[0].spans == ((1.2, 7.6),)
    (moment,) = json.loads(export(tmp_path / "a.json", picks, pad=1.5).read_text())["moments"]
    assert (moment["start"], moment["end"], moment["text"]) == (0, 8, NASTY)


def test_a_timeline_from_proxies_points_at_the_originals(tmp_path):
    (tmp_path / "cards/A").mkdir(parents=True)
    original = camera_file(tmp_path, "cards/A/C001.mov", 50, "02:00:00:00")
    picks, cards = [(camera_file(tmp_path, "c001_Proxy.mov", 25), 1, 2)], tmp_path / "cards"
    path = export(tmp_path / "a.otio", picks, originals=cards)
    assert read_back(path, 50) == [(str(original), 360_050, 50)]
    (cards / "C001.mxf").touch()
    with pytest.raises(vidwhen.VidwhenError, match="could stand for"):
        export(tmp_path / "b.otio", picks, originals=cards)


def test_nothing_is_overwritten_unasked_and_media_never(tmp_path, cli, tiny):
    video = write_cards(tmp_path / "a.mp4", 4, [])
    find = ("find", video, "a dog", "--top", 1, "--json", "--guesses")
    flags = ("--export", tmp_path / "a.edl", "--clips", tmp_path / "clips")
    assert len(cli(*find, *flags).json["written"]) == 2
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    cli(*find, *flags[:2]).assert_refused("already exists", "--overwrite")
    cli(*find, *flags[2:]).assert_refused("already exists")
    cli(*find, "--export", video, "--overwrite").assert_refused("one of the inputs")
    cli(*find, "--export", tmp_path / "a.doc").assert_refused(".fcpxml")
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
    assert len(cli(*find, *flags, "--overwrite").json["written"]) == 2
