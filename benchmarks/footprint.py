"""Peak memory against length, the wait for a second question, and leaks over many files.

python -m benchmarks.footprint [wait] [slow] [files]
"""

import resource
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, VIDWHEN, cold_cache, run
from tests import videos

SENTENCES = ("two dogs", "a person enters", "a woman", "a car passes", "a man stands at a table")
SLOW_ENCODER = """
import sys, time, numpy, vidwhen
from vidwhen.encoders.siglip.encoder import SiglipEncoder
def slowly(self, pixels, merged=0):
    time.sleep(0.125)  # a second for a batch of eight
    return self.embed_text("a card")
SiglipEncoder.embed_frame = slowly
vidwhen.find(sys.argv[1], "a red card", quality="best")
"""


def scene(time):
    """A still scene, with a coloured card for 5 seconds in every minute."""
    backdrop = np.random.default_rng(0).integers(60, 200, (18, 32, 3), np.uint8)
    return videos.card(videos.RED, (640, 360)) if 20 <= time < 25 else np.kron(backdrop, BLOCK)


BLOCK = np.ones((20, 20, 1), np.uint8)


def memory_and_wait(folder):
    minute = videos.write_video(folder / "1.mp4", 60, scene, rate=2)
    lengths = {"1 minute": minute, "3 hours": videos.repeat(minute, folder / "180.mp4", 180)}
    real = {"a reel": DATA / "reels/test/test00.mp4"}
    real["a camera"] = DATA / "cameras/one-by-one-person-detection.mp4"
    for name, video in (lengths | real).items():
        with cold_cache() as environment:
            first = run(*VIDWHEN, "find", video, "a red card", environment=environment)
            again = [
                run(*VIDWHEN, "find", video, text, environment=environment) for text in SENTENCES
            ]
        print(
            f"{name}: {first.seconds:.1f} s and {first.peak_megabytes:.0f} MB at first, "
            f"then {[round(own.seconds, 1) for own in again]} s for new sentences, "
            f"in up to {max(own.peak_megabytes for own in again):.0f} MB",
            flush=True,
        )


def slow_encoder(folder):
    colours = np.random.default_rng(0).integers(0, 256, (60, 3))
    minute = videos.write_video(folder / "busy.mp4", 60, lambda t: videos.card(colours[int(t)]), 4)
    for minutes in (2, 10):
        video = videos.repeat(minute, folder / f"busy{minutes}.mp4", minutes)
        with cold_cache() as environment:
            peak = run(sys.executable, "-c", SLOW_ENCODER, video, environment=environment)
        print(f"slow encoder, {minutes} minutes: {peak.peak_megabytes:.0f} MB", flush=True)


def many_files(folder, count=2_000):
    names = [f"clip{number}.mp4" for number in range(count)]
    for number, name in enumerate(names):
        videos.write_cards(folder / name, 1, [], (number % 16 * 16, number // 16 * 2, 99), rate=2)
    (folder / "clips.csv").write_text("video,text\n" + "".join(f"{n},a card\n" for n in names))
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
    with cold_cache() as environment:
        command = ("predict", folder / "clips.csv", "--out", folder / "out.jsonl")
        done = run(*VIDWHEN, *command, "--quality", "fast", environment=environment)
    answered = len((folder / "out.jsonl").read_text().splitlines())
    print(f"{answered} of {count} clips with 128 file handles: {done.peak_megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        parts = {"wait": memory_and_wait, "slow": slow_encoder, "files": many_files}
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
