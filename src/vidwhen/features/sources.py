"""Where the features of labelled videos come from: our encoder, or someone's files."""

import json
import os
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress, silent
from vidwhen.core.text_files import JSON_FAULTS, read_bytes
from vidwhen.core.timeparse import MAX_SECONDS
from vidwhen.core.video import Recording, VideoFeatures, VideoInfo
from vidwhen.datasets.labels import Example, Labels
from vidwhen.encoders.base import Encoder
from vidwhen.features.close_look import CloseLook
from vidwhen.features.encoded import EncodedVideo, encode_video
from vidwhen.features.formats import list_videos
from vidwhen.features.many import for_each_video
from vidwhen.features.quality import Quality
from vidwhen.features.spec import FeatureSpec

DESCRIPTION, FORMAT = "features.json", 2
_LEAST_SECONDS = 1e-3


class FeatureSource(ABC):
    """The features of labelled videos."""

    spec: FeatureSpec
    has_media = False
    """Whether an example's video is a file that can be decoded."""
    close_look: CloseLook | None = None

    @abstractmethod
    def key(self, example: Example) -> str:
        """The same for all examples of one video. Raises if there is no such video."""

    @abstractmethod
    def open(self, example: Example, progress: Progress = silent) -> EncodedVideo: ...

    def load(self, example: Example, progress: Progress = silent) -> VideoFeatures:
        return self.open(example, progress).features


def for_each_encoded_video(
    examples: Sequence[Example],
    source: FeatureSource,
    work: Callable[[EncodedVideo, list[int]], None],
    verb: str,
    progress: Progress = silent,
) -> None:
    """`work` gets a video and the numbers of its examples, perhaps on another thread."""
    by_video: dict[str, list[int]] = defaultdict(list)
    for number, example in enumerate(examples):
        by_video[source.key(example)].append(number)

    def open_and_work(numbers: list[int], progress: Progress) -> None:
        work(source.open(examples[numbers[0]], progress), numbers)

    for_each_video(list(by_video.values()), open_and_work, verb, progress, overlap=source.has_media)


def for_each_labelled_video(
    examples: Sequence[Example],
    source: FeatureSource,
    work: Callable[[VideoFeatures, list[int]], None],
    verb: str,
    progress: Progress = silent,
) -> None:
    """The same, for work that needs only the features."""
    for_each_encoded_video(
        examples, source, lambda video, numbers: work(video.features, numbers), verb, progress
    )


def locate_videos(labels: Labels) -> list[Example]:
    """The examples with their videos as absolute paths, so that several tables can be mixed."""
    return [
        replace(example, video=str(labels.require_video_file(example).resolve()))
        for example in labels.examples
    ]


class RawVideos(FeatureSource):
    """For examples that have been through `locate_videos`."""

    has_media = True

    def __init__(self, encoder: Encoder, quality: Quality) -> None:
        self.encoder, self._quality = encoder, quality
        self.spec = FeatureSpec.of(encoder.info, quality)
        self.close_look = CloseLook(encoder, quality.name)

    def key(self, example: Example) -> str:
        return example.video

    def open(self, example: Example, progress: Progress = silent) -> EncodedVideo:
        return encode_video(Path(example.video), self.encoder, self._quality, progress=progress)


class PublishedFeatures(FeatureSource):
    """Rows are spread evenly over a video's duration, unless `stride` says how long each lasts.

    `usual_stride` serves a video for which neither is known.
    """

    def __init__(
        self, path: Path, stride: float | None = None, usual_stride: float | None = None
    ) -> None:
        self.path, self._stride, self._usual_stride = path, stride, usual_stride
        self._loaders = list_videos(path)
        self.spec = FeatureSpec(Path(os.path.abspath(path)).name)
        self._aliases: dict[str, str] = {}
        self._durations: dict[str, float] = {}
        short = Counter(_short(name) for name in self._loaders)
        self._by_short = {_short(n): n for n in self._loaders if short[_short(n)] == 1}
        if (path / DESCRIPTION).is_file():
            self._read_description(path / DESCRIPTION)

    def find(self, video: str) -> str | None:
        spelled = self._aliases.get(video, video.replace("\\", "/"))
        names = (spelled, os.path.splitext(spelled)[0])
        exact = next((name for name in names if name in self._loaders), None)
        return exact or self._by_short.get(_short(spelled))

    def key(self, example: Example) -> str:
        if (name := self.find(example.video)) is None:
            raise VidwhenError(
                f"{self.path}: has no features for {example.video} ({example.place}). "
                f"Its videos are named like {next(iter(self._loaders), '')}. "
                "Add them, or remove the label."
            )
        return name

    def rows(self, name: str) -> NDArray[np.float32]:
        rows = self._loaders[name]()
        if rows.ndim > 2 and sum(size > 1 for size in rows.shape) == 2:
            rows = rows.squeeze()  # extractors often leave [n, 1, 1, width]
        if rows.ndim != 2 or not rows.size:
            raise VidwhenError(
                f"{self.path}: the features of {name} are shaped {list(rows.shape)}. "
                "Save them as [time, width]."
            )
        if not (finite := np.isfinite(rows).all(axis=1)).all():
            raise VidwhenError(
                f"{self.path}: the features of {name} have NaN or infinity in row "
                f"{np.argmin(finite)}. Extract them again."
            )
        return rows

    def open(self, example: Example, progress: Progress = silent) -> EncodedVideo:
        name = self.key(example)
        rows, duration = self.rows(name), self._durations.get(name) or example.duration
        stride = self._stride or (duration / len(rows) if duration else self._usual_stride)
        if not stride:
            raise VidwhenError(
                f"{self.path}: nothing says how long {example.video} lasts ({example.place}). "
                "Add a `duration` column to the labels, or give the seconds a row with --stride."
            )
        edges = np.arange(len(rows) + 1, dtype=np.float64) * stride
        if duration and duration < edges[-1]:
            edges = np.append(edges[:-1][edges[:-1] < duration], duration)
        count = len(edges) - 1
        features = VideoFeatures(edges, edges[:-1], rows[:count], np.zeros(count, np.float32))
        info = VideoInfo(float(edges[-1]), 0, 0, 0, "", False, False, 0, None)
        return EncodedVideo(Recording("", example.video, missing=True, info=info), features)

    def _read_description(self, path: Path) -> None:
        try:
            fields = json.loads(read_bytes(path))
            if "vidwhen_features" not in fields:
                return  # another program's file
            if fields["vidwhen_features"] > FORMAT:
                raise VidwhenError(f"{path}: was made by a newer vidwhen. Upgrade to read it.")
            self.spec = FeatureSpec.from_json(fields["origin"])
            self._stride = self._stride or float(fields["stride"])
            for video, entry in fields["videos"].items():
                self._aliases[video] = str(entry["id"])
                self._durations[entry["id"]] = float(entry["duration"])
            if not all(
                _LEAST_SECONDS <= seconds <= MAX_SECONDS
                for seconds in (self._stride, *self._durations.values())
            ):
                raise ValueError("a length is out of range")
        except JSON_FAULTS as error:
            raise VidwhenError(f"{path}: is damaged. Export the features again.") from error


def _short(video: str) -> str:
    """Without the folder, video extension, `v_` or camera that published ids differ by."""
    path = PureWindowsPath(video)
    is_extension = path.suffix[1:2].isalpha() and len(path.suffix) <= 5
    return (path.stem if is_extension else path.name).removeprefix("v_").removesuffix("-cam-002")
