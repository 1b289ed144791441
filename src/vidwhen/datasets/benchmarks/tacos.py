"""TACoS (Regneri et al. 2013), in the version of 2D-TAN and VSLNet and in that of SCDM."""

import re
from pathlib import Path
from typing import Any

from vidwhen.datasets.benchmarks.rows import add_example, captions, positive
from vidwhen.datasets.labels import Example, Labels

_FRAME_RATE = 29.4  # SCDM's files count frames, `duration` included, and do not say so


def is_tacos(video: str, entry: dict[str, Any]) -> bool:
    return "num_frames" in entry or bool(re.fullmatch(r"s\d+-d\d+(-cam-\d+)?(\.avi)?", video))


def read(path: Path, entries: dict[str, Any], timed: bool) -> Labels:
    has_rates = any(isinstance(entry, dict) and "fps" in entry for entry in entries.values())
    labels = Labels(path, "tacos" if has_rates else "tacos-scdm")
    for video, entry in entries.items():
        with labels.row(video):
            rate = positive(entry, ["fps"]) if has_rates else _FRAME_RATE
            duration = positive(entry, ["num_frames", "duration"]) / rate
            for place, text, window in captions(video, entry):
                with labels.row(place):
                    example = Example(video, text, (), place, duration)
                    add_example(labels, example, [window], timed, rate)
    return labels
