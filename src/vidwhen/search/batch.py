"""Answering every sentence in a set of labels, as `find` would."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from vidwhen.core.errors import warn
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Moment, Span
from vidwhen.datasets.labels import Example
from vidwhen.datasets.queries import rows_by_query
from vidwhen.features.encoded import EncodedVideo
from vidwhen.features.sources import FeatureSource, RawVideos, for_each_encoded_video
from vidwhen.localize.base import Localizer
from vidwhen.runtime.cpu import one_blas_thread
from vidwhen.runtime.onnx import worker_count
from vidwhen.search.plan import Models, QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.verify import RERANKED
from vidwhen.search.video import VideoRetriever
from vidwhen.speech.cues import within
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
    models, encoder = Models(localizer), None
    if verify and isinstance(source, RawVideos):
        encoder, top = source.encoder, min(top, RERANKED)  # the moments that `find` would check
        load_verifier(encoder.info.precision, progress)
    elif verify:
        warn("Features have no pictures to verify, so these answers are unchecked.")

    def answer(video: EncodedVideo, numbers: list[int]) -> None:
        recording, features, cues = video.recording, video.features, []
        if stretch != (0, math.inf):
            if features.edges[-1] <= stretch[0]:
                return
            features = features.between(*stretch)
        if subtitles and source.has_media:
            every = all_cues(Path(recording.path), recording.digest, recording.info, False, silent)
            cues = within(every, stretch[0], min(stretch[1], recording.info.duration))
        retriever = VideoRetriever(recording, features, cues)

        def best(rows: list[int]) -> list[Moment]:
            plan = QueryPlan(Query(examples[numbers[rows[0]]].text, verify=verify), models)
            found = retriever.best(plan, count := top, encoder)
            if min_score is None:
                return found
            while len(found) == count and found[-1].score >= min_score:
                found = retriever.best(plan, count := 8 * count, encoder)
            return found[:top] + [moment for moment in found[top:] if moment.score >= min_score]

        queries = rows_by_query([examples[number] for number in numbers])
        for rows, found in zip(queries, pool.map(best, queries), strict=True):
            for row in rows:
                moments[numbers[row]] = found

    with one_blas_thread(), ThreadPoolExecutor(worker_count()) as pool:
        for_each_encoded_video(examples, source, answer, "Searching", progress)
    return moments
