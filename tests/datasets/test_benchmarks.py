import csv
import json

import pytest

from vidwhen import VidwhenError, VidwhenWarning
from vidwhen.datasets.read import read_labels

pytestmark = pytest.mark.filterwarnings("ignore:.*skipped", category=VidwhenWarning)


@pytest.mark.parametrize(
    ("name", "kind", "usable", "skipped"),
    [
        ("charades/charades_sta_train.txt", "charades-sta", 12_404, 4),
        ("charades/charades_sta_test.txt", "charades-sta", 3_720, 0),
        ("charades-cd/charades_test_ood.json", "charades-cd", 3_372, 3),  # three start past the end
        ("activitynet/train.json", "activitynet", 37_417, 4),
        ("activitynet/val_1.json", "activitynet", 17_505, 0),
        ("activitynet/val_2.json", "activitynet", 17_031, 0),
        ("tacos/test.json", "tacos", 4_001, 0),
        ("tacos-scdm/test.json", "tacos-scdm", 4_083, 0),
        ("tacos-scdm/train.json", "tacos-scdm", 10_146, 0),
        ("youcook2/youcookii_annotations_trainval.json", "youcook2", 13_829, 0),
        ("qvhighlights/highlight_val_release.jsonl", "qvhighlights", 1_550, 0),
    ],
)
def test_each_benchmark_is_told_by_its_content(data, name, kind, usable, skipped):
    labels = read_labels(data / name)
    assert (labels.kind, len(labels.examples), len(labels.skipped)) == (kind, usable, skipped)
    assert all(0 < example.duration < 1_500 for example in labels.examples)


@pytest.mark.parametrize(
    ("names", "scenes"),
    [
        (
            ["charades/charades_sta_train.txt", "charades/charades_sta_test.txt"],
            {"Living room": (974, 2355), "Bathroom": (466, 1157), "Kitchen": (1091, 2663)}
            | {"Bedroom": (1050, 2581)},
        ),
        (
            ["activitynet/train.json", "activitynet/val_1.json"],
            {"Eating and drinking Activities": (967, 3962), "Personal Care": (1212, 4665)}
            | {"Household Activities": (2939, 10_992)}
            | {"Socializing, Relaxing, and Leisure": (2918, 10_155)}
            | {"Sports, Exercise, and Recreation": (6890, 25_152)},
        ),
        (
            ["youcook2/youcookii_annotations_trainval.json"],
            {"America": (518, 3701), "European": (573, 4518), "East Asia": (397, 2978)},
        ),
    ],
)
def test_analyze_gives_the_known_scene_counts(data, cli, names, scenes):
    found = cli("analyze", *(data / name for name in names), "--json").json["scenes"]
    assert {name: (found[name]["videos"], found[name]["queries"]) for name in scenes} == scenes


def test_charades_takes_scenes_from_beside_it_and_names_bad_lines(tmp_path):
    path = tmp_path / "anything"
    path.write_text("A1 1.5 4.0##a dog.\r\n\r\nA1 9 2##a cat\r\nrubbish\r\nA1 0 3##a cow\r\n")
    with pytest.warns(VidwhenWarning, match="Charades_v1_train.csv"):
        assert read_labels(path, skip_bad_rows=True).examples[0].scene is None
    (tmp_path / "rooms.csv").write_text("ID;Scene;Length\nA1;Hall;30.5\n")
    with pytest.raises(VidwhenError, match="2 of 4 rows cannot be used"):
        read_labels(path)
    labels = read_labels(path, skip_bad_rows=True)
    first = labels.examples[0]
    assert (first.spans, first.scene, first.duration) == (((1.5, 4),), "Hall", 30.5)
    assert [fault[:6] for fault in labels.skipped] == ["line 3", "line 4"]


def test_activitynet_scenes_come_from_the_official_taxonomy(tmp_path):
    names = ["Root", "Sports", "Ball games", "Cricket"]
    nodes = [{"nodeId": n, "nodeName": name, "parentId": n - 1} for n, name in enumerate(names)]
    nodes[0]["parentId"] = None
    videos = {"abc": {"annotations": [{"label": "Cricket"}]}, "withheld": {"annotations": []}}
    (tmp_path / "official.json").write_text(json.dumps({"database": videos, "taxonomy": nodes}))
    entry = {"duration": 9, "timestamps": [[0, 3], None], "sentences": [" A man bats.", "Oops"]}
    (tmp_path / "train.json").write_text(json.dumps({"v_abc": entry, "v_bad": []}))
    labels = read_labels(tmp_path / "train.json", skip_bad_rows=True)
    assert [(e.text, e.scene) for e in labels.examples] == [("A man bats.", "Sports")]
    assert len(labels.skipped) == 2
    with pytest.raises(VidwhenError, match="taxonomy"):
        read_labels(tmp_path / "official.json")


@pytest.mark.parametrize("length", [{"fps": 29.4, "num_frames": 2940}, {"duration": 2940}])
def test_both_tacos_versions_count_frames(tmp_path, length):
    entry = {"timestamps": [[294, 588]], "sentences": ["she cuts"]} | length
    (tmp_path / "a").write_text(json.dumps({"s13-d21.avi": entry}))
    (example,) = read_labels(tmp_path / "a").examples
    assert (*example.spans[0], example.duration) == pytest.approx((10, 20, 100))


def test_analyze_draws_its_figures(cli, tmp_path):
    rows = "a,0,2,a man opens a door,9,Hall\nb,3,9,$a woman$ washes a cup,9,Kitchen\n"
    (tmp_path / "l.csv").write_text("video,start,end,text,duration,scene\n" + rows)
    assert cli("analyze", tmp_path / "l.csv", "--plots", tmp_path / "p").status == 0
    names = {"word-ratios", "vocabulary-overlap", "positions", "long-tail"}
    assert {path.stem for path in (tmp_path / "p").iterdir()} == names


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_charades_actions_are_named_by_their_classes(tmp_path, separator):
    rows = [
        ["ID", "subject", "scene", "script", "actions", "length"],
        ["A1", "S", "Hall", "In, and out.", "c001 1.5 4.00;c000 0.00 9.00", "8.5"],
        ["B2", "S", "Yard", "Nothing.", "", "20"],
    ]
    with (path := tmp_path / "Charades_v1_test.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    with pytest.raises(VidwhenError, match=r"Charades_v1_classes\.txt"):
        read_labels(path)
    (tmp_path / "Charades_v1_classes.txt").write_bytes(b"c000 Holding a cup\r\nc001 Sneezing\r\n")
    found = [(e.video, e.text, e.spans, e.scene, e.duration) for e in read_labels(path).examples]
    assert found == [
        ("A1", "Sneezing", ((1.5, 4),), "Hall", 8.5),
        ("A1", "Holding a cup", ((0, 9),), "Hall", 8.5),
    ]
