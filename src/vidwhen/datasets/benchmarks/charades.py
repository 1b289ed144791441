"""Charades-STA (Gao et al. 2017) and Charades-CD (Yuan et al. 2021)."""

import re
from pathlib import Path
from typing import Any

from vidwhen.core.errors import warn
from vidwhen.datasets.benchmarks.metadata_files import rows_beside
from vidwhen.datasets.benchmarks.rows import add_example, captions, number, positive
from vidwhen.datasets.labels import Example, Labels

_LINE = re.compile(r"\s*(\S+)[ \t]+(\S+)[ \t]+([^\s#]+)[ \t]*##(.*)")


def is_sta(text: str) -> bool:
    lines = [line for line in text[:20_000].split("\n") if line.strip()][:20]
    return 2 * sum(bool(_LINE.fullmatch(line)) for line in lines) >= max(len(lines), 1)


def read_sta(path: Path, text: str, timed: bool) -> Labels:
    labels, videos = Labels(path, "charades-sta"), _describe_videos(path)
    for count, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        with labels.row(place := f"line {count}"):
            if not (parts := _LINE.fullmatch(line)):
                raise ValueError("it is not `id start end##sentence`")
            scene, length = videos.get(parts[1], (None, None))
            duration = number(length, "length") if length else None
            window = [time.replace(",", ".") for time in (parts[2], parts[3])]
            example = Example(parts[1], parts[4], (), place, duration, scene or None)
            add_example(labels, example, [window], timed)
    if unknown := len({e.video for e in labels.examples} - videos.keys()):
        warn(
            f"{path}: the scene and duration of {unknown} videos are unknown, so their labels are "
            "not clamped. Put Charades_v1_train.csv and Charades_v1_test.csv beside it."
        )
    return labels


def read_cd(path: Path, entries: dict[str, Any], timed: bool) -> Labels:
    labels, videos = Labels(path, "charades-cd"), _describe_videos(path)
    for video, entry in entries.items():
        with labels.row(video):
            duration = positive(entry, ["video_duration", "duration"])
            scene = videos.get(video, (None,))[0]
            for place, text, window in captions(video, entry):
                with labels.row(place):
                    example = Example(video, text, (), place, duration, scene or None)
                    add_example(labels, example, [window], timed)
    return labels


def _describe_videos(path: Path) -> dict[str, tuple[str, str]]:
    rows = rows_beside(path, [["id"], ["scene"], ["length"]])
    return {video: (scene, length) for video, scene, length in rows}
