import json
import subprocess
import sys

import av
import pytest

from tests.videos import BLUE, RED, write_cards


@pytest.fixture
def video(tmp_path):
    return write_cards(tmp_path / "a.mp4", 20, [(3, 7, BLUE), (12, 16, RED)])


def test_find_prints_a_table_and_the_fixed_json(cli, video):
    assert "0:12.0  0:16.0" in cli("find", video, "a plain red screen").out.splitlines()[2]
    document = cli("find", "--top", 2, video, "a plain red screen", "--json").json
    assert document["query"] == "a plain red screen"
    released = ["video", "start", "end", "score", "matched", "quote", "missing"]
    keys = [
        *released,
        "id",
        "verified",
        "shows",
        "lacks",
        "recorded_at",
        "recorded_source",
        "min_score",
        "rough",
        *("speaker", "box", "track", "continues"),
        "found",
    ]
    assert [list(moment) for moment in document["moments"]] == [keys] * 2
    assert document["moments"][0]["video"] == str(video)


def test_info(cli, video):
    document = cli("info", video, "--json").json
    assert (document["duration"], document["width"], document["height"]) == (20, 64, 48)


def test_a_plot_shows_the_sentence_as_plain_text(cli, tiny, video, tmp_path):
    assert cli("find", video, r"$\frac{ <b>", "--plot", tmp_path / "p.png").status in (0, 1)
    with av.open(str(tmp_path / "p.png")) as picture:
        pixels = next(picture.decode(video=0)).to_ndarray(format="rgb24").astype(int)
    assert (abs(pixels - RED).max(axis=2) < 15).sum() > 1000  # the strip has the red frame


def test_predict_and_eval_agree(cli, video, tmp_path):
    labels, out = tmp_path / "labels.csv", tmp_path / "out.jsonl"
    write_cards(tmp_path / "b.mp4", 9, [(1, 4, RED)])
    labels.write_text(
        "video,start,end,text\n"
        "a.mp4,12,16,a plain red screen\nb.mp4,5,9,a plain red screen\na.mp4,3,7,a blue screen\n"
    )
    out.write_text("replaced")
    assert cli("predict", labels, "--out", out).status == 0
    lines = [json.loads(line) for line in out.read_text().splitlines()]
    assert [line["moments"][0]["start"] for line in lines] == [12, 1, 3]
    report = cli("eval", labels, "--json").json
    assert report == cli("eval", labels, "--predictions", out, "--json").json
    assert (report["queries"], report["metrics"]["R1@0.7"]) == (3, 66.67)
    assert "blind: the whole video" in cli("eval", labels).out


def test_a_cached_search_loads_no_heavy_library(cli, tiny, video):
    cli("find", video, "a card")
    heavy = "{'torch', 'av', 'matplotlib', 'onnx', 'huggingface_hub', 'scipy', 'h5py'}"
    script = (
        "import sys; from vidwhen.cli.main import main; main(sys.argv[1:]);"
        f"print(sorted({heavy} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, "find", video, "a dog"]
    assert subprocess.run(command, capture_output=True, text=True).stdout.endswith("\n[]\n")
