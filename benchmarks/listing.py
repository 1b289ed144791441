"""How the time of --all grows with the footage.

python -m benchmarks.listing [HOURS...]

The people camera's features are repeated, so nothing is decoded and only the search is timed.
"""

import math
import sys
import time
from dataclasses import replace

from benchmarks.common import DATA
from vidwhen.core.video import VideoFeatures
from vidwhen.features.encoded import encode_video
from vidwhen.runtime.cpu import one_blas_thread
from vidwhen.search import pipeline
from vidwhen.search.options import ModelOptions, for_raw_video
from vidwhen.search.plan import QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.video import VideoFootage

VIDEO, SENTENCE = DATA / "cameras/one-by-one-person-detection.mp4", "a person"


def repeated(video, hours):
    features, length = video.features, video.recording.info.duration
    shifts = [length * number for number in range(math.ceil(3600 * hours / length))]
    parts = [replace(features, edges=features.edges + s, times=features.times + s) for s in shifts]
    info = replace(video.recording.info, duration=length * len(shifts))
    recording = replace(video.recording, digest="", missing=True, info=info)
    return VideoFootage(recording, VideoFeatures.join(parts))


def timed(footage, plan):
    began = time.process_time()
    with one_blas_thread():
        answer = pipeline.answer(footage, plan, slice(0, 1))
    return answer, time.process_time() - began


if __name__ == "__main__":
    models, encoder, quality = for_raw_video(ModelOptions(), VIDEO)
    video = encode_video(VIDEO, encoder, quality)
    plan = QueryPlan(Query(SENTENCE, all=True), models)
    timed(repeated(video, 0.01), plan)  # embeds the sentence
    print("| hours | matches | CPU s | CPU s an hour |")
    for hours in list(map(float, sys.argv[1:])) or (1, 4, 24):
        answer, seconds = timed(repeated(video, hours), plan)
        print(
            f"| {hours:g} | {len(answer):,} | {seconds:.1f} | {seconds / hours:.2f} |", flush=True
        )
