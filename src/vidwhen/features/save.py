"""Our features as plain arrays, for other people's code."""

import io
import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import atomic_write
from vidwhen.core.progress import Progress
from vidwhen.core.timeline import Timeline
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example
from vidwhen.features.sources import DESCRIPTION, FORMAT, FeatureSource, for_each_labelled_video


def check_folder(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise VidwhenError(f"{folder}: is not an empty folder. Name a new one.")


def export_features(
    examples: Sequence[Example],
    spellings: Sequence[str],
    source: FeatureSource,
    folder: Path,
    stride: float,
    progress: Progress,
) -> int:
    """One npy a video, row i covering [i, i + 1) * stride. Returns how many were written."""
    meanings: dict[str, str] = {}
    for spelling, example in zip(spellings, examples, strict=True):
        if meanings.setdefault(spelling, example.video) != example.video:
            raise VidwhenError(f"{spelling}: names two videos in two tables. Export them apart.")
    ids: dict[str, str] = {}
    taken: set[str] = set()
    for key in dict.fromkeys(map(source.key, examples)):
        name, count = (stem := Path(key).stem.lstrip(".") or "video"), 1
        while name.casefold() in taken:
            name = f"{stem}-{(count := count + 1)}"
        ids[key] = name
        taken.add(name.casefold())
    videos: dict[str, object] = {}

    def save(video: VideoFeatures, numbers: list[int]) -> None:
        name, duration = ids[source.key(examples[numbers[0]])], float(video.edges[-1])
        starts = np.arange(max(1, math.ceil(duration / stride - 1e-6))) * stride
        buffer = io.BytesIO()
        np.save(buffer, Timeline(np.append(starts, duration)).pool(video))
        with atomic_write(folder / f"{name}.npy", make_folder=True) as file:
            file.write(buffer.getvalue())
        videos.update({spellings[n]: {"id": name, "duration": duration} for n in numbers})

    # Encoded first, so that an interruption of the slow part leaves the folder empty.
    for_each_labelled_video(examples, source, lambda *_: None, "Watching", progress)
    for_each_labelled_video(examples, source, save, "Saving", progress)
    description = {"vidwhen_features": FORMAT, "origin": source.spec.to_json(), "stride": stride}
    with atomic_write(folder / DESCRIPTION) as file:
        file.write(json.dumps(description | {"videos": videos}, indent=1, sort_keys=True).encode())
    return len(ids)
