"""How long labelled videos last."""

from dataclasses import replace
from functools import cache

from vidwhen.core.errors import VidwhenError
from vidwhen.datasets.labels import Example, Labels


def with_durations(labels: Labels) -> list[Example]:
    """As stated in the labels, or else measured where the video is at hand.

    A label that then starts after its video's end is named in a warning, and left out.
    """
    by_video = {example.video: example for example in labels.examples}

    @cache
    def measure(video: str) -> float | None:
        if (path := labels.video_file(by_video[video])) is None:
            return None
        from vidwhen.media.probe import probe

        try:
            return probe(path).duration
        except VidwhenError:
            return None

    return labels.within_videos(
        [e if e.duration else replace(e, duration=measure(e.video)) for e in labels.examples]
    )
