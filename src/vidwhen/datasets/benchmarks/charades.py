"""Charades (Sigurdsson et al. 2016), -STA (Gao et al. 2017) and -CD (Yuan et al. 2021)."""

import re
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.text_files import read_text
from vidwhen.datasets.benchmarks.metadata_files import files_beside, rows_beside, rows_of
from vidwhen.datasets.benchmarks.rows import add_example, captions, number, positive
from vidwhen.datasets.labels import Example, Labels

_LINE = re.compile(r"\s*(\S+)[ \t]+(\S+)[ \t]+([^\s#]+)[ \t]*##(.*)")
_ACTION_COLUMNS = ("id", "scene", "length", "actions", "subject")
_CLASS = re.compile(r"(?mi)^\s*(c\d{3})[ \t]+(\S.*)")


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


def is_actions(text: str) -> bool:
    """Whether it is Charades' own table of videos and their timed actions."""
    lines = text[:4096].lower().split("\n")[:10]
    headers = ({cell.strip('" \r') for cell in re.split("[,;\t]", line)} for line in lines)
    return any(header.issuperset(_ACTION_COLUMNS) for header in headers)


def read_actions(path: Path, text: str, timed: bool) -> Labels:
    """Each action under the name of its class."""
    labels, names = Labels(path, "charades-actions"), _class_names(path)
    for video, scene, length, actions, _ in rows_of(path, text, [[n] for n in _ACTION_COLUMNS]):
        for count, action in enumerate(filter(str.strip, actions.split(";")), 1):
            with labels.row(place := f"{video}, action {count}"):
                code, *window = action.lower().split()
                if code not in names:
                    raise ValueError("its class has no name")
                duration = number(length.replace(",", "."), "length")
                example = Example(video, names[code], (), place, duration, scene or None)
                add_example(labels, example, [window], timed)
    return labels


def _class_names(path: Path) -> dict[str, str]:
    for other in files_beside(path, ".txt"):
        if "classes" in other.name.lower() and (found := _CLASS.findall(read_text(other))):
            return {code.lower(): name for code, name in found}
    raise VidwhenError(f"{path}: its actions have no names. Put Charades_v1_classes.txt beside it.")


def _describe_videos(path: Path) -> dict[str, tuple[str, str]]:
    rows = rows_beside(path, [["id"], ["scene"], ["length"]])
    return {video: (scene, length) for video, scene, length in rows}
