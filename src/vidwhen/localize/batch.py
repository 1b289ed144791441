"""Answering every sentence in a set of labels."""

from collections import defaultdict
from pathlib import Path

from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Moment
from vidwhen.datasets.labels import Labels
from vidwhen.localize.search import Options, VideoSearch


def answer_labels(
    labels: Labels, options: Options, progress: Progress = silent
) -> list[list[Moment]]:
    """The moments for each example, in order. Only its video and sentence are read."""
    asked: dict[Path, list[int]] = defaultdict(list)
    for number, example in enumerate(labels.examples):
        asked[labels.require_video_file(example)].append(number)

    moments: list[list[Moment]] = [[] for _ in labels.examples]
    with progress(f"Searching {len(asked)} videos", len(asked)) as advance:
        for video, numbers in asked.items():
            sentences = [labels.examples[number].text for number in numbers]
            answers = VideoSearch(video, options, progress).answer(sentences)
            for number, answer in zip(numbers, answers, strict=True):
                moments[number] = answer.moments
            advance(1)
    return moments
