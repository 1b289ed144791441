"""Single frames of a video, and small pictures of them for people to look at."""

from pathlib import Path

from vidwhen.core.video import VideoInfo
from vidwhen.media.decode import TimedFrame, decode_from
from vidwhen.media.picture import DisplayTransform, Pixels, Scaler


def frame_at(path: Path, origin: float, time: float) -> TimedFrame:
    """The frame on screen at `time`, or else the last."""
    with decode_from(path, origin, time) as (_, frames):
        for shown in frames:
            if shown.end > time:
                break
        return shown


def still_at(path: Path, info: VideoInfo, time: float, height: int) -> Pixels:
    """The frame on screen at `time`, as displayed."""
    shown = frame_at(path, info.origin, time)
    appearance = DisplayTransform.of(shown.frame)
    across, down = shown.size(appearance.transposed)
    size = (max(1, round(height * across / down)), height)
    width, height = size[::-1] if appearance.transposed else size
    return appearance.show(Scaler(width, height)(shown.frame))
