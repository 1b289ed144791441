import csv
import json

import openpyxl
import pytest
from PIL import Image

import vidwhen
from tests.counting.staging import passing, thing
from vidwhen import VidwhenWarning


@pytest.fixture
def yard(stage):
    stage.video("card/2026-03-01_23-00-00.mp4", 10, passing("rain", 1, 2))
    return stage.video(
        "card/2026-03-01_22-00-00.mp4",
        60,
        thing("car", (0, 0.5, 0.9), (60, 0.5, 0.9), moves=False),
        passing("fox", 2, 6),
        passing("fox", 3, 7, y=0.2),
        passing("fox", 8, 10),
        passing("person", 20, 26),
        passing("bicycle", 20, 26, y=0.55),
        passing("cat", 40, 45),
        passing("cat", 50, 55),
    )


def summary(events):
    return [(event.start, event.end, event.what, event.most_at_once) for event in events]


def test_each_visit_is_a_row_and_the_other_files_are_empty(yard, cli, tmp_path):
    found = cli("events", yard.parent, "--json", "--sheet", sheet := tmp_path / "night.png").json
    names = ("video", "start", "end", "what", "most_at_once")
    assert [[event[name] for name in names] for event in found["events"]] == [
        [str(yard), 2, 10, "fox", 2],
        [str(yard), 20, 26, "person", 1],
        [str(yard), 40, 45, "cat", 1],
        [str(yard), 50, 55, "cat", 1],
    ]
    assert found["events"][0]["recorded_at"].startswith("2026-03-01T22:00:02")
    assert found["empty"] == [str(yard.with_name("2026-03-01_23-00-00.mp4"))]
    assert Image.open(sheet).width > 4 * 160
    assert cli("events", yard.parent).out.endswith("(1):\n  2026-03-01_23-00-00.mp4\n")
    assert (outcome := cli("events", found["empty"][0])).status == 0
    assert outcome.out == "Nothing happens.\n"


@pytest.mark.parametrize(("gap", "starts"), [(0, [2, 8, 20, 40, 50]), (5.5, [2, 20, 40])])
def test_the_gap_decides_what_is_one_event(yard, gap, starts):
    assert [event.start for event in vidwhen.events(yard, gap=gap)] == starts


def test_a_car_that_parks_arrives_and_leaves_but_a_deer_that_lies_down_stays(stage):
    path = [(0, 0.1, 0.5), (5, 0.5, 0.5), (110, 0.5, 0.5), (115, 0.9, 0.5)]
    events = vidwhen.events(stage.video("a.mp4", 120, thing("car", *path), thing("deer", *path)))
    spans = sorted((event.what, event.start, event.end) for event in events)
    assert [what for what, _, _ in spans] == ["car", "car", "deer"]
    assert [*spans[0][1:], *spans[1][1:], *spans[2][1:]] == pytest.approx(
        [0, 5, 110, 115, 0, 115], abs=2
    )


def test_what_looks_like_nothing_is_an_event_only_if_it_gets_somewhere(stage):
    leaves = thing("leaves", (0, 0.2, 0.2), (4, 0.25, 0.2), (9, 0.2, 0.2))
    video = stage.video("a.mp4", 30, leaves, passing("shadow", 15, 25))
    assert summary(vidwhen.events(video)) == [(15, 25, "something", 1)]


def test_a_visit_across_files_is_one(stage):
    first = stage.video(
        "a_2026-03-01_10-00-00.mp4", 10, thing("dog", (6, 0.1, 0.5), (10, 0.4, 0.5))
    )
    stage.video("a_2026-03-01_10-00-10.mp4", 10, thing("dog", (0, 0.4, 0.5), (10, 0.6, 0.5)))
    stage.video("a_2026-03-01_10-00-20.mp4", 10, thing("dog", (0, 0.6, 0.5), (3, 0.9, 0.5)))
    events = vidwhen.events(stage.folder)
    assert (summary(events), events[0].video, events.empty) == ([(6, 23, "dog", 1)], str(first), [])
    assert [(part.start, part.end) for part in events[0].parts] == [(6, 10), (0, 10), (0, 3)]


def test_a_file_that_was_not_seen_whole_is_not_called_empty(yard, stage):
    assert vidwhen.events(yard, since="22:00:57", until="22:30").empty == []
    with pytest.warns(VidwhenWarning, match="damaged"):
        assert vidwhen.events(stage.video("a.mp4", 10, unreadable=((2, 9),))).empty == []


def test_one_of_gives_a_name_or_other_and_parts_what_surely_differs(yard, stage):
    events = vidwhen.events(yard, one_of="Fox, badger,bicycle")
    assert [event.what for event in events] == ["Fox", "bicycle", "other", "other"]
    assert all(event.runner_up not in (None, event.what) for event in events)
    together = stage.video("b.mp4", 10, passing("fox", 1, 8), passing("badger", 2, 6, y=0.2))
    assert summary(vidwhen.events(together, one_of=["fox", "badger"])) == [
        (1, 8, "fox", 1),
        (2, 6, "badger", 1),
    ]


def corrected_table(yard, path, changes):
    vidwhen.events(yard.parent).export(path)
    rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
    for row, name in changes.items():
        rows[row][3] = name
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["My yard"], [], *rows])
    return path


def test_a_corrected_row_teaches_its_look_alikes_here_and_on_other_nights(yard, stage, tmp_path):
    table = corrected_table(yard, tmp_path / "events.csv", {2: "nothing", 3: "Tibbles"})
    events = vidwhen.events(yard, teach=table)
    assert [(event.what, event.corrected) for event in events] == [
        ("fox", False),
        ("Tibbles", True),
        ("Tibbles", False),
    ]
    later = stage.video("later.mp4", 20, passing("cat", 1, 5), passing("fox", 10, 15))
    events = vidwhen.events(later, teach=table)
    assert [(event.what, event.group) for event in events] == [
        ("Tibbles", "animal"),
        ("fox", "animal"),
    ]
    assert events[0].runner_up == "cat"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("video,start,end,what,suggested\na.mp4,1,2,fox,fox", "no corrected row"),
        ("video,start,end,what\na.mp4,1,soon,fox", "row 2"),
        ("video,start,end,what\na.mp4,1,2,", "strike"),
        ("video,start,end,what\ngone.mp4,1,2,fox", "gone.mp4 is not there"),
        ("video,start,start,end,what\na.mp4,1,1,2,fox", "two 'start' columns"),
        ("file,name\na.mp4,fox", "video,start,end,what"),
    ],
)
def test_bad_corrections_are_refused(yard, cli, tmp_path, text, cause):
    (table := tmp_path / "names.csv").write_text(text)
    cli("events", yard, "--teach", table).assert_refused("names.csv", cause)


def test_a_correction_of_no_event_is_told(yard):
    with pytest.warns(VidwhenWarning, match="no event at 0:30"):
        vidwhen.events(yard, teach=[(yard, 30, 35, "fox")])


def test_boris_gets_a_start_and_a_stop_for_each_event(yard, cli, tmp_path):
    vidwhen.events(yard.parent).export(file := tmp_path / "yard.boris")
    project = json.loads(file.read_text())
    codes = [(each["code"], each["type"]) for each in project["behaviors_conf"].values()]
    assert codes == [(name, "State event") for name in ("cat", "fox", "person")]
    first, empty = project["observations"].values()
    assert (first["file"]["1"], empty["events"]) == ([str(yard)], [])
    assert first["events"][:2] == [[2, "", "fox", "", "most at once: 2"], [10, "", "fox", "", ""]]
    export = ("--format", "boris", "--export", book := tmp_path / "yard.xlsx")
    cli("events", yard.parent, *export).assert_refused("one observation", ".boris")
    assert cli("events", yard, *export).status == 0
    header, *rows = openpyxl.load_workbook(book).active.values
    assert header == ("time", "subject", "code", "modifier", "comment")
    assert [row[0] for row in rows] == [2, 10, 20, 26, 40, 45, 50, 55]


def test_camtrap_dp_observations(yard, stage, cli, tmp_path):
    export = ("--format", "camtrap-dp", "--export", file := tmp_path / "observations.csv")
    cli("events", stage.video("a.mp4", 2), *export).assert_refused("a.mp4", "--recorded-at")
    assert cli("events", yard.parent, "--one-of", "fox (Vulpes vulpes)", *export).status == 0
    rows = list(csv.DictReader(file.read_text("utf-8").splitlines()))
    assert (len(rows[0]), len({row["observationID"] for row in rows})) == (28, 5)
    names = ("deploymentID", "observationLevel", "observationType", "scientificName", "count")
    assert [[rows[place][name] for name in names] for place in (0, 1, 4)] == [
        ["card", "event", "animal", "Vulpes vulpes", "2"],
        ["card", "event", "human", "", "1"],
        ["card", "event", "blank", "", ""],
    ]
    assert (rows[0]["eventStart"][:19], len(rows[0]["eventEnd"])) == ("2026-03-01T22:00:02", 25)
