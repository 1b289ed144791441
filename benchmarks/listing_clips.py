"""`search --all` over short, mostly empty clips, against indexing them.

python -m benchmarks.listing_clips [COUNT]

Each is three seconds of a real car park, and a car passes in one of fifty.
"""

import json
import sys
import tempfile
from pathlib import Path

import av

from benchmarks.common import DATA, VIDWHEN, cold_cache, run
from tests.videos import write_video

EMPTY, PASSING, SECONDS, RATE, ONE_IN = 0.5, 5.0, 3, 10, 50
# The last is the worst case: the asphalt passes for snow, so every clip gets a close look.
SENTENCES = ("a car passes", "a goat on a road", "a kitchen", "a snowstorm")


def write_clips(folder, count):
    with av.open(str(DATA / "cameras/car-detection.mp4")) as file:
        frames = (frame for frame in file.decode(video=0) if frame.time < PASSING + SECONDS + 1)
        shown = {f.time: f.to_ndarray(width=640, height=360, format="rgb24") for f in frames}

    def clip(start):
        def picture_at(time):
            return shown[min(shown, key=lambda other: abs(other - start - time))]

        return write_video(folder.with_suffix(".mp4"), SECONDS, picture_at, rate=RATE).read_bytes()

    folder.mkdir()
    empty, passing = clip(EMPTY), clip(PASSING)
    for number in range(count):
        # A padding box makes each file's content its own, so each is encoded.
        padding = b"\0\0\0\x0cfree" + number.to_bytes(4)
        (folder / f"{number}.mp4").write_bytes((empty if number % ONE_IN else passing) + padding)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 2_000
    with tempfile.TemporaryDirectory() as root, cold_cache() as environment:
        write_clips(Path(root, "clips"), count)
        library = ("--library", Path(root, "library"))
        indexing = run(*VIDWHEN, "index", Path(root, "clips"), *library, environment=environment)
        print(
            f"{count:,} clips, {-(-count // ONE_IN)} with a car: {indexing.seconds:.0f} s to index"
        )
        print("| sentence | matches | s | of indexing | of its CPU time |")
        for sentence in SENTENCES:
            command = (*VIDWHEN, "search", sentence, "--all", "--json", *library)
            listing = run(*command, environment=environment)
            shares = listing.seconds / indexing.seconds, listing.cpu_seconds / indexing.cpu_seconds
            cells = f"{json.loads(listing.output)['matches']} | {listing.seconds:.1f}"
            print(f"| {sentence} | {cells} | {shares[0]:.2f} | {shares[1]:.2f} |", flush=True)
