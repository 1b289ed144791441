"""Floors on footage that nothing was fitted to, so that a change which loses ten points fails.

Each is eight or nine points under what was measured, which leaves room for rounding.
"""

import csv

import pytest

THREE_HOMES = ["OB660", "R5WMI", "RG0JH"]
MISSED = pytest.mark.xfail(strict=True, reason="about 30: two moments go to an end of their video")


@pytest.mark.parametrize(
    ("table", "videos", "floor"),
    [
        ("reels/test.csv", ["test00", "test01"], 65),
        pytest.param("takes/test.csv", THREE_HOMES, 35, marks=MISSED),
        ("takes/test.csv", [*THREE_HOMES, "9M48H", "BM3UJ", "LEG82", "XJU8U", "ZFT06"], 35),
        ("falls/labels.csv", [f"fall-{number}-cam0" for number in range(13, 30, 2)], 50),
    ],
    ids=["reels", "three homes", "homes", "falls"],
)
def test_mean_iou_stays_above_its_floor(data, tmp_path, cli, table, videos, floor):
    with (data / table).open(encoding="utf-8", newline="") as file:
        rows = [[(data / table).parent / row[0], *row[1:4]] for row in csv.reader(file)]
    with (tmp_path / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        chosen = [row for row in rows if row[0].stem in videos]
        csv.writer(file).writerows([("video", "start", "end", "text"), *chosen])
    report = cli("eval", tmp_path / "labels.csv", "--json").json
    assert report["videos"] == len(videos)
    assert report["metrics"]["mIoU"] > floor
