"""The layout of the published backbones: clips of equal length."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from vidwhen.core.timeline import Timeline
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example
from vidwhen.localize.trained.grid import Grid, View, best_window, seconds_shown
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer


@dataclass(frozen=True)
class UniformGrid(Grid):
    """Each window is divided evenly, and the model may pair any two of its clips."""

    name = "uniform"

    clip_seconds: float
    """The shortest clip. A short video has fewer clips, not shorter ones."""
    window_seconds: float | None
    """Longer videos are read in windows that overlap by half. None reads any video whole."""

    def __post_init__(self) -> None:
        super().__post_init__()
        window = math.inf if self.window_seconds is None else self.window_seconds
        if not (0 < self.clip_seconds < math.inf and window >= 1):
            raise ValueError("the grid's lengths are out of range")

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        window = fields["window_seconds"]
        seconds = float(fields["clip_seconds"]), None if window is None else float(window)
        return cls(fields["clips"], fields["words"], *seconds)

    def to_json(self) -> dict[str, Any]:
        seconds = {"clip_seconds": self.clip_seconds, "window_seconds": self.window_seconds}
        return super().to_json() | seconds

    def windows(self, video: VideoFeatures) -> list[Timeline]:
        start, end = video.edges[[0, -1]].tolist()
        length = min(end - start, self.window_seconds or math.inf)
        clips = min(max(round(length / self.clip_seconds), 1), self.clips)
        starts = np.linspace(
            start, end - length, math.ceil(2 * (end - start - length) / length) + 1
        )
        return [Timeline.even(first, min(first + length, end), clips) for first in starts]

    def views(
        self, video: VideoFeatures, examples: Sequence[Example], scorer: ZeroShotLocalizer | None
    ) -> Iterator[View]:
        windows = self.windows(video)
        for number, example in enumerate(examples):
            for span in example.spans:
                yield View(number, windows[best_window(seconds_shown(windows, span), span)], span)
