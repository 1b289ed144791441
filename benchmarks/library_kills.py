"""Killing indexing, a migration and exports at random instants, and checking that nothing is lost.

python -m benchmarks.library_kills [KILLS OF EACH]

Each job is forked from this process, which has imported everything, and the features come from the
cache. So a job spends its time writing, where a kill could do harm.
"""

import multiprocessing
import random
import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import filelock  # noqa: F401  (as the next two, so that no job has to import it)

import vidwhen
import vidwhen.exports.write
import vidwhen.library.indexing.indexer
from benchmarks.common import DATA
from vidwhen.library.db.store import Store

VIDEOS = sorted((DATA / "reels").rglob("*.mp4"))[:24]
RELEASED = Path(__file__).parents[1] / "tests/fixtures/release-0.1/library"
CHANCE = random.Random(0)


def start(job):
    process = multiprocessing.get_context("fork").Process(target=job)
    process.start()
    return process


def run(job):
    """Returns the seconds that it took."""
    began = time.monotonic()
    (process := start(job)).join()
    assert process.exitcode == 0
    return time.monotonic() - began


def kill(process, seconds):
    """Returns whether it was still at work."""
    process.join(seconds)
    process.kill()
    process.join()
    assert process.exitcode <= 0
    return process.exitcode < 0


def committed(folder):
    """As another process sees it, while the indexer runs or after."""
    if not (folder / "library.sqlite").exists():
        return set()
    with closing(Store(folder)) as store:
        return set(
            store.rows(
                "SELECT digest, number, codes, (SELECT count(*) = count FROM frames WHERE "
                "id >= first AND id < first + count) FROM parts JOIN encodings e ON e.id = encoding"
            )
        )


def kill_indexing(root, wanted):
    """Whenever a library is finished it is compared with one never killed, and begun again."""
    folder, clean = root / "killed", root / "clean"
    run(lambda: [vidwhen.find(video, "anything") for video in VIDEOS])
    run(lambda: vidwhen.Library(clean).index(VIDEOS))
    kills = mid_work = finished = 0
    while kills < wanted:
        before = committed(folder)
        indexer = start(lambda: vidwhen.Library(folder).index(VIDEOS))
        early = CHANCE.random() < 0.3  # the rest wait until it is writing
        while not early and indexer.is_alive() and committed(folder) == before:
            time.sleep(0.05)
        seen = committed(folder)
        killed = kill(indexer, CHANCE.uniform(0, 0.2))
        after = committed(folder)
        assert before <= seen <= after and all(whole for *_, whole in after)
        if after:
            with vidwhen.Library(folder) as library:
                library.check()
        if killed:
            kills, mid_work = kills + 1, mid_work + (after > before)
        else:
            assert after == committed(clean) and not list(folder.glob(".vidwhen-*"))
            shutil.rmtree(folder)
            finished += 1
    print(f"Indexing: {kills} kills, {mid_work} of them after new commits.", end=" ")
    print(f"{finished} libraries were finished between kills, and each equals the clean one.")


def dump(folder):
    with closing(sqlite3.connect(folder / "library.sqlite")) as db:
        tables = db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall()
        rows = {table: db.execute(f"SELECT * FROM {table[0]}").fetchall() for table in tables}
        return rows, db.execute("PRAGMA user_version").fetchone()


def kill_migrations(root, wanted):
    """After each kill, a library of release 0.1 is either just as it was or wholly migrated."""
    original, folder = shutil.copytree(RELEASED, root / "original"), root / "killed"
    with closing(sqlite3.connect(original / "library.sqlite")) as db, db:
        (digest,) = db.execute("SELECT digest FROM recordings").fetchone()
        for number in range(1000, 4000):  # subtitles that the migration has to index again
            text = f"Łódź, Straße {number}"
            line = (number, digest, text)
            db.execute("INSERT INTO lines VALUES (?, ?, 'heard', NULL, 0, 1, ?)", line)
            db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (number, text))

    def afresh():
        shutil.rmtree(folder, ignore_errors=True)
        return shutil.copytree(original, folder)

    def migrate():
        Store(folder).close()

    old = dump(afresh())
    seconds, new = run(migrate), dump(folder)
    kills = undone = 0
    while kills < wanted:
        afresh()
        kills += (killed := kill(start(migrate), CHANCE.uniform(0, seconds)))
        left = dump(folder)
        assert left in (old, new)
        undone += killed and left == old
        with vidwhen.Library(folder) as library:
            assert len(library.labels()) == 1
        assert dump(folder) == new
    print(f"Migration: {kills} kills. {undone} left it as it was, and the rest wholly migrated.")


def kill_exports(root, wanted):
    """Each file is the earlier export or the new one, and the next export clears what was left."""
    folder, source = root / "out", VIDEOS[0].read_bytes()
    folder.mkdir()

    def export(text, copy):
        moments = [(text, vidwhen.Moment(str(VIDEOS[0]), at, at + 0.5, 1)) for at in (2, 9)]
        files = [folder / f"all.{ending}" for ending in ("mp4", "fcpxml", "csv")]
        return lambda: vidwhen.export(moments, files, clips=folder, copy=copy, overwrite=True)

    def contents():
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    def tidy():
        moment = vidwhen.Moment(str(VIDEOS[0]), 0, 1, 1)
        vidwhen.export([moment], folder / "next.json")
        (folder / "next.json").unlink()

    seconds, new = run(export("new", copy=False)), contents()
    run(export("old", copy=True))
    old = contents()
    assert old.keys() == new.keys() and old != new
    kills = littered = 0
    while kills < wanted:
        for name, content in old.items():
            (folder / name).write_bytes(content)
        kills += kill(start(export("new", copy=False)), CHANCE.uniform(0, seconds))
        littered += contents().keys() != old.keys()
        run(tidy)
        assert (left := contents()).keys() == old.keys()
        assert all(left[name] in (old[name], new[name]) for name in left)
    assert VIDEOS[0].read_bytes() == source
    print(f"Exports: {kills} kills. {littered} left partial files, which the next export cleared.")


if __name__ == "__main__":
    for trial in (kill_migrations, kill_exports, kill_indexing):
        with tempfile.TemporaryDirectory() as scratch:
            trial(Path(scratch), int((sys.argv[1:] or [100])[0]))
    print("Nothing was lost.")
