import hashlib
import sqlite3
from contextlib import closing

import pytest

import vidwhen
from tests.videos import BLUE, GREEN, RED, write_cards


@pytest.fixture
def footage(tmp_path):
    folder = tmp_path / "footage"
    (folder / "day 2").mkdir(parents=True)
    write_cards(folder / "red.mp4", 20, [(5, 10, RED)], rate=4)
    write_cards(folder / "day 2/blue.MP4", 20, [(12, 17, BLUE)], rate=4)
    write_cards(folder / "day 2/long.mkv", 400, [(237, 244, GREEN)], rate=1)
    return folder


@pytest.fixture
def library(tmp_path):
    with vidwhen.Library(tmp_path / "library") as opened:
        yield opened


@pytest.fixture
def tree_hash():
    return lambda folder: {
        path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*.*")
    }


@pytest.fixture
def contents():
    """All that a library knows, without the ids that depend on the order of the work."""

    def read(folder):
        with closing(sqlite3.connect(folder / "library.sqlite")) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            queries = (
                "SELECT digest, quality, complete, number, end, codes, start, time, cut, vector "
                "FROM encodings JOIN parts ON encoding = encodings.id "
                "JOIN frames ON frames.id >= first AND frames.id < first + count",
                "SELECT * FROM recordings",
                "SELECT path, digest FROM files",
                "SELECT digest, kind, start, end, text FROM lines",
            )
            return [sorted(db.execute(query).fetchall()) for query in queries]

    return read
