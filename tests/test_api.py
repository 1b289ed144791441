"""The Python interface, and the options that every way in shares."""

import json
from contextlib import contextmanager
from datetime import timedelta

import numpy as np
import pytest
from PIL import Image

import vidwhen
from tests.made_data import MadeData
from tests.videos import BLUE, RED, card, read_frames, write_cards
from vidwhen.media import probe


@pytest.fixture
def video(tmp_path):
    return write_cards(tmp_path / "a.mp4", 30, [(3, 7, RED), (12, 16, BLUE), (22, 26, RED)], rate=2)


def spans(moments):
    return [(moment["start"], moment["end"]) for moment in moments]


def test_find_and_search_take_the_same_options_and_give_the_same_answers(video, tmp_path, cli):
    cli("index", video)
    Image.fromarray(card(BLUE)).save(tmp_path / "blue.png")
    (tmp_path / "s.txt").write_text("a plain blue screen\na plain red screen\n")

    def both(*flags):
        found = cli("find", video, *flags, "--top", 3, "--json").json
        del found["frames_encoded"], found["stopped_early"]
        assert cli("search", *flags, "--top", 3, "--json").json == found | {"incomplete": 0}
        return found

    assert spans(both("--like", tmp_path / "blue.png")["moments"])[0] == (12, 16)
    alike = spans(both("--like", video, "--like-from", 3, "--like-to", 7)["moments"])
    assert alike[0] == (22, 26) and (3, 7) not in alike
    rest = spans(
        both("a screen of one bright colour", "--without", "a plain red screen")["moments"]
    )
    assert (12, 16) in rest and not {(3, 7), (22, 26)} & set(rest)
    blue, red = both("--sentences", tmp_path / "s.txt")["results"]
    assert spans(blue["moments"])[0] == (12, 16) and set(spans(red["moments"])[:2]) == {
        (3, 7),
        (22, 26),
    }
    by_flags = ("--like", video, "--like-from", 3, "--like-to", 7, "--top", 3, "--json")
    assert spans(cli("search", *by_flags).json["moments"]) == alike


def test_predict_gives_what_find_gives_with_subtitles_too(video, tmp_path, tiny, cli):
    video.with_suffix(".srt").write_text("1\n00:00:08,000 --> 00:00:10,000\nLunch is ready.\n")
    (tmp_path / "labels.csv").write_text("video,text\na.mp4,lunch is ready\n")
    cli("predict", tmp_path / "labels.csv", "--out", tmp_path / "out")
    predicted = json.loads((tmp_path / "out").read_text())["moments"]
    found = vidwhen.find(video, "lunch is ready", 10)
    assert [tuple(m.values()) for m in predicted] == [(m.start, m.end, m.score) for m in found]
    assert (8, 10) in spans(predicted)


def test_a_command_probes_a_file_once(video, tmp_path, tiny, cli, monkeypatch):
    (tmp_path / "labels.csv").write_text("video,start,end,text\na.mp4,3,7,a card\n")
    measure, probed = probe.VideoInfo, []
    monkeypatch.setattr(probe, "VideoInfo", lambda **fields: probed.append(1) or measure(**fields))
    assert cli("eval", tmp_path / "labels.csv").status == 0
    outputs = ("--export", tmp_path / "a.edl", "--plot", tmp_path / "a.png")
    assert cli("find", video, "a card", *outputs).status in (0, 1)
    assert len(probed) == 1


def test_many_sentences_stills_progress_and_exports(video, tmp_path, tiny):
    done = {}

    @contextmanager
    def progress(label, total):
        yield lambda amount: done.update({label: done.get(label, 0) + amount / total})

    opened = vidwhen.Video(video, progress=progress)
    each = opened.find_each(["a dog", "a cat"], 2)
    assert each == [vidwhen.find(video, "a dog", 2), opened.find("a cat", 2)]
    assert [done["Watching a.mp4"], done["Answering"]] == pytest.approx([1, 1])
    edges, values = opened.curve("a dog")
    assert (edges[0], edges[-1], len(edges)) == (0, opened.recording.info.duration, len(values) + 1)

    picture = vidwhen.still(video, "0:13", height=24)
    assert picture.shape == (24, 32, 3) and np.abs(picture.astype(int) - BLUE).max() < 10
    blue = vidwhen.Moment(str(video), 12, 16, 1)
    clip, table = vidwhen.export([("blue", blue)], tmp_path / "a.json", clips=tmp_path / "clips")
    assert json.loads(table.read_text())["moments"][0]["text"] == "blue"
    assert len(read_frames(clip)) == 8
    with pytest.raises(vidwhen.VidwhenError, match="already exists"):
        vidwhen.export([blue], table)


def test_labels_and_recordings_of_a_library(video, tmp_path, tiny):
    with vidwhen.Library(tmp_path / "library") as library:
        library.index(video)
        ((moment,),) = library.search_each(["a dog"], 1)
        assert library.recordings() == [library.recording(moment.id)]
        label = library.add_label(moment.id, "0:03", 7, "a red card")
        assert library.labels() == [label] and (label.video, label.start) == (str(video), 3)
        assert library.curve(moment.id, "a dog", 0, 30) == vidwhen.Video(video).curve("a dog")
        library.remove_label(label.number)
        with pytest.raises(vidwhen.VidwhenError, match="no labels"):
            library.train()
        with pytest.raises(vidwhen.VidwhenError, match="not in the library"):
            library.recording("0" * 64)


def test_training(tmp_path):
    made, lines = MadeData(tmp_path), []
    labels, given = made.plain("train.csv", 12), {"features": made.features, "backbone": "dtsg"}
    result = vidwhen.train(
        labels, tmp_path / "m", config=made.settings(), epochs=1, log=lines.append, **given
    )
    assert (result["model"], result["epochs"], len(lines)) == (str(tmp_path / "m"), 1, 1)
    with pytest.raises(vidwhen.VidwhenError, match="widht: there is no such setting"):
        vidwhen.train(labels, tmp_path / "m", config={"widht": 8}, **given)


@pytest.mark.parametrize("start", ["0:12", "12s", timedelta(seconds=12), np.float32(12)])
def test_a_time_may_be_spelled_in_several_ways(video, tiny, start):
    assert vidwhen.find(video, "a card", start=start) == vidwhen.find(video, "a card", start=12)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"video": None}, "`video` must be a path"),
        ({"text": ["a dog", "a cat"]}, "`text` must be one sentence"),
        ({"text": None}, "either a sentence"),
        ({"top": "3"}, "`top` must be a whole number"),
        ({"start": "soon"}, "`start`: 'soon' is not a time"),
        ({"end": [3]}, "`end` must be seconds"),
        ({"end": float("nan")}, "later end"),
        ({"quality": 3}, "no quality 3"),
        ({"model": 3}, "`model` must be a path"),
        ({"encoder": 3}, "`encoder` must be"),
        ({"without": b"cats"}, "`without` must be one sentence"),
    ],
)
def test_a_wrong_argument_is_named_before_any_work(tmp_path, arguments, cause):
    with pytest.raises(vidwhen.VidwhenError, match=cause):
        vidwhen.find(**{"video": tmp_path / "absent.mp4", "text": "a dog"} | arguments)
