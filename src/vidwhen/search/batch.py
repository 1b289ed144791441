"""Answering every sentence in a set of labels, as `find` would."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from vidwhen.core.errors import warn
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Moment
from vidwhen.datasets.labels import Example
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
) -> list[list[Moment]]:
    """The moments for each example, in order. Its true times are not read.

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
        recording, cues = video.recording, []
        if subtitles and source.has_media:
            every = all_cues(Path(recording.path), recording.digest, recording.info, False, silent)
            cues = within(every, 0, recording.info.duration)
        retriever = VideoRetriever(recording, video.features, cues)

        def best(number: int) -> list[Moment]:
            query = Query(examples[number].text, verify=verify)
            return retriever.best(QueryPlan(query, models), top, encoder)

        for number, found in zip(numbers, pool.map(best, numbers), strict=True):
            moments[number] = found

    with one_blas_thread(), ThreadPoolExecutor(worker_count()) as pool:
        for_each_encoded_video(examples, source, answer, "Searching", progress)
    return moments
