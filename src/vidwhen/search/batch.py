"""Answering every sentence in a set of labels, as `find` would."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from vidwhen.core.errors import warn
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import MATCH_SCORE, Moment, Span
from vidwhen.datasets.labels import Example
from vidwhen.datasets.queries import rows_by_query
from vidwhen.encoders.gemma.load import load_picture_tower
from vidwhen.features.encoded import EncodedVideo
from vidwhen.features.sources import FeatureSource, RawVideos, for_each_encoded_video
from vidwhen.localize.base import Localizer
from vidwhen.runtime.cpu import one_blas_thread
from vidwhen.runtime.onnx import worker_count
from vidwhen.search import pipeline
from vidwhen.search.plan import Models, QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.verify import RERANKED
from vidwhen.search.video import VideoFootage
from vidwhen.speech.cues import Cue, within
from vidwhen.speech.transcripts import all_cues


def answer_examples(
    examples: Sequence[Example],
    source: FeatureSource,
    localizer: Localizer,
    top: int,
    progress: Progress = silent,
    *,
    subtitles: bool = False,
    verify: bool = False,
    min_score: float | None = None,
    stretch: Span = (0, math.inf),
) -> list[list[Moment]]:
    """The moments for each example, in order. Its true times are not read.

    With `min_score`, every moment that reaches it is given, even if those are more than `top`.
    Training leaves `subtitles` out, since it compares what localizers make of the picture.
    """
    moments: list[list[Moment]] = [[] for _ in examples]
    encoder = source.encoder if isinstance(source, RawVideos) else None
    models = Models(localizer, None, source.close_look, encoder)
    if verify and encoder:
        top = min(top, RERANKED)  # the moments that `find` would check
        load_picture_tower(progress)
    elif verify:
        warn("Features have no pictures to verify, so these answers are unchecked.")

    def answer(video: EncodedVideo, numbers: list[int]) -> None:
        recording, cues = video.recording, []
        if subtitles and source.has_media:
            cues = all_cues(Path(recording.path), recording.digest, recording.info, False, silent)
        parts = {examples[number].stretch for number in numbers}
        footages = {part: _footage(video, cues, part or stretch) for part in parts}

        def best(rows: list[int]) -> list[Moment]:
            example, count = examples[numbers[rows[0]]], top
            line = MATCH_SCORE if min_score is None else min_score
            plan = QueryPlan(
                Query(example.text, verify=verify, min_score=line), models, refuses=False
            )
            found = pipeline.answer(footages[example.stretch], plan, slice(0, count))
            while min_score is not None and found.more:
                found = pipeline.answer(
                    footages[example.stretch], plan, slice(0, count := 2 * count)
                )
            return [moment for rank, moment in enumerate(found) if rank < top or moment.found]

        queries = rows_by_query([examples[number] for number in numbers])
        for rows, found in zip(queries, pool.map(best, queries), strict=True):
            for row in rows:
                moments[numbers[row]] = found

    with one_blas_thread(), ThreadPoolExecutor(worker_count()) as pool:
        for_each_encoded_video(examples, source, answer, "Searching", progress)
    return moments


def _footage(video: EncodedVideo, cues: Sequence[Cue], span: Span) -> VideoFootage:
    """Of a span that may lie past the video's end, where there is nothing to find."""
    recording, features = video.recording, video.features
    heard = within(cues, span[0], min(span[1], recording.info.duration))
    seen = features.between(*span) if span[0] < features.edges[-1] else None
    return VideoFootage(recording, seen, heard)
