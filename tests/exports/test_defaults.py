"""What an export holds when nothing more is asked for."""

import csv
import json

import av
import pytest

import vidwhen
from tests.videos import write_cards, write_recording
from vidwhen import Moment, VidwhenError, VidwhenWarning
from vidwhen.datasets.read import read_labels

PLACE = "+48.8583+002.2945/"


def rows_of(path):
    lines = path.read_text("utf-8-sig").splitlines()
    return list(csv.DictReader(lines, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.json"])
def test_guesses_are_exported_only_if_asked_for_and_are_no_labels(tmp_path, name):
    moments = [
        ("a dog, running", Moment("a.mp4", 1, 2, 0.35, min_score=0.3)),
        ("a cat", Moment("a.mp4", 3, 4, 0.55, min_score=0.6)),
    ]
    (path,) = vidwhen.export(moments, tmp_path / name)
    assert [example.text for example in read_labels(path).examples] == ["a dog, running"]
    vidwhen.export(moments, path, guesses=True, overwrite=True)
    if name != "a.json":
        assert [row["result"] for row in rows_of(path)] == ["match", "guess"]
    with pytest.warns(VidwhenWarning, match="left out 1 of 2 rows"):
        assert [example.spans for example in read_labels(path).examples] == [((1, 2),)]
    assert len(read_labels(path, timed=False).examples) == 2
    with pytest.warns(VidwhenWarning, match="no moment is a match"):
        assert vidwhen.export(moments[1:], tmp_path / "none.csv") == []


def test_the_file_has_the_verdicts_on_screen(tmp_path, cli):
    video, table = write_cards(tmp_path / "a.mp4", 4, []), tmp_path / "a.csv"
    find = ("find", video, "a dog", "--top", 1, "--export", table, "--clips", tmp_path / "clips")
    assert "left 1 guess out" in cli(*find).err and not table.exists()
    for flags in (["--guesses"], ["--min-score", 0, "--matches-only"]):
        outcome = cli(*find, *flags, "--overwrite")
        (row,) = rows_of(table)
        assert row["result"] in outcome.out.splitlines()[2]
        assert "wrote 1 clip to" in outcome.err


def test_a_table_has_the_time_of_day_of_its_padded_start(tmp_path):
    video = write_cards(tmp_path / "a.mp4", 4, [])
    when = {"recorded_at": "2026-03-02T00:00:00.500+02:00", "recorded_source": "name"}
    (path,) = vidwhen.export(Moment(str(video), 1, 2, 1, **when), tmp_path / "a.csv", pad=1)
    assert list(rows_of(path)[0].items())[-6:] == [
        ("length", "3"),
        ("result", "match"),
        ("recorded_at", "2026-03-01T23:59:59.500+02:00"),
        ("date", "2026-03-01"),
        ("time_of_day", "23:59:59"),
        ("recorded_source", "name"),
    ]


def test_a_speaker_is_named_in_every_list_and_timeline(tmp_path):
    video = str(write_cards(tmp_path / "a.mp4", 4, []))
    moments = [
        ("lunch", Moment(video, 1, 2, 1, speaker="Ann <3")),
        ("a dog", Moment(video, 2, 3, 1)),
    ]
    names = ("a.tsv", "a.vtt", "a.edl", "a.otio")
    table, cues, *timelines = vidwhen.export(moments, [tmp_path / n for n in names], name="Noon")
    assert [row["speaker"] for row in rows_of(table)] == ["Ann <3", ""]
    assert "\n<v Ann &lt;3>lunch\n" in cues.read_text()
    assert all("Ann <3: lunch" in t.read_text() and "Noon" in t.read_text() for t in timelines)


def test_only_a_result_column_makes_a_row_a_guess(tmp_path):
    path = tmp_path / "a"
    path.write_text("video,start,end,text,score\nv,1,2,a,0.1")
    assert len(read_labels(path).examples) == 1
    path.write_text("video,start,end,text,score,Result\nv,1,2,a,0.1,yes\nv,3,4,a,0.9, Guess")
    with pytest.warns(VidwhenWarning, match="1 of 2 rows, which are guesses"):
        assert [example.spans for example in read_labels(path).examples] == [((1, 2),)]
    moment = {"video": "v", "start": 1, "end": 2, "text": "a", "score": 0.2}
    for text, cause in (
        ("video,start,end,text,result\nv,1,2,a,guess", "only a search's guesses"),
        ("video,start,end,text,score,matched\nv,1,2,a,0.2,picture", "Add a `result` column"),
        (json.dumps({"vidwhen_moments": 1, "moments": [moment]}), "moment 1: does not say"),
    ):
        path.write_text(text)
        with pytest.raises(VidwhenError, match=cause):
            read_labels(path)


def test_every_missing_original_is_listed(tmp_path):
    proxies = [write_recording(tmp_path / f"{name}_Proxy.mp4", range(25)) for name in "ABC"]
    write_recording(tmp_path / "B.mov", range(25), form="mov")
    moments = [Moment(str(proxy), 0, 1, 1) for proxy in proxies]
    with pytest.raises(VidwhenError, match=r"no original of A_Proxy.mp4, C_Proxy.mp4\."):
        vidwhen.export(moments, tmp_path / "a.otio", originals=tmp_path)
    assert not (tmp_path / "a.otio").exists()


@pytest.mark.parametrize("copy", [False, True])
@pytest.mark.parametrize(
    ("name", "tag", "settings"),
    [
        ("a.mp4", "location", {}),
        ("a.mkv", "LOCATION", {"form": "matroska"}),
        (
            "a.mov",
            "com.apple.quicktime.location.ISO6709",
            {"form": "mov", "container": {"movflags": "use_metadata_tags"}},
        ),
    ],
)
def test_a_clip_tells_its_place_only_if_asked(tmp_path, copy, name, tag, settings):
    video = write_recording(tmp_path / name, range(25), tags={tag: PLACE}, **settings)
    for keep in (False, True):
        asked = {"copy": copy, "keep_location": keep, "overwrite": True}
        (clip,) = vidwhen.export(Moment(str(video), 0, 1, 1), clips=tmp_path / "clips", **asked)
        with av.open(str(clip)) as file:
            assert ("+48.858" in str(file.metadata)) == keep


@pytest.mark.parametrize(
    ("line", "is_kept"),
    [
        ("F/2.8, SS 60, ISO 100, GPS (2.2945, 48.8583, 19)", False),
        ("[latitude: 48.858300] [longitude: 2.294500]", False),
        ("N48.858300 E2.294500 52 km/h", False),
        ("Meet me at gate 4.5, at 10.30", True),
    ],
)
def test_a_copy_drops_subtitles_that_are_a_route(tmp_path, line, is_kept):
    plain, video = write_recording(tmp_path / "a.mp4", range(25)), tmp_path / "a.mkv"
    (tmp_path / "lines.srt").write_text(f"1\n00:00:00,100 --> 00:00:00,900\n{line}\n")
    with av.open(plain) as a, av.open(tmp_path / "lines.srt") as b, av.open(video, "w") as output:
        copies = [output.add_stream_from_template(part.streams[0]) for part in (a, b)]
        for part, stream in zip((a, b), copies, strict=True):
            for packet in (packet for packet in part.demux() if packet.size):
                packet.stream = stream
                output.mux(packet)
    asked = {"clips": tmp_path / "clips", "copy": True, "overwrite": True}
    (clip,) = vidwhen.export(Moment(str(video), 0, 1, 1), **asked, keep_location=not is_kept)
    assert line.encode() in clip.read_bytes()
    if not is_kept:
        with pytest.warns(VidwhenWarning, match="--keep-location"):
            vidwhen.export(Moment(str(video), 0, 1, 1), **asked)
        assert line.encode() not in clip.read_bytes()
