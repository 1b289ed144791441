"""Killing `index` at random instants, and checking that nothing committed is lost.

python -m benchmarks.library_kills [KILLS]

The features come from the cache, so that a run spends its time writing the library, where a kill
could do harm. Whenever a library is finished it is compared with one never killed, and begun again.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import vidwhen
from benchmarks.common import DATA, VIDWHEN
from vidwhen.library.db.store import Store

VIDEOS = sorted((DATA / "reels").rglob("*.mp4"))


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


if __name__ == "__main__":
    wanted, chance = int((sys.argv[1:] or [100])[0]), random.Random(0)
    for video in VIDEOS:
        vidwhen.find(video, "anything")
    with tempfile.TemporaryDirectory() as root:
        folder, clean = Path(root, "killed"), Path(root, "clean")
        command = [*VIDWHEN, "index", *VIDEOS, "--library"]
        subprocess.run([*command, clean], check=True)
        kills = mid_work = finished = 0
        while kills < wanted:
            before = committed(folder)
            with subprocess.Popen([*command, folder], stdout=subprocess.DEVNULL) as indexer:
                if chance.random() < 0.2:
                    time.sleep(chance.uniform(0, 2))
                else:  # most of a run is its start, so most kills wait for it to be writing
                    while indexer.poll() is None and committed(folder) == before:
                        time.sleep(0.05)
                    time.sleep(chance.uniform(0, 0.4))
                seen = committed(folder)
                indexer.kill()
            after = committed(folder)
            assert before <= seen <= after and all(whole for *_, whole in after)
            if after:
                with closing(Store(folder)) as store:
                    assert store.rows("PRAGMA integrity_check") == [("ok",)]
            if indexer.returncode == 0:
                assert after == committed(clean)
                shutil.rmtree(folder)
                finished += 1
            else:
                kills, mid_work = kills + 1, mid_work + (after > before)
    print(f"{kills} kills, {mid_work} of them after new commits. Nothing committed was lost.")
    print(f"{finished} libraries were finished between kills, and each equals the clean one.")
