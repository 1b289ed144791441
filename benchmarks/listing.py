"""How the time of --all grows with the footage, against ranking every span of it at once.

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
from vidwhen.search.options import ModelOptions, for_raw_video
from vidwhen.search.plan import QueryPlan
from vidwhen.search.query import Query
from vidwhen.search.video import VideoRetriever

VIDEO, SENTENCE = DATA / "cameras/one-by-one-person-detection.mp4", "a person"
MOST_HOURS_RANKED = 4  # beyond that it takes many minutes


def repeated(video, hours):
    own, length = video.features, video.recording.info.duration
    shifts = [length * number for number in range(math.ceil(3600 * hours / length))]
    parts = [replace(own, edges=own.edges + shift, times=own.times + shift) for shift in shifts]
    info = replace(video.recording.info, duration=length * len(shifts))
    recording = replace(video.recording, digest="", missing=True, info=info)
    return VideoRetriever(recording, VideoFeatures.join(parts))


def timed(retriever, plan, top):
    began = time.process_time()
    with one_blas_thread():
        answer = retriever.best(plan, top)
    return answer, time.process_time() - began


if __name__ == "__main__":
    models, encoder, quality = for_raw_video(ModelOptions(), VIDEO)
    video = encode_video(VIDEO, encoder, quality)
    every, ranked = (QueryPlan(Query(SENTENCE, all=own), models) for own in (True, False))
    timed(repeated(video, 0.01), every, 1)  # embeds the sentence
    print("| hours | matches | CPU s | CPU s an hour | ranked at once, CPU s |")
    for hours in list(map(float, sys.argv[1:])) or (1, 4, 24):
        answer, seconds = timed(repeated(video, hours), every, 1)
        cells = [f"{hours:g}", f"{len(answer):,}", f"{seconds:.1f}", f"{seconds / hours:.2f}", ""]
        if hours <= MOST_HOURS_RANKED:
            cells[-1] = f"{timed(repeated(video, hours), ranked, len(answer))[1]:.1f}"
        print(f"| {' | '.join(cells)} |", flush=True)
