"""Telling the user that part of a video could not be read."""

from pathlib import Path

from vidwhen.core.errors import warn
from vidwhen.core.timeparse import format_time
from vidwhen.core.video import VideoInfo


def warn_of_damage(path: Path, info: VideoInfo, damage: list[float]) -> None:
    if info.promised_duration is not None:
        sound_goes_on = info.duration > info.promised_duration - 1
        stop = "sooner" if sound_goes_on else f"at {format_time(info.duration)}"
        warn(
            f"{path}: its header promises {format_time(info.promised_duration)} but its frames "
            f"stop {stop}, so it may be cut short or damaged. What is there was read."
        )
        # The frame that the cut runs through is not news.
        damage = [time for time in damage if time < info.duration - 1]
    if damage:
        first, last = format_time(min(damage)), format_time(max(damage))
        where = f"near {first}" if first == last else f"between {first} and {last}"
        warn(f"{path}: is damaged {where}. What could be decoded was read.")
