"""The stored vector index is quick to read, and never differs from the library."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

import vidwhen
from vidwhen.core.video import VideoFeatures, VideoInfo
from vidwhen.features.cache import Chunk
from vidwhen.features.quality import QUALITIES
from vidwhen.features.spec import PIPELINE, FeatureSpec
from vidwhen.library.db import codes, database, shards
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.store import Store
from vidwhen.library.db.vector_index import VectorIndex
from vidwhen.library.indexing.scan import Entry
from vidwhen.media.time_of_day import Stamps

MINUTES, FRAMES, WIDTH = 400, 3, 64
VECTORS = np.random.default_rng(0).normal(0, WIDTH**-0.5, (8, MINUTES, FRAMES, WIDTH)).astype("f4")


def add(store, video):
    info = VideoInfo(60 * MINUTES, 2, 2, 25, "h264", False, False, 0, None)
    catalogue, embeddings, digest = Catalogue(store), Embeddings(store), str(video)
    with store.writing():
        catalogue.set_recording(digest, info, Stamps(None, None, 0), [])
        catalogue.add_file(Entry(f"/away/{video}.mp4", 1, 0, "0", "/away", (), ""), digest, [])
        encoding = embeddings.begin(digest, FeatureSpec("a", "a", QUALITIES["fast"], PIPELINE))
        for minute, own in enumerate(VECTORS[video]):
            features = VideoFeatures(np.arange(FRAMES + 1.0), np.zeros(FRAMES), own, np.zeros(3))
            embeddings.add(encoding, minute, Chunk(features, []))
        embeddings.finish(digest, encoding)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    with closing(Store(tmp_path_factory.mktemp("shards"), create=True)) as store:
        for video in range(6):
            add(store, video)
    return (store.folder / "library.sqlite").read_bytes()


@pytest.fixture
def store(built, tmp_path):
    (tmp_path / "library.sqlite").write_bytes(built)
    with closing(Store(tmp_path)) as store:
        yield store


def stored(store):
    return [number for (number,) in store.rows("SELECT number FROM shards ORDER BY number")]


def found(index, videos=range(6), allowed=None):
    """Of these videos, those whose own frames lead to their first, middle and last minute."""
    return [
        video
        for video in videos
        if all(
            next(index.ranked_chunks(VECTORS[video, minute, 1], allowed)) == (video + 1, minute)
            for minute in (0, 223, MINUTES - 1)
        )
    ]


def test_our_layout_is_that_of_faiss():
    faiss = pytest.importorskip("faiss") if sys.platform != "darwin" else pytest.skip("OpenMP")
    own = codes.code(VECTORS[0, :45, 0])
    plain = faiss.IndexPQ(WIDTH, WIDTH // 2, 4)
    plain.is_trained = True
    plain.add_sa_codes(own)
    theirs = faiss.IndexPQFastScan(plain)
    assert np.array_equal(codes.interleave(own).ravel(), faiss.AlignedTable_to_array(theirs.codes))
    assert np.array_equal(codes.deinterleave(codes.interleave(own))[:45], own)


def test_a_search_packs_only_the_newest_chunks(store, monkeypatch):
    packed, pack = [], shards.pack
    monkeypatch.setattr(shards, "pack", lambda db, n: packed.append(n) or pack(db, n))
    assert found(VectorIndex(store)) == [0, 1, 2, 3, 4, 5]
    assert (stored(store), packed) == ([0, 1], [2])
    assert found(VectorIndex(store), allowed=[1, 3, 6]) == [0, 2, 5]


def test_an_open_index_follows_what_another_process_removes_and_adds(store):
    index = VectorIndex(store)
    begun = index.ranked_chunks(VECTORS[0, 0, 0], None)
    assert next(begun) == (1, 0) and found(index, [2]) == [2]
    with vidwhen.Library(store.folder) as other, closing(Store(store.folder)) as writer:
        other.remove("/away/2.mp4")
        add(writer, 6)
        add(writer, 7)
        other.check()
    assert stored(store) == [0, 1, 2] and found(index, range(8)) == [0, 1, 3, 4, 5, 6, 7]
    assert {(1, minute) for minute in range(1, MINUTES)} <= set(begun)


def test_a_kill_before_a_shard_is_written_again_costs_only_time(store):
    script = (
        "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1], isolation_level=None);"
        "db.execute('PRAGMA foreign_keys = ON');"
        "db.execute('DELETE FROM recordings WHERE digest = 1'); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", script, store.folder / "library.sqlite"])
    assert stored(store) == [1] and found(VectorIndex(store)) == [0, 2, 3, 4, 5]
    with vidwhen.Library(store.folder) as library:
        library.prune()
        library.check()
    assert stored(store) == [0, 1] and found(VectorIndex(store)) == [0, 2, 3, 4, 5]


def test_a_read_only_library_is_searched_and_left_as_it_is(store, monkeypatch, tree_hash):
    store.rows("DELETE FROM shards WHERE number = 1")
    store.close()
    before = tree_hash(store.folder)
    monkeypatch.setattr(database, "is_writable", lambda _: False)
    with closing(Store(store.folder)) as locked:
        assert found(VectorIndex(locked)) == [0, 1, 2, 3, 4, 5]
    assert tree_hash(store.folder) == before


def test_an_older_library_gains_shards_as_it_is_migrated(store, monkeypatch):
    def only_the_version(db):
        db.execute(f"PRAGMA user_version = {version}")

    version = store.value("PRAGMA user_version")
    store.rows("DELETE FROM shards")
    store.rows("PRAGMA user_version = 1")
    monkeypatch.setattr("vidwhen.library.db.migrations.migrate", only_the_version)
    Store(store.folder).close()
    assert stored(store) == [0, 1]


@pytest.mark.parametrize("change", ["zeroblob(length(codes))", "substr(codes, 513)"])
def test_an_altered_shard_is_damage(store, change):
    with closing(sqlite3.connect(store.folder / "library.sqlite")) as db, db:
        db.execute(f"UPDATE shards SET codes = {change} WHERE number = 1")
    with pytest.raises(vidwhen.VidwhenError, match="vector index is altered"):
        if "substr" in change:
            found(VectorIndex(store))
        with vidwhen.Library(store.folder) as library:
            library.check()
