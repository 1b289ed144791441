"""Small pictures of a video at given times, for people to look at."""

from pathlib import Path

from vidwhen.core.video import VideoInfo
from vidwhen.media.decode import decode_from
from vidwhen.media.picture import DisplayTransform, Pixels, Scaler


def still_at(path: Path, info: VideoInfo, time: float, height: int) -> Pixels:
    """The frame on screen at `time`, as displayed."""
    with decode_from(path, info.origin, time) as (_, frames):
        for shown in frames:
            if shown.end > time:
                break
        appearance = DisplayTransform.of(shown.frame)
        size = (max(1, round(height * info.width / info.height)), height)
        width, height = size[::-1] if appearance.transposed else size
        return appearance.show(Scaler(width, height)(shown.frame))
