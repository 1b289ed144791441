"""What users stored with an earlier release must still open, and still answer.

The fixtures were trained on generated data. Never make them again: add a folder for a new version.
"""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import vidwhen
from tests.videos import BLUE, GREEN, RED, write_cards
from vidwhen.encoders.siglip.encoder import SiglipEncoder
from vidwhen.localize.trained.manifest import ModelManifest
from vidwhen.localize.zero_shot import localizer
from vidwhen.localize.zero_shot.params import RELEASE_0_1
from vidwhen.training.save import read_network

FIXTURES = Path(__file__).parent / "fixtures"
RELEASE = FIXTURES / "release-0.1"
RECORDED = json.loads((RELEASE / "answers.json").read_text())
LATER = FIXTURES / "release-0.2"
RECORDED_LATER = json.loads((LATER / "answers.json").read_text())


@pytest.fixture
def released(tmp_path, monkeypatch):
    work_in_copy(RELEASE, tmp_path, monkeypatch)


def work_in_copy(release, tmp_path, monkeypatch):
    """Works in a copy of what a release stored, with sentences embedded as they were then.

    That leaves nothing to this processor's rounding, so scores can be compared exactly.
    """
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "release"))
    with np.load("embeddings.npz") as archive:
        recorded = dict(archive)
    embed = SiglipEncoder.embed_text

    def embed_text(self, sentence):
        return recorded[sentence] if sentence in recorded else embed(self, sentence)

    monkeypatch.setattr(SiglipEncoder, "embed_text", embed_text)
    monkeypatch.setattr(localizer, "query_bank", lambda *_: recorded["bank"])
    return Path.cwd()


@pytest.mark.parametrize("command", RECORDED)
def test_what_release_0_1_stored_gives_the_answers_that_it_gave(
    released, cli, monkeypatch, command
):
    if "--model" not in command:
        # A library stores no scorer, and the default has improved. With the old one, nothing moves.
        monkeypatch.setattr(localizer, "params_for", lambda _: RELEASE_0_1)
    if command.startswith("predict"):
        assert cli(*shlex.split(command), "--out", "out.jsonl").status == 0
        documents = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    else:
        documents = [cli(*shlex.split(command), "--json").json]
    assert_same_answers(documents, RECORDED[command])


def assert_same_answers(documents, recorded):
    moments = [moment for document in documents for moment in document["moments"][:3]]
    answers = np.array([[moment["start"], moment["end"], moment["score"]] for moment in moments])
    recorded = np.array(recorded)
    # Weak guesses lie in stretches of one grey, where spans tie, so only their scores count.
    clear = recorded[:, 2] > 0.3
    assert answers[clear] == pytest.approx(recorded[clear], abs=1e-3)
    assert answers[:, 2] == pytest.approx(recorded[:, 2], abs=0.01)


def test_todays_scorer_finds_the_same_matches_in_a_released_library(released):
    with vidwhen.Library("library") as library:
        red, dog = (
            library.search(text) for text in ("a plain red screen", "a dog jumps into a lake")
        )
    assert sorted((moment.start, moment.end) for moment in red if moment.found) == [
        (3, 7),
        (33, 37),
    ]
    assert not dog[0].found


def test_a_model_keeps_the_scorer_that_its_manifest_holds(released):
    """Saved again, a model of format 1 is one of today's format, and answers alike."""
    folder = Path("default-model")

    def best():
        with vidwhen.Library("library") as library:
            return library.search("Otto arrives", 1, model=folder)[0]

    before, manifest = best(), ModelManifest.read(folder)
    manifest.write(folder)
    fields = json.loads((folder / "manifest.json").read_text())
    assert (fields["vidwhen_model"], fields["features"]["origin"]["settings"]["price"]) == (2, 0.9)
    assert best() == before

    # Weights go by their names, not by their order, and they are the folder's own.
    fields["scorer"]["span"] = dict(reversed(fields["scorer"]["span"].items()))
    fields["scorer"]["relevance"]["constant"] -= 5
    (folder / "manifest.json").write_text(json.dumps(fields))
    after = best()
    assert (after.start, after.end) == (before.start, before.end)
    assert after.score < 0.1 < 0.9 < before.score


def test_a_model_of_published_features_in_format_1(cli, tmp_path):
    folder = FIXTURES / "features-model-v1"
    flags = ("--model", folder / "model", "--features", folder / "features.npz", "--json")
    assert cli("eval", folder / "labels.csv", *flags).json["metrics"]["R1@0.7"] == 100
    assert read_network(folder / "model").backbone.shape.width == 16


def test_a_model_of_raw_video_in_format_1(tmp_path):
    """It was taught that "phase nine" is a green screen."""
    events = [(3, 7, RED), (12, 16, GREEN), (20, 24, BLUE)]
    video = write_cards(tmp_path / "a.mp4", 27, events, rate=2)
    best = vidwhen.find(video, "phase nine", model=FIXTURES / "video-model-v1")[0]
    assert (best.start, best.end, best.found) == (12, 16, True)


def test_exported_features_in_format_1(cli):
    folder = FIXTURES / "features-v1"
    report = cli("eval", folder / "labels.csv", "--features", folder, "--json").json
    assert report["metrics"]["mIoU"] == pytest.approx(100)


def test_a_library_in_format_1(tmp_path):
    folder = shutil.copytree(FIXTURES / "library-v1", tmp_path / "library")
    with vidwhen.Library(folder) as library:
        assert library.search("a plain red screen")[0].missing
        report = library.index(folder / "cards.mp4")
        assert (report["unchanged"], report["frames_encoded"]) == (1, 0)
        red, said = library.search("a plain red screen")[0], library.search("lunch is ready")[0]
        taught = library.search("phase nine", model=FIXTURES / "video-model-v1")[0]
        (label,) = library.labels()
    assert (red.video, red.start, red.end, red.found) == (str(folder / "cards.mp4"), 3, 7, True)
    assert (said.start, said.quote) == (8, "Lunch is ready.")
    assert (taught.start, taught.end) == (12, 16)
    assert (label.video, label.start, label.end, label.text) == (red.video, 3, 7, "a warning light")


@pytest.mark.parametrize(("command", "recorded"), RECORDED_LATER.items())
def test_models_and_features_of_release_0_2_answer_as_they_did(
    tmp_path, monkeypatch, cli, command, recorded
):
    work_in_copy(LATER, tmp_path, monkeypatch)
    assert cli(*shlex.split(command), "--out", "out.jsonl").status == 0
    documents = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    if "taught-model" in command:
        # Only the first sentence was taught. In a take the others get today's zero-shot answers.
        assert cli(*shlex.split(command)[:-2], "--out", "plain.jsonl").status == 0
        plain = list(map(json.loads, Path("plain.jsonl").read_text().splitlines()))
        assert [one["moments"] for one in documents[1:]] == [one["moments"] for one in plain[1:]]
        documents, recorded = documents[:1], recorded[:3]
    assert_same_answers(documents, recorded)


def test_a_library_of_release_0_2_opens_whole_in_another_place_and_zone(tmp_path, monkeypatch):
    folder = work_in_copy(LATER, tmp_path, monkeypatch)
    dropped = str(folder / "library/uploads/1/dropped.mp4")

    def starts():
        return {Path(r.path).name: r.start and r.start.text for r in library.recordings()}

    with vidwhen.Library("library") as library:
        (label,), [(text, listed)] = library.labels(), library.lists()["Best"]
        assert (label.video, label.text, label.missing) == (
            dropped,
            "a café's warning light",
            False,
        )
        assert (text, listed.video, listed.start, listed.end) == ("a red card", dropped, 2, 4)
        assert library.search("It costs $250")[0].quote == "It costs $250."
        before = starts()
        assert library.index("footage")["frames_encoded"] == 0
        assert starts() == before
        library.check()
    assert before == {
        "given.mp4": "2026-01-31T23:00:00.000Z",
        "VID-20260301-WA0001.mp4": "2026-03-01",
        "Video 2026-03-01 at 10.30.15 PM.mp4": "2026-03-01T22:30:15",
        "dropped.mp4": None,
    }

    Path("library/library.sqlite").write_bytes(b"")
    with vidwhen.Library("library") as library:
        rescued = library.rescue()
    assert (rescued["labels"], rescued["starts"]) == (1, 1)
