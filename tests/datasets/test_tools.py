"""Exports of labelling tools, laid out as those tools' own source writes them."""

import csv
import json

import pytest

from tests.datasets.test_tables import rows_of
from vidwhen import VidwhenError, VidwhenWarning
from vidwhen.datasets.read import read_labels

EATS, RUNS = ("a.mp4", "a goat eats", ((1.5, 4),)), ("a.mp4", "a goat runs", ((3, 8.25),))


@pytest.fixture
def read(tmp_path):
    (tmp_path / "a.mp4").touch()

    def read(text, name="a.txt"):
        (tmp_path / name).write_text(text, "utf-8")
        return rows_of(tmp_path / name, skip_bad_rows=True)  # a skipped row warns, and so fails

    return read


AGGREGATED = (
    "Observation id,Description,Media file,Total length,FPS,Subject,Behavior,Behavioral category,"
    "Behavior type,Start (s),Stop (s),Duration (s)\n"
    "one,at dawn,C:/Users/x/a.mp4,12.000,25.0,Billy,a goat eats,,STATE,1.500,4.000,2.500\n"
    "one,at dawn,C:/Users/x/a.mp4,12.000,25.0,Billy,a goat runs,,STATE,3.000,8.250,5.250\n"
)
TABULAR = (
    "Observation id\tone\n\nPlayer #1\ta.mp4\n\nDescription\t\nTime offset (s)\t100.0\n\n"
    "Time\tMedia file path\tTotal length\tSubject\tBehavior\tBehavioral category\tStatus\n"
    "101.500\ta.mp4\t12\tBilly\ta goat eats\t\tSTART\n"
    "103.000\ta.mp4\t12\tNan\ta goat runs\t\tSTART\n"
    "104.000\ta.mp4\t12\tBilly\ta goat eats\t\tSTOP\n"
    "108.250\ta.mp4\t12\tNan\ta goat runs\t\tSTOP\n"
)


NO_OFFSET = pytest.mark.filterwarnings("ignore:.*BORIS adds an observation's time offset")


@NO_OFFSET
@pytest.mark.parametrize(
    "text",
    [
        AGGREGATED,
        AGGREGATED.replace("Media file", "video").replace(",Behavior,", ",label,"),
        AGGREGATED.replace(",", ";").replace(".", ",").replace(",mp4", ".mp4"),
        TABULAR,
        TABULAR.replace("\t100.0", "\t1,100.0").replace("\n10", "\n1,10"),
    ],
    ids=range(5),
)
def test_boris(read, text):
    assert read(text) == [EATS, RUNS]


@NO_OFFSET
def test_boris_times_run_on_through_an_observations_videos(read):
    header = (
        "Observation id,Source,Media duration (s),Behavior,Behavior type,Time,Media file name\n"
    )
    row = "one,player #1:z.mp4;a.mp4|player #2:y.mp4,60.000;12.000|9.000,a goat eats,{},{},a.mp4\n"
    assert read(header + row.format("START", 61.5) + row.format("STOP", 64)) == [EATS]
    with pytest.warns(VidwhenWarning, match="row 3: its times run on from an earlier video"):
        assert read("b.mp4".join(AGGREGATED.rsplit("a.mp4", 1))) == [EATS]


@pytest.mark.parametrize("offset", [0, 10, -20.5, 1772344800])
@pytest.mark.parametrize("named", ["Not found", "a.mp4", "z.mp4"])
def test_boris_events_are_placed_by_their_times_whatever_video_it_names(read, offset, named):
    text = (
        "Observation id,Source,Time offset (s),Media duration (s),Behavior,Behavior type,"
        "Start (s),Stop (s),Media file name\n"
    )
    for start, end in ((22, 25), (28, 32), (39, 42)):
        times = f"{start + offset:.3f},{end + offset:.3f}"
        text += f"one,player #1:a.mp4;z.mp4,{offset},30.000;12.000,sits,STATE,{times},{named}\n"
    spans = [("a.mp4", 22, 25), ("a.mp4", 28, 30), ("z.mp4", 0, 2), ("z.mp4", 9, 12)]
    assert read(text) == [(video, "sits", ((start, end),)) for video, start, end in spans]


def test_a_boris_export_that_lacks_its_offset_says_so(read):
    text = (
        "Observation id,Source,Media duration (s),Behavior,Behavior type,Start (s),Stop (s)\n"
        "one,player #1:a.mp4,30.000,sits,STATE,{},{}\n"
    ).replace("Stop (s)", "Stop (s),Media file name")
    with pytest.warns(VidwhenWarning, match='add a column "Time offset'):
        assert read(text.format(2, 5)) == [("a.mp4", "sits", ((2, 5),))]
        with pytest.raises(VidwhenError, match="32 s to 35 s of 30 s of video: check its time"):
            read(text.format(32, 35))


@NO_OFFSET
def test_boris_events_without_a_length_are_named(read, tmp_path):
    with pytest.warns(VidwhenWarning, match="row 3: it is a point event"):
        assert read(AGGREGATED.replace("STATE,3.000,8.250,5.250", "POINT,3.000,3.000,NA")) == [EATS]
    assert len(read_labels(tmp_path / "a.txt", timed=False).examples) == 2
    with pytest.warns(VidwhenWarning, match="row 10: it has no STOP"):
        assert read(TABULAR.rpartition("108.250")[0]) == [EATS]


MEDIA = '"#file:///D:/my%20films/a.mp4 -- offset: 0, duration: 00:00:12.000 / 12.000 / 12000"\n'
SOUND = MEDIA.replace("a.mp4", "a.wav")
BY_ROW = (
    "acts\t\t00:00:01.500\t1.5\t00:00:04.000\t4.0\t00:00:02.500\t2.5\ta goat eats\n"
    "acts\t\t00:00:03.000\t3.0\t00:00:08.250\t8.25\t00:00:05.250\t5.25\ta goat runs\n"
)
BY_COLUMN = (
    '"Temps de départ - msec","Temps de départ - PAL","temps de fin - msec","acts"\n'
    '1500,00:00:01:12,4000,"a goat eats  [a1]"\n3000,00:00:03:00,8250,"a goat runs"\n'
)
EAF = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT FORMAT="3.0"><HEADER TIME_UNITS="milliseconds">
<MEDIA_DESCRIPTOR MEDIA_URL="file:///x/a.wav" MIME_TYPE="audio/x-wav"/>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///x/a.mp4" MIME_TYPE="video/mp4" TIME_ORIGIN="1000"
 RELATIVE_MEDIA_URL="./a.mp4"/></HEADER>
<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="500"/>
<TIME_SLOT TIME_SLOT_ID="t2" TIME_VALUE="3000"/></TIME_ORDER>
<TIER TIER_ID="acts"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">
<ANNOTATION_VALUE>a goat eats</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="gloss"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a2" ANNOTATION_REF="a1">
<ANNOTATION_VALUE>hay</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", BY_ROW),
        ("a.csv", BY_COLUMN),
        ("a.csv", BY_COLUMN.replace("msec", "MSEC ").replace("8250", '"8,250"')),
        ("other.txt", MEDIA + SOUND + "\n" + BY_ROW),
        ("other.csv", MEDIA + BY_COLUMN),
        ("other.txt", BY_ROW.replace("\t\t", "\t01\t").replace("\n", "\ta.eaf\t/x/a.eaf\n")),
        ("other.txt", '"#a.eaf"\n' + BY_ROW),
        ("other.txt", MEDIA + "acts\t1500\t4000\ta goat eats\nacts\t3000\t8250\ta goat runs\n"),
    ],
    ids=range(8),
)
def test_elan_text(read, name, text):
    assert read(text, name) == [EATS, RUNS]


def test_elan_text_keeps_quotation_marks_and_numbers(read):
    text = BY_ROW.replace("a goat eats", '"cut').replace("a goat runs", "27")
    assert [text for _, text, _ in read(text)] == ['"cut', "27"]


def test_a_table_that_only_lacks_its_header_is_not_elans(read):
    with pytest.raises(VidwhenError, match="no header"):
        read("a.mp4\t1.5\t4.0\ta goat eats\n")


def test_an_elan_document_and_its_tiers(read):
    with pytest.warns(VidwhenWarning, match="2 tiers.*acts, gloss"):
        assert read(EAF, "other.eaf") == [EATS, ("a.mp4", "hay", EATS[2])]


REGIONS = [
    {"start": 1.5, "end": 4, "labels": ["a goat eats"]},
    {"start": 3, "end": 8.25, "labels": ["a goat runs"]},
]


def task(*values, ids="abc", **data):
    results = [{"id": name, "value": value} for name, value in zip(ids, values, strict=False)]
    data = {"video_url": "/data/upload/3/0c1d2e3f-a.mp4"} | data
    return {"id": 1, "data": data, "annotations": [{"result": results, "was_cancelled": False}]}


@pytest.mark.parametrize(
    "url", ["/data/upload/3/0c1d2e3f-a.mp4", "/data/local-files/?d=films%2Fa.mp4", "s3://b/a.mp4?x"]
)
def test_label_studio_in_its_three_forms(read, tmp_path, url):
    assert read(json.dumps([task(*REGIONS, video_url=url)])) == [EATS, RUNS]
    flat = {"video_url": url, "id": 1, "label": REGIONS, "annotator": 1, "annotation_id": 7}
    assert read(json.dumps([flat], indent=2)) == [EATS, RUNS]
    with (tmp_path / "flat.csv").open("w", newline="") as file:
        csv.writer(file).writerows([flat, (flat | {"label": json.dumps(REGIONS)}).values()])
    assert rows_of(tmp_path / "flat.csv") == [EATS, RUNS]


def test_label_studio_prefers_typed_text_and_names_what_it_cannot_use(read):
    typed = {"start": 1.5, "end": 4, "text": ["a goat eats"]}
    tasks = [
        task(REGIONS[0] | {"labels": ["act"]}, typed, {"choices": ["dark"]}, ids="aab"),
        task(),
    ]
    with pytest.warns(VidwhenWarning, match="region 2: it is not a stretch.*item 2: it has no"):
        assert read(json.dumps(tasks)) == [EATS]


def test_label_studios_frames_need_a_rate(read):
    frames = {"ranges": [{"start": 37, "end": 96}], "timelinelabels": ["a goat eats"]}
    with pytest.raises(VidwhenError, match=r"frameRate.*a-24fps.json"):
        read(json.dumps([task(frames)]), "a.json")
    assert read(json.dumps([task(frames)]), "a-24fps.json") == [EATS]
    assert read(json.dumps([task(frames, fps=24)]), "a.json") == [EATS]


def flat(regions, **fields):
    return {"video": "a.mp4", "label": regions, "annotator": 1, "annotation_id": 1} | fields


EVENTS = [region | {"labels": ["Event"]} for region in REGIONS]
TWO_LINES = {"start": 3, "end": 8.25, "text": ["a goat runs", "hay"]}


def saved_flat(tmp_path, record, name):
    with (tmp_path / name).open("w", newline="") as file:
        if name.endswith("json"):
            json.dump([record], file)
        else:
            cells = (json.dumps(v) if isinstance(v, list) else v for v in record.values())
            csv.writer(file).writerows([record, cells])
    return tmp_path / name


@pytest.mark.parametrize("name", ["flat.json", "flat.csv"])
@pytest.mark.parametrize(
    ("record", "rows"),
    [
        (flat(EVENTS[:1], text="a goat eats"), [EATS]),
        (flat(EVENTS, transcription=["a goat eats", "a goat runs"]), [EATS, RUNS]),
        (flat(EVENTS, text=["a goat eats", TWO_LINES]), [EATS, RUNS, ("a.mp4", "hay", RUNS[2])]),
        (flat(EVENTS[1:], what=[TWO_LINES]), [RUNS, ("a.mp4", "hay", RUNS[2])]),
        (flat(REGIONS, title="My goats", text=""), [EATS, RUNS]),
    ],
)
def test_label_studios_bare_text_finds_its_region(tmp_path, name, record, rows):
    assert rows_of(saved_flat(tmp_path, record, name)) == rows


@pytest.mark.parametrize("name", ["flat.json", "flat.csv"])
@pytest.mark.parametrize(
    "record",
    [
        flat(EVENTS, text="a goat eats"),
        flat(EVENTS[:1], what="a goat eats"),
        flat(EVENTS, what=["eats", "runs"]),
        flat(EVENTS[:1], text="a goat eats", description="dawn"),
    ],
)
def test_label_studios_bare_text_that_cannot_be_placed_is_refused(tmp_path, name, record):
    with pytest.raises(VidwhenError, match=r"may be typed text.*export it as JSON"):
        rows_of(saved_flat(tmp_path, record, name))
