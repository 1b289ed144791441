"""What release 0.1 stored of subtitles is searched, and then read again, by today's rules."""

import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest

import vidwhen
from vidwhen.library.db.scope import Scope
from vidwhen.library.db.store import Store
from vidwhen.library.db.text_search import spoken_moments

RELEASE = Path(__file__).parents[1] / "fixtures/release-0.1/subtitled"


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(RELEASE, tmp_path / "old")


def said(folder, sentence):
    with closing(Store(folder / "library")) as store:
        return [m.start for m in spoken_moments(store, sentence, Scope()) if m.found]


def test_the_stored_index_is_folded_in_every_alphabet(old):
    for number, typed in enumerate(["зеленая елка", "GROSSE STRASSE", "ذهب الولد", "예산", "红色"]):
        assert said(old, typed) == [2 * number]
    assert said(old, "Зелёная ёлка") == [0]


@pytest.mark.parametrize("moved", [False, True])
def test_the_next_index_reads_subtitles_again_and_encodes_nothing(old, moved):
    video = old / "talk.mkv"
    if not moved:  # as if it had been indexed here
        with closing(Store(old / "library")) as store:
            ((modified, stamp),) = store.rows("SELECT modified, sidecars FROM files")
            os.utime(video, ns=(modified, modified))
            os.utime(old / "talk.srt", ns=(int(stamp.split(":")[1]),) * 2)
            store.rows("PRAGMA foreign_keys = OFF")
            for table in ("files", "outdated_files"):
                store.rows(f"UPDATE {table} SET path = ?", os.fsencode(video))
            store.rows("UPDATE lines SET owner = ? WHERE owner IS NOT NULL", os.fsencode(video))
    assert (said(old, "bring the umbrella"), said(old, "lunch time")) == ([2, 4], [])
    with vidwhen.Library(old / "library") as library:
        assert library.index(video)["frames_encoded"] == 0
    assert (said(old, "bring the umbrella"), said(old, "lunch time")) == ([2], [8])
    with closing(Store(old / "library")) as store:
        assert (os.fsencode(video),) not in store.rows("SELECT path FROM outdated_files")
