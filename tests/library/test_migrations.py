"""A library of release 0.1 opens whole, and says which of its embeddings are outdated."""

import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

import vidwhen
from vidwhen.datasets.labels import Example
from vidwhen.encoders.load import load_encoder
from vidwhen.features.quality import QUALITIES
from vidwhen.library.db import schema
from vidwhen.library.db.store import Store
from vidwhen.library.features import LibraryFeatures
from vidwhen.speech import stemming

RELEASE = Path(__file__).parents[1] / "fixtures/release-0.1"
KEPT = ("settings", "parts", "frames", "labels")

# The process dies when its last step is done, with all of them still uncommitted.
KILLED = """
import os, sys, vidwhen
from vidwhen.library.db.migrations import STEPS
last = STEPS[max(STEPS)]
def dies(db):
    db.execute("PRAGMA cache_size = 1")  # so that its changes reach the disk
    last(db)
    os._exit(9)
STEPS[max(STEPS)] = dies
vidwhen.Library(sys.argv[1]).status()
"""


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(RELEASE / "library", tmp_path / "old")


def rows(folder, query):
    with closing(sqlite3.connect(folder / "library.sqlite")) as db:
        return db.execute(query).fetchall()


def everything(folder):
    tables = {name: rows(folder, f"SELECT * FROM {name}") for name in KEPT}
    return tables | {
        "recordings": rows(folder, "SELECT digest, info, duration, transcriber FROM recordings"),
        "lines": rows(folder, "SELECT id, digest, kind, owner, start, end, text FROM lines"),
        "encodings": rows(folder, "SELECT id, digest, quality, complete FROM encodings"),
        "files": rows(
            folder, "SELECT path, digest, size, modified, inode, root, volume, sidecars FROM files"
        ),
    }


def layout(folder):
    statements = rows(folder, "SELECT sql FROM sqlite_master WHERE sql IS NOT NULL")
    plain = {re.sub(r"--.*|\s", "", sql) for (sql,) in statements}
    return plain, rows(folder, "PRAGMA user_version")


def test_migration_keeps_every_row_and_ends_as_a_new_library_begins(old, tmp_path):
    before, untouched = everything(old), shutil.copytree(old, tmp_path / "untouched")
    with vidwhen.Library(old) as library:
        (label,) = library.labels()
    assert (label.start, label.end, label.text) == (1.5, 4.25, "a café's warning light")
    assert all(before.values()) and everything(old) == before
    assert rows(old, "PRAGMA foreign_key_check") == []
    (restored := tmp_path / "restored").mkdir()
    shutil.copy(old / "before-upgrade-format-1.sqlite", restored / "library.sqlite")
    assert (everything(restored), layout(restored)) == (before, layout(untouched))
    vidwhen.Library(tmp_path / "new", create=True).close()
    assert layout(old) == layout(tmp_path / "new")


def test_a_kill_during_migration_leaves_the_old_library(old):
    before = everything(old), layout(old)
    assert subprocess.run([sys.executable, "-c", KILLED, old]).returncode == 9
    assert (everything(old), layout(old)) == before
    with vidwhen.Library(old) as library:
        assert library.status()["videos"] == 2


def test_find_and_the_stored_text_index_agree_on_what_a_word_is():
    assert stemming.TOKENIZER == schema.TOKENIZER


def test_outdated_embeddings_are_kept_until_a_refresh_is_asked_for(old, cli, home):
    footage = RELEASE / "footage"
    with vidwhen.Library(old) as library:
        for quality in (None, "balanced"):
            assert library.index(footage, quality=quality)["frames_encoded"] == 0
        assert library.status()["outdated"] == 2
        assert "--refresh" in cli("status", "--library", old).out

        # Training reads them where they are, and never passes them off as fresh.
        example = Example(str(footage / "beside.mp4"), "a light", ((1, 2),), "label 1")
        with closing(Store(old)) as store:
            source = LibraryFeatures(store, load_encoder(), [example])
            assert source.load(example).edges[-1] == 27 and source.spec.is_outdated
        assert not list(home.glob("features/**/*.npz"))

        report = cli("index", footage / "beside.mp4", "--library", old, "--refresh", "--json").json
        assert report["indexed"] == 1 and report["frames_encoded"] > 0
        assert library.status()["outdated"] == 1
        assert library.index(footage / "beside.mp4", refresh=True)["frames_encoded"] == 0
        assert len(library.labels()) == 1


def test_a_retuned_quality_is_noticed_and_never_mixed_in(footage, library, tiny, monkeypatch, cli):
    video = footage / "day 2/long.mkv"
    cached = cli("find", video, "anything", "--json").json["frames_encoded"]
    library.index([video, footage / "red.mp4"])
    with closing(Store(library.folder)) as store:  # as if a kill had left the long one half done
        store.rows(
            "UPDATE encodings SET complete = 0 "
            "WHERE id IN (SELECT encoding FROM parts WHERE number > 3)"
        )
        store.rows("DELETE FROM parts WHERE number > 3")
    assert library.status()["outdated"] == 0

    monkeypatch.setitem(QUALITIES, "balanced", replace(QUALITIES["balanced"], merged=0.2))
    assert library.status()["outdated"] == 1
    assert library.index(video)["frames_encoded"] == cached
    assert cli("find", video, "anything", "--json").json["frames_encoded"] == cached
