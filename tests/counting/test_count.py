import csv
import itertools
import time
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import vidwhen
from tests.counting.staging import passing, thing
from tests.videos import add_tracks, read_frames, tone
from vidwhen import VidwhenWarning
from vidwhen.core.start import Start
from vidwhen.core.track import Tracks
from vidwhen.core.video import Recording, VideoInfo
from vidwhen.counting.footage import Footage, Part, into_runs
from vidwhen.counting.intervals import schedule

LINE = ("--line", "0.5,0,0.5,1")


@pytest.fixture
def road(stage):
    return stage.video(
        "road.mp4",
        20,
        thing("car", (0, 0.5, 0.9), (20, 0.5, 0.9), moves=False),
        passing("red car", 1, 5),
        passing("truck", 3, 9, y=0.3, leftwards=True),
        passing("person", 10, 14, y=0.7),
        passing("person", 15, 19, y=0.7, leftwards=True, individual=4),
    )


@pytest.fixture
def berlin(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("needs to set the time zone")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_the_json_has_the_fixed_names(road, cli):
    texts = ("vehicle", "people", "a red car", "dog")
    counts = cli("count", road, *texts, *LINE, "--zone", "left=0,0,0.3,1", "--json").json["counts"]
    assert [(c["text"], c["total"], c["most_at_once"], c["parked"]) for c in counts[:2]] == [
        ("vehicle", 3, 3, 1),
        ("people", 1, 1, 0),
    ]
    names = ("line", "direction", "time", "track", "video", "recorded_at")
    assert [[crossing[name] for name in names] for crossing in counts[0]["crossings"]] == [
        ["1", "right", 3, 2, str(road), None],
        ["1", "left", 6, 3, str(road), None],
    ]
    assert [crossing["track"] for crossing in counts[2]["crossings"]] == [2]
    zone = counts[1]["zones"][0]
    assert (zone["zone"], zone["entries"], zone["seconds"]) == ("left", 2, 2)
    assert (counts[3]["total"], counts[3]["crossings"]) == (0, [])


def test_a_parked_car_is_in_a_zone_but_never_enters_it(road):
    (zone,) = vidwhen.count(road, "car", zones="0.4,0.8,0.2,0.2")[0].zones
    assert (zone.entries, zone.seconds) == (0, 20)


def test_intervals_have_zeros_and_gaps_by_the_time_of_day(stage, cli, tmp_path):
    stage.video("cam_2026-03-01_10-00-05.mp4", 20, passing("car", 1, 5), passing("car", 2, 6, 0.2))
    stage.video("cam_2026-03-01_10-00-40.mp4", 10, passing("car", 1, 5, leftwards=True))
    table, chart = tmp_path / "counts.csv", tmp_path / "counts.png"
    arguments = (*LINE, "--every", "10s", "--export", table, "--plot", chart)
    assert "gap: nothing was recorded" in cli("count", stage.folder, "car", *arguments).out
    names = ("time_of_day", "recorded_seconds", "gap", "line 1 left", "line 1 right")
    assert [[row[name] for name in names] for row in rows_of(table)] == [
        ["10:00:00", "5", "", "0", "2"],
        ["10:00:10", "10", "", "0", "0"],
        ["10:00:20", "5", "", "0", "0"],
        ["10:00:30", "0", "gap", "", ""],
        ["10:00:40", "10", "", "1", "0"],
    ]
    assert Image.open(chart).width > 1000


def test_damage_is_a_gap_and_not_a_zero(stage):
    video = stage.video("a.mp4", 30, unreadable=((10, 20),))
    with pytest.warns(VidwhenWarning, match="damaged at 0:10"):
        (count,) = vidwhen.count(video, "car", every=10)
    assert [(each.start, each.total) for each in count.intervals] == [(0, 0), (10, None), (20, 0)]


def blank_footage(*files):
    parts = []
    for number, (began, seconds) in enumerate(files):
        info = VideoInfo(seconds, 64, 48, 10, "h264", False, False, 0, None)
        recording = Recording(str(number), f"{number}.mp4", False, info, Start(began, "given"))
        parts.append(Part(recording, Tracks((), 0, seconds)))
    return Footage(into_runs(parts))


def test_intervals_follow_the_clock_when_summer_time_ends(berlin):
    footage = blank_footage(("2026-10-25T00:30:00", 30 * 3600))
    hours = [
        slot.recorded_at[11:16] + slot.recorded_at[-6:] for slot in schedule(footage, 3600).slots
    ]
    assert hours[1:5] == ["01:00+02:00", "02:00+02:00", "02:00+01:00", "03:00+01:00"]
    days = [(s.recorded_at[:16], s.end - s.start) for s in schedule(footage, 86_400).slots]
    assert days == [("2026-10-25T00:00", 25 * 3600), ("2026-10-26T00:00", 24 * 3600)]


@given(
    st.lists(st.tuples(st.integers(0, 5000), st.integers(1, 4000)), min_size=1, max_size=5),
    st.sampled_from([60, 420, 900, 7200]),
)
def test_intervals_share_out_every_recorded_second(files, every):
    ends = itertools.accumulate(pause + seconds for pause, seconds in files)
    origin = datetime.fromisoformat("2026-03-01T22:00:00+05:30")
    starts = [origin + timedelta(seconds=end - f[1]) for end, f in zip(ends, files, strict=True)]
    footage = blank_footage(*((s.isoformat(), f[1]) for s, f in zip(starts, files, strict=True)))
    made = schedule(footage, every)
    shared = np.zeros(len(made.slots))
    for number, run in enumerate(footage.runs):
        for slot, (start, end) in made.split(number, (run[0].start, run[-1].end)):
            shared[slot] += end - start
    assert shared.tolist() == pytest.approx([slot.recorded_seconds for slot in made.slots])
    assert shared.sum() == pytest.approx(sum(seconds for _, seconds in files))
    first = datetime.fromisoformat(made.slots[0].recorded_at)
    assert (3600 * first.hour + 60 * first.minute + first.second) % every == 0


@pytest.mark.parametrize(("second", "total"), [("10-00-10", 1), ("10-05-00", 2)])
def test_files_that_follow_on_are_one_recording(stage, second, total):
    stage.video("cam_2026-03-01_10-00-00.mp4", 10, thing("car", (6, 0.1, 0.5), (9.9, 0.495, 0.5)))
    later = stage.video(
        f"cam_2026-03-01_{second}.mp4", 10, thing("car", (0, 0.502, 0.5), (4, 0.9, 0.5))
    )
    (count,) = vidwhen.count(stage.folder, "car", lines=["0.5,0,0.5,1", "0.701,0,0.701,1"])
    assert (count.total, count.most_at_once) == (total, 1)
    assert [crossing.line for crossing in count.crossings] == ["1", "2"][total - 1 :]
    assert (count.crossings[-1].video, count.crossings[-1].time) == (str(later), 2)


def test_a_period_narrows_a_folder_and_says_what_it_cannot_place(stage):
    stage.video("cam_2026-03-01_10-00-00.mp4", 20, passing("car", 1, 5), passing("car", 12, 16))
    stage.video("undated.mp4", 10, passing("car", 1, 5))
    with pytest.warns(VidwhenWarning, match="left out: 1 of them"):
        (count,) = vidwhen.count(stage.folder, "car", since="10:00:10", until="11:00")
    assert [each.start for each in count.things] == [12]


def test_bad_files_and_copies_in_a_folder_are_named_and_the_rest_counted(road, stage, cli):
    (stage.folder / "broken.mp4").write_bytes(b"not a video")
    (stage.folder / "same.mp4").write_bytes(road.read_bytes())
    with pytest.warns(VidwhenWarning) as warnings:
        counts = vidwhen.count(stage.folder, "truck")
    assert counts[0].total == 1
    assert list(counts.failed) == [str(stage.folder / "broken.mp4")]
    assert "same.mp4: is a copy" in str(warnings[0].message)


def test_a_moving_camera_and_a_cut_are_told(stage, cli):
    video = stage.video("a.mp4", 10, cuts=(4.0,), camera_moving=((6, 8),))
    told = cli("count", video, "car", *LINE).err
    assert "cuts at 0:04.0" in told
    assert "moves at 0:06.0" in told
    assert "fixed to the picture" in told


def test_without_a_line_it_draws_the_paths(road, cli):
    outcome = cli("count", road, "truck")
    assert outcome.out == '"truck": 1 in all, 1 at most at once\n'
    assert Image.open(outcome.err.rpartition(" in ")[2].strip()).width > 1000


def test_the_sheet_has_a_crop_of_each_crossing_and_the_video_has_the_line(road, cli, tmp_path):
    sheet, video = tmp_path / "sheet.png", tmp_path / "boxes.mp4"
    assert cli("count", road, "vehicle", *LINE, "--sheet", sheet, "--render", video).status == 0
    footage = np.abs(np.asarray(Image.open(sheet), int) - (40, 90, 90) * np.array(1.55)).max(2) < 15
    assert round(footage.sum() / 160**2) == 2
    frames = read_frames(video)
    assert len(frames) == 40
    assert frames[0][100, 320].tolist() == pytest.approx([255, 225, 0], abs=45)
    assert frames[0][100, 100].tolist() == pytest.approx(read_frames(road)[0][0, 0], abs=5)


def test_names_stay_text_in_spreadsheets(road, tmp_path):
    counts = vidwhen.count(road, "-truck", lines={"=1+1": (0.5, 0, 0.5, 1)})
    counts.export(table := tmp_path / "each.csv", format="crossings")
    assert [(r["text"], r["line"], r["time"]) for r in rows_of(table)] == [
        ("'-truck", "'=1+1", "6")
    ]
    counts.export(book := tmp_path / "counts.xlsx")
    cells = openpyxl.load_workbook(book).active[2]
    assert [(cell.value, cell.data_type) for cell in cells[:2]] == [("-truck", "s"), (1, "n")]


def test_tracks_written_for_motchallenge_count_the_same_when_read(road, cli, tmp_path):
    file = tmp_path / "tracks.txt"
    first = cli("count", road, "anything", *LINE, "--export", file, "--json").json["counts"][0]
    assert file.read_text().startswith("1,1,28.80,40.80,6.40,4.80,1,-1,-1,-1\n")
    again = cli("count", road, "things", *LINE, "--tracks", file, "--json").json["counts"][0]
    assert (again["total"], again["parked"]) == (first["total"], first["parked"]) == (4, 1)
    assert again["crossings"][:3] == first["crossings"][:3]


CLEAN = "1,7,6.5,20,6,6,1,-1,-1,-1\n3,7,51.5,20,6,6,1,-1,-1,-1\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", " "),
        CLEAN.replace(",", ";").replace(".", ","),
        "\ufeffframe,id,x,y,w,h\r\n\r\n" + CLEAN.replace("\n", "\r\n"),
        "3.0, 7.0, 51.5, 20, 6, 6\n1,7,6.5,20,6,6",
    ],
)
def test_spellings_of_a_file_of_tracks(road, tmp_path, text):
    (file := tmp_path / "tracks.txt").write_text(text, "utf-8")
    (crossing,) = vidwhen.count(road, "car", lines=LINE[1], tracks=file)[0].crossings
    assert (crossing.track, crossing.time, crossing.direction) == (7, 0.5, "right")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "4,7,x,20,6,6", "line 3"),
        (CLEAN + "3,7,1,1,6,6", "second box"),
        (CLEAN + "900,7,1,1,6,6", "frame 900"),
        ("0,7,1,1,6,6", "from 1"),
        ("1,-1,1,1,6,6,0.9", "detections"),
        ("1,7,900,500,60,60", "64 by 48"),
        ("hello", "line 1"),
    ],
)
def test_bad_tracks_are_refused(road, cli, tmp_path, text, cause):
    (file := tmp_path / "tracks.txt").write_text(text)
    cli("count", road, "car", "--tracks", file).assert_refused("tracks.txt", cause)


def test_bad_requests_are_refused_and_nothing_is_written_over(road, cli, tmp_path):
    add_tracks(None, sound := tmp_path / "sound.m4a", tone(1, 0, 1))
    (kept := tmp_path / "kept.csv").write_text("mine")
    (tmp_path / "nothing").mkdir()
    cli("count", sound, "car").assert_refused("sound.m4a", "only sound")
    cli("count", tmp_path / "nothing", "car").assert_refused("no videos")
    cli("count", tmp_path / "gone.mp4", "car").assert_refused("no such file")
    cli("count", road, " ").assert_refused("is empty")
    cli("count", road, "car", "--line", "0,0,2,2").assert_refused("outside the picture")
    cli("count", road, "car", "--every", "0").assert_refused("interval")
    cli("count", road, "car", "--export", kept).assert_refused("--overwrite")
    cli("count", road, "car", "--render", road, "--overwrite").assert_refused("one of the inputs")
    cli("count", road, "car", "--sheet", tmp_path / "a.doc").assert_refused(".png")
    assert kept.read_text() == "mine"
