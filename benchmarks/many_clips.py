"""A folder of short clips: the first `index`, and `index` again with nothing changed.

python -m benchmarks.many_clips [COUNT...]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.common import VIDWHEN, cold_cache, run
from tests.videos import RED, write_cards

if __name__ == "__main__":
    print("| clips | first s | ms a clip | peak MB of one process | again s |")
    for count in list(map(int, sys.argv[1:])) or (1_000, 10_000):
        with tempfile.TemporaryDirectory() as root, cold_cache() as environment:
            clip = write_cards(Path(root, "clip.mp4"), 1, [], RED).read_bytes()
            for number in range(count):
                path = Path(root, f"clips/{number // 500}/{number}.mp4")
                path.parent.mkdir(parents=True, exist_ok=True)
                # A padding box makes each file's content its own, so each is encoded.
                path.write_bytes(clip + b"\0\0\0\x0cfree" + number.to_bytes(4))
            command = (*VIDWHEN, "index", Path(root, "clips"), "--library", Path(root, "library"))
            first, again = (run(*command, environment=environment) for _ in range(2))
            assert f"Indexed {count}," in first.output and f"unchanged {count}," in again.output
        cells = (
            f"{first.seconds:.0f} | {1000 * first.seconds / count:.0f} | {first.peak_megabytes:.0f}"
        )
        print(f"| {count:,} | {cells} | {again.seconds:.1f} |", flush=True)
