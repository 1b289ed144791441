"""A library says what it does not know, what has changed under it, and when it is damaged."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest

import vidwhen
from tests.videos import BLUE, RED, write_cards
from vidwhen.core import files
from vidwhen.library.db import code_scan, codes, presence
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.store import Store
from vidwhen.library.indexing import indexer
from vidwhen.library.indexing.scan import scan
from vidwhen.runtime.tasks import perform

pytestmark = pytest.mark.usefixtures("tiny")
FORMAT_1 = Path(__file__).parents[1] / "fixtures/library-v1"
PAGE = 8192


class InThisProcess:
    """An executor that spares each test the start of a worker."""

    concurrency, chunks_per_task = 1, 99

    def run(self, task, calls, receive):
        for arguments in calls:
            perform(task, arguments, receive)

    def stop(self):
        pass


@pytest.fixture(autouse=True)
def quick_indexing(monkeypatch):
    monkeypatch.setattr(indexer, "ProcessExecutor", InThisProcess)


@pytest.fixture
def video(tmp_path, library):
    (tmp_path / "Footage").mkdir()
    path = write_cards(tmp_path / "Footage/a.avi", 8, [(2, 5, RED)], rate=2, codec="rawvideo")
    library.index(path.parent)
    return path


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(presence, "_READ_WHOLE_BYTES", 1000)
        monkeypatch.setattr(presence, "_BLOCK_BYTES", 500)


@pytest.mark.parametrize("keeps_date", [False, True])
def test_another_file_of_the_same_size_is_noticed(either_size, video, library, cli, keeps_date):
    if keeps_date and os.name == "nt":
        pytest.skip("Windows keeps no other trace of the change")
    before, (old,) = video.stat(), library.recordings()
    write_cards(video, 8, [(0, 8, BLUE)], rate=2, codec="rawvideo")
    assert video.stat().st_size == before.st_size
    os.utime(video, ns=(before.st_atime_ns, before.st_mtime_ns + (not keeps_date) * 10**9))
    assert library.status()["missing"] == 1
    timeline = library.folder / "a.edl"
    outcome = cli("search", "red", "--library", library.folder, "--json")
    assert all(moment["missing"] for moment in outcome.json["moments"])
    assert "has changed" in outcome.err
    with pytest.warns(vidwhen.VidwhenWarning), pytest.raises(vidwhen.VidwhenError, match="nothing"):
        vidwhen.export(library.search("red"), timeline, guesses=True)
    assert library.index(video.parent)["indexed"] == 1
    assert library.recordings()[0].digest != old.digest and not library.search("red")[0].missing


def test_a_file_that_was_only_copied_back_is_still_there(either_size, video, library):
    shutil.copyfile(video, video.with_name("copy")).replace(video)
    os.utime(video, (1e9, 1e9))
    assert not library.search("red")[0].missing
    assert library.index(video.parent)["unchanged"] == 1


def test_search_counts_what_it_covers_that_is_not_fully_indexed(video, library, cli, tmp_path):
    (tmp_path / "later").mkdir()
    write_cards(tmp_path / "later/b.mp4", 2, [])

    def searched(*flags):
        outcome = cli("search", "red", "--library", library.folder, "--json", *flags)
        assert ("not fully indexed" in outcome.err) == bool(outcome.json["incomplete"])
        return outcome.json["incomplete"]

    assert searched() == 0
    with closing(Store(library.folder)) as store:
        Catalogue(store).begin([], scan([tmp_path / "later"]).entries.values())
        assert (searched(), searched("--folder", video.parent)) == (1, 0)
        store.rows("UPDATE encodings SET complete = 0")
    assert (searched(), searched("--folder", video.parent)) == (2, 1)


def overwrite(database, wanted):
    """Zeros over the start of the page that holds those bytes."""
    content = bytearray(database.read_bytes())
    start = content.index(wanted) // PAGE * PAGE
    content[start : start + 100] = bytes(100)
    database.write_bytes(content)


def alter_a_vector(database):
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("UPDATE frames SET vector = zeroblob(length(vector)) WHERE id = 0")


HARMS = {
    "emptied": lambda database: os.truncate(database, 0),
    "cut short": lambda database: os.truncate(database, database.stat().st_size - PAGE),
    "header lost": lambda database: overwrite(database, b"SQLite format"),
    "labels lost": lambda database: overwrite(database, b"a red card"),
    "vector altered": alter_a_vector,
}


@pytest.mark.parametrize("harm", HARMS)
def test_damage_is_named_and_the_labels_are_rescued(video, library, cli, harm):
    (recording,) = library.recordings()
    first = library.add_label(recording.digest, 2, 4, "a red card")
    library.remove_label(library.add_label(recording.digest, 0, 1, "a mistake").number)
    library.correct_label(first.number, recording.digest, 2, 5, "a red card")
    labels, where = library.labels(), ("--library", library.folder)
    library.close()
    assert cli("status", "--check", "--json", *where).json["intact"]
    cli("rescue", *where).assert_refused("not damaged")

    HARMS[harm](database := library.folder / "library.sqlite")
    damaged = database.read_bytes()
    cli("status", "--check", *where).assert_refused("damaged", "rescue")
    if harm == "emptied":
        for command in (["status"], ["search", "red"], ["index", video]):
            cli(*command, *where).assert_refused("damaged")
    outcome = cli("rescue", "--json", *where).json
    assert (outcome["labels"], Path(outcome["damaged"]).read_bytes()) == (1, damaged)
    library.index(video)
    library.check()
    assert library.labels() == labels


def test_labels_with_no_second_copy_are_read_round_a_bad_page(video, library):
    (recording,) = library.recordings()
    with closing(Store(library.folder)) as store, store.writing() as db:
        rows = [(recording.digest, b"a", 0.5, 1.5, f"label {n:04}.") for n in range(1000)]
        db.executemany("INSERT INTO labels VALUES (NULL, ?, ?, ?, ?, ?)", rows)
    library.close()
    overwrite(library.folder / "library.sqlite", b"label 0500.")
    with pytest.warns(vidwhen.VidwhenWarning, match="some may be lost"):
        assert 850 < library.rescue()["labels"] < 1000
    assert {"label 0000.", "label 0999."} < {label.text for label in library.labels()}


@contextmanager
def read_only(folder, monkeypatch):
    """Root may write anywhere, so it is told otherwise, and held to it afterwards."""
    before = {path: path.read_bytes() for path in folder.iterdir()}
    access = os.access

    def no_writing(path, mode):
        return access(path, mode) and not (mode & os.W_OK and Path(path).is_relative_to(folder))

    with monkeypatch.context() as patch:
        patch.setattr(os, "access", no_writing)
        folder.chmod(0o555)
        try:
            yield
        finally:
            folder.chmod(0o755)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("beside", [(), ("-wal",), ("-wal", "-shm")])
def test_a_read_only_library_is_searched(video, library, cli, tmp_path, monkeypatch, beside):
    expected, folder = library.search("red"), tmp_path / "disc #1 %20"
    if not beside:
        library.close()  # otherwise all that it holds is still in its journal
    folder.mkdir()
    for ending in ("", *beside):
        shutil.copy(library.folder / f"library.sqlite{ending}", folder)
    with read_only(folder, monkeypatch), vidwhen.Library(folder) as copy:
        assert copy.search("red") == expected
        copy.check()
        cli("index", video, "--library", folder).assert_refused("read-only")
        with pytest.raises(vidwhen.VidwhenError, match="read-only"):
            copy.add_label(expected[0].id, 1, 2, "red")


def test_a_read_only_library_of_format_1_is_searched(tmp_path, monkeypatch):
    monkeypatch.delenv("VIDWHEN_ENCODER")
    folder = shutil.copytree(FORMAT_1, tmp_path / "disc")
    with read_only(folder, monkeypatch), vidwhen.Library(folder) as library:
        assert library.search("lunch is ready")[0].quote == "Lunch is ready."
        assert library.labels()[0].text == "a warning light"


@pytest.fixture
def any_case(video, tmp_path, monkeypatch):
    """As on macOS and Windows: the folder answers to other spellings, which are not listed."""
    if not (tmp_path / "footage").exists():
        others, listdir = ("footage", "FOOTAGE"), os.listdir
        for name in others:
            (tmp_path / name).symlink_to("Footage")
        monkeypatch.setattr(os, "listdir", lambda p: [n for n in listdir(p) if n not in others])
        monkeypatch.setattr(os.path, "realpath", lambda path, **_: os.fspath(path))
    return tmp_path / "footage"


def test_a_folder_is_one_folder_in_any_case(video, library, any_case):
    assert library.index(any_case)["unchanged"] == 1
    assert library.status()["files"] == 1
    assert library.search("red", folder=any_case)[0].video == str(video)
    with closing(Store(library.folder)) as store:  # as release 0.1 would have stored it
        store.rows("UPDATE files SET path = ?", os.fsencode(any_case / "a.avi"))
    library.index(video.parent)
    assert [recording.path for recording in library.recordings()] == [str(video)]
    assert library.remove(any_case) == {"removed": 1}


def test_two_folders_that_differ_in_case_stay_two(tmp_path):
    (tmp_path / "day").mkdir()
    if (tmp_path / "DAY").exists():
        pytest.skip("this disk ignores case")
    (tmp_path / "DAY").mkdir()
    for name in ("day", "DAY", "Day"):
        assert files.as_on_disk(str(tmp_path / name)) == str(tmp_path / name)


def test_faiss_is_kept_away_from_torch_on_macos(monkeypatch):
    vectors = np.random.default_rng(0).normal(0, 1 / 8, (2000, 64)).astype(np.float32)
    stored, query = codes.interleave(codes.code(vectors)), codes.rotate(vectors[7:8])
    products, rows = code_scan.faiss_scan(stored, 2000).search(query, 10)
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(code_scan.util, "find_spec", lambda name: name == "torch")
    monkeypatch.setitem(sys.modules, "faiss", None)
    own_products, own_rows = code_scan.scan_of(stored, 2000).search(query, 20)
    assert rows[0, 0] == 7 and set(rows[0]) < set(own_rows[0])
    assert np.sort(own_products[0])[:9:-1] == pytest.approx(products[0], abs=0.5)


def test_too_old_an_sqlite_is_named(library, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    with pytest.raises(vidwhen.VidwhenError, match=r"needs SQLite 3\.27"):
        library.status()
