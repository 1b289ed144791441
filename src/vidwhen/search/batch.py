"""Answering every sentence in a set of labels, as `find` would."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from vidwhen.core.errors import warn
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Moment, Span, iou
from vidwhen.datasets.labels import Example
from vidwhen.datasets.queries import rows_by_query
from vidwhen.features.encoded import EncodedVideo
from vidwhen.features.sources import FeatureSource, RawVideos, for_each_encoded_video
from vidwhen.localize.base import Localizer
from vidwhen.runtime.cpu import one_blas_thread
from vidwhen.runtime.onnx import worker_count
from vidwhen.search.pipeline import SAME_MOMENT
from vidwhen.search.plan import Models, QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.verify import RERANKED
from vidwhen.search.video import VideoRetriever
from vidwhen.speech.cues import Cue, within
from vidwhen.speech.transcripts import all_cues
from vidwhen.verifier.load import load_verifier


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
    models, encoder = Models(localizer, close_look=source.close_look), None
    if verify and isinstance(source, RawVideos):
        encoder, top = source.encoder, min(top, RERANKED)  # the moments that `find` would check
        load_verifier(encoder.info.precision, progress)
    elif verify:
        warn("Features have no pictures to verify, so these answers are unchecked.")

    def answer(video: EncodedVideo, numbers: list[int]) -> None:
        recording, cues = video.recording, []
        if subtitles and source.has_media:
            cues = all_cues(Path(recording.path), recording.digest, recording.info, False, silent)
        searched = {own: own or stretch for own in {examples[n].stretch for n in numbers}}
        retrievers = {own: _retriever(video, cues, span) for own, span in searched.items()}

        def best(rows: list[int]) -> list[Moment]:
            example = examples[numbers[rows[0]]]
            query, retriever = Query(example.text, verify=verify), retrievers[example.stretch]
            found: list[Moment] = retriever.best(QueryPlan(query, models), top, encoder)
            if min_score is None or len(found) < top or found[-1].score < min_score:
                return found
            plan = QueryPlan(replace(query, all=True, min_score=min_score), models)
            spans = [(moment.start, moment.end) for moment in found]
            every = sorted(retriever.best(plan, top, encoder), key=lambda moment: -moment.score)
            return found + [m for m in every if iou((m.start, m.end), spans).max() <= SAME_MOMENT]

        queries = rows_by_query([examples[number] for number in numbers])
        for rows, found in zip(queries, pool.map(best, queries), strict=True):
            for row in rows:
                moments[numbers[row]] = found

    with one_blas_thread(), ThreadPoolExecutor(worker_count()) as pool:
        for_each_encoded_video(examples, source, answer, "Searching", progress)
    return moments


def _retriever(video: EncodedVideo, cues: Sequence[Cue], span: Span) -> VideoRetriever:
    """Of a span that may lie past the video's end, where there is nothing to find."""
    recording, features = video.recording, video.features
    heard = within(cues, span[0], min(span[1], recording.info.duration))
    seen = features.between(*span) if span[0] < features.edges[-1] else None
    return VideoRetriever(recording, seen, heard)
