"""This checkout's time as a share of an earlier revision's, in one run, as whole processes.

python -m benchmarks.against_release REVISION
"""

import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.common import DATA, VIDWHEN, cold_cache, run
from vidwhen.datasets.read import read_labels

ROOT = Path(__file__).resolve().parents[1]
REELS, QUESTIONS = 3, 4


def jobs(home):
    """Each job's name and arguments, in an order that begins from an empty cache."""
    labels = read_labels(DATA / "reels/val.csv")
    names = sorted({example.video for example in labels.examples})[:REELS]
    first, *others = (DATA / "reels" / name for name in names)
    sentences = [example.text for example in labels.examples if example.video == names[0]]
    library = ("--library", Path(home, "library"))
    yield "A first `find`", ("find", first, sentences[0])
    yield "`index`", ("index", *others, *library)
    for sentence in sentences[1 : QUESTIONS + 1]:
        yield "`find` with a new sentence", ("find", first, sentence)
        yield "`search`", ("search", sentence, *library)
    camera = DATA / "outdoor/intel-person-bicycle-car.mp4"
    yield "A first `find` on a fixed camera", ("find", camera, "a car")
    for sentence in ("a person walks to the left", "a red bus", "a person rides a bicycle"):
        yield "A new sentence there", ("find", camera, sentence)


def compare(earlier):
    sources, seconds = (earlier / "src", ROOT / "src"), defaultdict(list)
    for source in sources:  # compiles the modules, and prepares the encoder if it must
        with cold_cache() as environment:
            camera = DATA / "cameras/car-detection.mp4"
            environment |= {"PYTHONPATH": str(source)}
            run(*VIDWHEN, "find", camera, "a car", "--to", 1, environment=environment)
    for source in (*sources, *reversed(sources)):  # so that a drift in speed cancels
        with cold_cache() as environment:
            environment |= {"PYTHONPATH": str(source)}
            for name, arguments in jobs(environment["VIDWHEN_HOME"]):
                done = run(*VIDWHEN, *arguments, environment=environment)
                seconds[name, source].append(done.seconds)
    print("| | Before | Now | Ratio |")
    for name in dict.fromkeys(name for name, _ in seconds):
        before, now = (statistics.median(seconds[name, source]) for source in sources)
        print(f"| {name} | {before:.2f} s | {now:.2f} s | {now / before:.2f} |")


if __name__ == "__main__":
    (revision,) = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", revision, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        compare(Path(folder))
