"""How long `eval --predictions` takes on 100,000 generated labels, with ten answers each.

python -m benchmarks.eval_speed [FOLDER]

FOLDER is another checkout of vidwhen, which is timed on the same files.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import VIDWHEN, run

LABELS, ANSWERS, SECONDS = 100_000, 10, 120


def write_files(folder, labels_a_video):
    random = np.random.default_rng(0)
    rows, lines = ["video,start,end,text,duration"], []
    for number in range(LABELS):
        video, text = f"v{number // labels_a_video}", f"a person does thing {number}"
        starts = random.uniform(0, SECONDS - 20, ANSWERS + 1)
        truth, *spans = np.column_stack([starts, starts + random.uniform(2, 20, ANSWERS + 1)])
        rows.append(f"{video},{truth[0]:.2f},{truth[1]:.2f},{text},{SECONDS}")
        moments = [
            {"start": round(start, 2), "end": round(end, 2), "score": round(0.6 - rank / 25, 2)}
            for rank, (start, end) in enumerate(spans)
        ]
        lines.append(json.dumps({"video": video, "text": text, "moments": moments}))
    (folder / "labels.csv").write_text("\n".join(rows))
    (folder / "answers.jsonl").write_text("\n".join(lines))
    return folder / "labels.csv", "--predictions", folder / "answers.jsonl"


if __name__ == "__main__":
    versions = {"this code": None}
    versions |= {other: os.environ | {"PYTHONPATH": f"{other}/src"} for other in sys.argv[1:]}
    with tempfile.TemporaryDirectory() as scratch:
        files = write_files(Path(scratch), labels_a_video=4)
        for name, environment in versions.items():
            took = run(*VIDWHEN, "eval", *files, "--json", environment=environment)
            print(
                f"{name}: {took.seconds:.1f} s, {took.cpu_seconds:.1f} s of CPU, "
                f"{took.peak_megabytes:.0f} MB, mAP {json.loads(took.output)['metrics']['mAP']}"
            )
