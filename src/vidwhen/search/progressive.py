"""Answers while a long video is still being watched: look coarsely, then refine the best places.

What is refined goes into the cache like any other minute, so the final answer is unchanged.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from vidwhen.core.errors import SoundOnly, VidwhenError, collecting_warnings
from vidwhen.core.progress import Progress
from vidwhen.core.spans import Moment, Span
from vidwhen.core.video import CHUNK_SECONDS, chunk_numbers
from vidwhen.features.encoded import encode_video, uncached_seconds
from vidwhen.search import pipeline
from vidwhen.search.options import ModelOptions, for_raw_video
from vidwhen.search.plan import QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.video import VideoFootage

_WORTH_SECONDS = 600
_MARGIN_SECONDS = 8.0
_FIRST_PLACES, _MOST_PLACES = 2, 8


def early_answers(
    video: Path, query: Query, options: ModelOptions, span: Span, progress: Progress
) -> Iterator[tuple[Moment, Span]]:
    """Each is better than the last, and comes with the stretch that it was found in."""
    try:
        models, encoder, quality = for_raw_video(options, video, progress)
        quality = quality.within(query.region)
        info, seconds = uncached_seconds(video, encoder, quality, *span, progress)
    except SoundOnly:
        return
    if seconds < _WORTH_SECONDS:
        return
    from vidwhen.features.coarse_scan import coarse_scan  # a cached video never loads FFmpeg

    plan = QueryPlan(
        replace(query, quick=True),
        models,
        lambda path, span: encode_video(path, encoder, quality, *span, progress),
    )
    if plan.refusal:
        return
    start, end, query_vector = span[0], min(span[1], info.duration), plan.query_vector()
    with progress(f"Skimming {video.name}", end - start) as advance:
        seen = coarse_scan(video, info, encoder, (start, end), advance, query.region)
        ranked = sorted((-float(vector @ query_vector), time) for time, vector in seen)

    stretches: list[Span] = []
    for _, time in ranked:
        if len(stretches) < _MOST_PLACES and not any(a <= time < b for a, b in stretches):
            chunks = chunk_numbers(max(time - _MARGIN_SECONDS, 0), time + _MARGIN_SECONDS)
            stretch = (
                max(chunks.start * CHUNK_SECONDS, start),
                min(chunks.stop * CHUNK_SECONDS, end),
            )
            stretches.append(stretch)

    found, told = list[tuple[Moment, Span]](), None
    for number, stretch in enumerate(stretches, 1):
        try:
            with collecting_warnings():  # the whole search will give them
                encoded = encode_video(video, encoder, quality, *stretch, progress)
        except VidwhenError:
            return  # and will say what this is, if it stands in its way too
        footage = VideoFootage(
            encoded.recording, encoded.features, (), query.region, None, progress
        )
        found += [(moment, stretch) for moment in pipeline.answer(footage, plan, slice(0, 1))]
        so_far = max(found, key=lambda pair: pair[0].score, default=None)
        if number >= min(_FIRST_PLACES, len(stretches)) and so_far and so_far is not told:
            yield (told := so_far)
