"""Answering every sentence in a set of labels."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Moment
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example
from vidwhen.features.sources import FeatureSource, for_each_labelled_video
from vidwhen.localize.base import Localizer, ScoredSpan
from vidwhen.runtime.cpu import one_blas_thread
from vidwhen.runtime.onnx import worker_count


def answer_examples(
    examples: Sequence[Example],
    source: FeatureSource,
    localizer: Localizer,
    top: int,
    progress: Progress = silent,
) -> list[list[Moment]]:
    """The moments for each example, in order. Its true times are not read."""
    moments: list[list[Moment]] = [[] for _ in examples]

    def answer(video: VideoFeatures, numbers: list[int]) -> None:
        locate = localizer(video)
        found = pool.map(lambda number: locate(examples[number].text, top), numbers)
        for number, spans in zip(numbers, found, strict=True):
            moments[number] = as_moments(examples[number].video, spans)

    with one_blas_thread(), ThreadPoolExecutor(worker_count()) as pool:
        for_each_labelled_video(examples, source, answer, "Searching", progress)
    return moments


def as_moments(video: str, spans: Sequence[ScoredSpan]) -> list[Moment]:
    return [Moment(video, round(s.start, 6), round(s.end, 6), round(s.score, 6)) for s in spans]
