"""Names taught on the first part of one recording, and looked for in the rest.

python -m benchmarks.teaching FOLDER [people] [tuning] [takes]

`people` teaches four visits and scores the last two. `tuning` uses only the footage that the
detectors' constants were chosen on. `takes` trains on home video, and scores its test split.
"""

import csv
import json
import sys
from pathlib import Path

from benchmarks.common import DATA, VIDWHEN, run

PEOPLE, BOTTLE = "one-by-one-person-detection.mp4", "bottle-detection.mp4"
VISITS = ("a person enters", "a person stands at the table", "a person leaves", "an empty room")
HANDLING = ("a bottle is picked up", "a bottle is put down", "a hand")
LESSONS = {  # the video, its names, and where the taught part and the scored part end
    "people": [(PEOPLE, VISITS, 89.0, 140.0)],
    "tuning": [(PEOPLE, VISITS, 47.0, 74.4), (BOTTLE, HANDLING, 26.0, 40.0)],
}


def vidwhen(*arguments):
    return json.loads(run(*VIDWHEN, *arguments, "--json").output)


def write_labels(path, video, names, until):
    with (DATA / "cameras/labels.csv").open(newline="") as file:
        rows = [r for r in csv.DictReader(file) if r["video"] == video and r["text"] in names]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for row in rows:
            if float(row["end"]) <= until:
                writer.writerow(row | {"video": DATA / "cameras" / video})
    return path


def teach(folder, video, names, taught_until, end):
    model = folder / f"{Path(video).stem}-{taught_until:g}"
    labels = write_labels(folder / "taught.csv", video, names, taught_until)
    print(vidwhen("train", labels, "--out", model)["verdict"])
    scored = write_labels(folder / "scored.csv", video, names, end)
    for name, flags in (("taught", ("--model", model)), ("no training", ())):
        listed = vidwhen("eval", scored, "--from", taught_until, "--to", end, *flags)["list"]
        by_name = {text: own["metrics"]["F1"] for text, own in listed["sentences"].items()}
        print(f"{name}: {listed['metrics']}, of {listed['labelled']} occurrences. {by_name}")
    print("blind:", {name: own["metrics"]["F1"] for name, own in listed["blind"].items()})


def takes(folder):
    print(vidwhen("train", DATA / "takes/train.csv", "--out", folder / "takes")["verdict"])
    test, untrained = DATA / "takes/test.csv", folder / "untrained.jsonl"
    run(*VIDWHEN, "predict", test, "--out", untrained)
    report = vidwhen("eval", test, "--model", folder / "takes", "--compare", untrained)
    other = report["comparison"]
    print("trained:", report["metrics"], "\nno training:", other["metrics"])
    print("difference:", other["difference"], other["intervals"], "\nblind:", report["blind"])


if __name__ == "__main__":
    scratch = Path(sys.argv[1]).absolute()
    scratch.mkdir(parents=True, exist_ok=True)
    for part in sys.argv[2:] or ("people", "takes"):
        if part == "takes":
            takes(scratch)
        for lesson in LESSONS.get(part, ()):
            teach(scratch, *lesson)
