import os
import shutil
import sqlite3
import subprocess
import sys
import time
import unicodedata
from contextlib import closing

import numpy as np
import pytest

import vidwhen
from tests.videos import BLACK, BLUE, RED, card, repeat, write_cards, write_video
from vidwhen.core.progress import silent
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.store import Store
from vidwhen.library.indexing import tasks, watch
from vidwhen.library.indexing.options import IndexOptions

pytestmark = pytest.mark.usefixtures("tiny")
VIDWHEN = (sys.executable, "-m", "vidwhen")


def counts(report):
    return report["indexed"], report["unchanged"], report["frames_encoded"] > 0


def health(library):
    status = library.status()
    return status["videos"], status["missing"], status["incomplete"]


@pytest.fixture
def long_video(tmp_path):
    random = np.random.default_rng(0)
    colours = random.integers(255, size=(60, 3))
    minute = write_video(tmp_path / "minute.mp4", 60, lambda t: card(colours[int(t)]), rate=1)
    return repeat(minute, tmp_path / "long.mp4", 25)


def test_moving_renaming_and_copying_cost_no_encoding(footage, library, cli):
    first = cli("index", footage, "--library", library.folder, "--json").json
    assert counts(first) == (3, 0, True) and first["failed"] == []
    assert counts(library.index(footage)) == (0, 3, False)
    moved = footage.rename(footage.with_name("moved"))
    (moved / "red.mp4").rename(moved / "renamed.mp4")
    shutil.copy(moved / "renamed.mp4", moved / "copy.mp4")
    assert counts(library.index([moved])) == (0, 4, False)
    status = cli("status", "--library", library.folder, "--json").json
    assert [status[name] for name in ("videos", "files", "seconds", "missing")] == [3, 4, 440, 0]
    moments = library.search("anything", 50)
    assert all(m.video.startswith(str(moved)) and not m.missing for m in moments)
    assert len({m.video for m in moments}) == 3


def test_an_unplugged_drive_loses_nothing_and_a_deleted_file_is_pruned(footage, library, tree_hash):
    library.index(footage)
    before, away = library.search("anything"), footage.rename(footage.with_name("away"))
    assert len(library.index(footage)["failed"]) == 1
    assert health(library) == (3, 3, 0)
    assert all(moment.missing for moment in library.search("anything"))
    assert library.prune() == {"removed": 0, "kept": 3}
    away.rename(footage)
    assert library.search("anything") == before

    (footage / "day 2/long.mkv").unlink()
    media = tree_hash(footage)
    assert health(library) == (3, 1, 0)
    assert library.prune() == {"removed": 1, "kept": 0}
    assert library.remove(footage / "day 2") == {"removed": 1}
    with pytest.raises(vidwhen.VidwhenError, match="not in the library"):
        library.remove([footage / "red.mp4", footage / "red"])
    assert {moment.video for moment in library.search("anything", 50)} == {str(footage / "red.mp4")}
    assert tree_hash(footage) == media


def test_pruning_gives_back_space(long_video, library):
    library.index(long_video)
    library.close()
    full = library.status()["bytes"]
    long_video.unlink()
    library.prune()
    with vidwhen.Library(library.folder.with_name("empty"), create=True) as other:
        empty = other.status()["bytes"]
    assert library.status()["bytes"] - empty < 0.2 * (full - empty)
    assert library.search("anything") == []


def test_bad_files_and_folders_are_named_and_the_rest_go_on(tmp_path, library, monkeypatch):
    root = tmp_path / "all"
    folders = [root / unicodedata.normalize(form, "素材 é") for form in ("NFC", "NFD")]
    for folder, (seconds, colour) in zip(folders, [(0.1, RED), (0.5, BLUE)], strict=True):
        (folder / "locked").mkdir(parents=True, exist_ok=True)
        write_cards(folder / f"{seconds}.mp4", seconds, [], background=colour)
    # Only Linux takes a name that is not Unicode.
    odd = os.fsdecode(b"\xe9.mp4") if sys.platform == "linux" else "é.mp4"
    for name, colour in (("a.mp4", RED), (odd, BLUE)):
        write_cards(root / "new.mp4", 60, [(59, 60, colour)], BLACK, rate=1).rename(root / name)
    (root / "empty.mov").touch()
    (root / "noise.mp4").write_bytes(np.random.default_rng(0).bytes(5000))
    (root / "notes.txt").write_text("not footage")
    (root / "loop").symlink_to(root)
    scandir = os.scandir

    def refusing(path):  # root may read anything, so permissions would prove nothing
        if path == str(folders[0] / "locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    report = library.index(root)
    failed = {os.path.basename(own["video"]): own["error"] for own in report["failed"]}
    assert failed.keys() == {"empty.mov", "noise.mp4", "locked"}
    assert "empty" in failed["empty.mov"] and "Permission denied" in failed["locked"]
    assert (report["indexed"], report["ignored"], health(library)) == (4, 1, (4, 0, 0))
    assert len({moment.video for moment in library.search("anything", 50)}) == 4


def crash_on_red(channel, path, *rest):
    if path.name == "red.mp4":
        os.abort()
    tasks.probe(channel, path, *rest)


def test_a_crashing_decoder_costs_one_file(footage, library, monkeypatch):
    monkeypatch.setattr(tasks, "probe", crash_on_red)
    report = library.index(footage)
    assert report["indexed"] == 2
    (failure,) = report["failed"]
    assert "red.mp4" in failure["error"] and "died" in failure["error"]


def parts_done(folder):
    try:
        with closing(Store(folder)) as store:
            return store.value("SELECT count(*) FROM parts")
    except vidwhen.VidwhenError:
        return 0


def test_a_killed_run_is_searchable_and_the_next_does_only_the_rest(
    long_video, library, tmp_path, contents
):
    with subprocess.Popen([*VIDWHEN, "index", long_video, "--library", library.folder]) as indexer:
        while parts_done(library.folder) < 2:
            assert indexer.poll() is None
            time.sleep(0.01)
        indexer.kill()
    assert health(library) == (1, 0, 1)
    with pytest.warns(vidwhen.VidwhenWarning, match="1 of the videos searched is not fully"):
        assert library.search("anything")
    kept = len(contents(library.folder)[0])
    rest = library.index(long_video)["frames_encoded"]
    with vidwhen.Library(tmp_path / "whole") as whole:
        assert whole.index(long_video)["frames_encoded"] == kept + rest
    assert rest and contents(library.folder) == contents(whole.folder)
    assert health(library) == (1, 0, 0)


@pytest.mark.filterwarnings("ignore:.*not fully indexed")
def test_two_indexers_and_a_searcher_at_once(footage, long_video, library, tmp_path, contents):
    command = [*VIDWHEN, "index", footage, long_video, "--library", library.folder]
    indexers, searches = [subprocess.Popen(command) for _ in range(2)], 0
    while any(indexer.poll() is None for indexer in indexers):
        if parts_done(library.folder):
            searches += bool(library.search("anything"))
        time.sleep(0.05)
    assert [indexer.returncode for indexer in indexers] == [0, 0] and searches
    with vidwhen.Library(tmp_path / "alone") as alone:
        alone.index([footage, long_video])
        assert library.search("anything") == alone.search("anything")
    assert contents(library.folder) == contents(alone.folder)


def test_an_interrupted_change_of_quality_leaves_the_old_results(footage, library, monkeypatch):
    library.index(footage / "day 2/long.mkv", quality="fast")
    before, add = library.search("anything"), Embeddings.add

    def interrupted(self, encoding, number, part):
        if number == 3:
            raise KeyboardInterrupt
        add(self, encoding, number, part)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Embeddings, "add", interrupted)
        library.index(footage / "day 2/long.mkv", quality="best")
    with pytest.warns(vidwhen.VidwhenWarning, match="not fully indexed"):
        assert library.search("anything") == before
    assert counts(library.index(footage / "day 2/long.mkv", quality="best")) == (1, 0, True)
    assert parts_done(library.folder) == 7


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_stops_with_one_message_and_keeps_what_was_done(footage, long_video, library):
    library.index(footage)
    before = library.search("anything", folder=footage)
    library.close()
    limit = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (300_000,) * 2)"
    script = f"{limit}; import sys; from vidwhen.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "index", long_video, "--library", library.folder]
    outcome = subprocess.run(command, capture_output=True, text=True)
    assert outcome.returncode == 2 and len(outcome.stderr.splitlines()) == 1
    assert "disk is full" in outcome.stderr
    assert library.search("anything", folder=footage) == before
    assert counts(library.index(long_video)) == (1, 0, True)


def test_watching_waits_for_a_file_to_settle_and_tells_a_failure_once(tmp_path, monkeypatch):
    folder = tmp_path / "arrivals"
    folder.mkdir()
    whole = write_cards(tmp_path / "whole.mp4", 5, []).read_bytes()
    steps = iter([("a.mp4", whole[:100]), ("a.mp4", whole[:500]), ("a.mp4", whole), None])
    steps = iter([*steps, ("bad.mp4", b"?"), None, None, None, ("b.mp4", whole), None])

    def pause(seconds):
        if step := next(steps):
            (folder / step[0]).write_bytes(step[1])

    monkeypatch.setattr(watch, "sleep", pause)
    with closing(Store(tmp_path / "library", create=True)) as store:
        passes = watch.watch(store, [folder], IndexOptions(), silent)
        seen = [next(passes) for _ in range(4)]
    expected = [(0, 0, 0), (1, 0, 0), (0, 1, 1), (0, 2, 0)]
    assert [(r.indexed, r.unchanged, len(r.failed)) for r in seen] == expected


def test_what_is_not_a_usable_library_is_refused(footage, library, cli, tiny, tmp_path):
    where = ("--library", library.folder)
    cli("search", "a dog", *where).assert_refused("holds no library")
    cli("index", tmp_path / "typo", *where).assert_refused("no such file")
    library.index(footage / "red.mp4")
    library.close()
    other = shutil.copytree(tiny, tmp_path / "other")
    (other / "preprocessor_config.json").write_text('{"image_mean": 0.4}')
    cli("index", footage, *where, "--encoder", other).assert_refused("other weights")
    with closing(sqlite3.connect(library.folder / "library.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    cli("status", *where).assert_refused("newer vidwhen")
    (library.folder / "library.sqlite").write_bytes(b"noise" * 1000)
    cli("status", *where).assert_refused("damaged")
