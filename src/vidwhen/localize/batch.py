"""Answering every sentence in a set of labels."""

from collections import defaultdict
from pathlib import Path

from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Moment
from vidwhen.datasets.labels import Labels
from vidwhen.features.footage import open_encoder
from vidwhen.features.many import for_each_video
from vidwhen.localize.search import Options, VideoSearch


def answer_labels(
    labels: Labels, options: Options, progress: Progress = silent
) -> list[list[Moment]]:
    """The moments for each example, in order. Only its video and sentence are read."""
    asked: dict[Path, list[int]] = defaultdict(list)
    for number, example in enumerate(labels.examples):
        asked[labels.require_video_file(example)].append(number)

    moments: list[list[Moment]] = [[] for _ in labels.examples]

    def search(video: Path, own_progress: Progress) -> None:
        numbers = asked[video]
        sentences = [labels.examples[number].text for number in numbers]
        answers = VideoSearch(video, options, own_progress).answer(sentences)
        for number, answer in zip(numbers, answers, strict=True):
            moments[number] = answer.moments

    open_encoder(options.encoder, next(iter(asked)), progress)
    for_each_video(list(asked), search, "Searching", progress)
    return moments
