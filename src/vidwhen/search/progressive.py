"""Answers while a long video is still being watched: look coarsely, then refine the best places.

What is refined goes into the cache like any other minute, so the final answer is unchanged.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from vidwhen.core.errors import SoundOnly, VidwhenError, collecting_warnings
from vidwhen.core.progress import Progress
from vidwhen.core.spans import Moment, Span
from vidwhen.core.video import CHUNK_SECONDS, chunk_numbers
from vidwhen.features.encoded import encode_video, uncached_seconds
from vidwhen.features.quality import quality_named
from vidwhen.localize.zero_shot.query_bank import query_bank
from vidwhen.localize.zero_shot.relevance import RelevanceScorer
from vidwhen.search.batch import as_moments
from vidwhen.search.options import for_raw_video
from vidwhen.search.video import Options

_WORTH_SECONDS = 600
_MARGIN_SECONDS = 8.0
_FIRST_PLACES, _MOST_PLACES = 2, 8


def early_answers(
    video: Path, sentence: str, options: Options, progress: Progress
) -> Iterator[tuple[Moment, Span]]:
    """Each is better than the last, and comes with the stretch that it was found in."""
    try:
        localizer, encoder, name = for_raw_video(options.choices, video, progress)
        quality, start = quality_named(name), options.start
        info, seconds = uncached_seconds(video, encoder, quality, start, options.end, progress)
    except SoundOnly:
        return
    if seconds < _WORTH_SECONDS:
        return
    from vidwhen.features.coarse_scan import coarse_scan  # a cached video never loads FFmpeg

    end = min(options.end, info.duration)
    probe = RelevanceScorer(encoder.embed_text(sentence), query_bank(encoder)).probe()
    with progress(f"Skimming {video.name}", end - start) as advance:
        seen = coarse_scan(video, info, encoder, (start, end), advance)
        ranked = sorted((-float(vector @ probe), time) for time, vector in seen)

    stretches: list[Span] = []
    for _, time in ranked:
        if len(stretches) < _MOST_PLACES and not any(a <= time < b for a, b in stretches):
            chunks = chunk_numbers(max(time - _MARGIN_SECONDS, 0), time + _MARGIN_SECONDS)
            own = (max(chunks.start * CHUNK_SECONDS, start), min(chunks.stop * CHUNK_SECONDS, end))
            stretches.append(own)

    found, told = list[tuple[Moment, Span]](), None
    for number, stretch in enumerate(stretches, 1):
        try:
            with collecting_warnings():  # the whole search will give them
                footage = encode_video(video, encoder, quality, *stretch, progress)
        except VidwhenError:
            return  # and will say what this is, if it stands in its way too
        (moment,) = as_moments(os.path.abspath(video), localizer(footage.features)(sentence, 1))
        found.append((moment, stretch))
        best = max(found, key=lambda pair: pair[0].score)
        if number >= min(_FIRST_PLACES, len(stretches)) and best is not told:
            yield (told := best)
