"""Which recordings follow on from each other, as one camera's files do."""

import bisect
import operator
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from vidwhen.core.video import Recording

MOST_GAP_SECONDS = 2.5
"""Or overlap. Names hold whole seconds, and recorders drop or repeat one as they change files."""

# Numbers in a path are times and counters, unless they follow a word for a camera.
_CAMERA = r"(?<![a-z])(?:cam|camera|ch|channel)[ _-]?\d{1,3}(?!\d)"
_NUMBERS = re.compile(rf"({_CAMERA})|\d+(?: ?[ap]m\b)?")


def timelines(recordings: Iterable[Recording]) -> list[list[Recording]]:
    """Each recording once, among those that it follows on from or leads to, in time order."""
    lines, by_camera = [], defaultdict[object, list[Recording]](list)
    for recording in recordings:
        if recording.recorded_at is None:
            lines.append([recording])
        else:
            place = _NUMBERS.sub(lambda match: match[1] or "#", recording.path.casefold())
            by_camera[place, recording.info.width, recording.info.height].append(recording)
    for files in by_camera.values():
        files.sort(key=lambda file: (_began(file), file.path))
        following = _following(files)
        for number in sorted(set(range(len(files))) - set(following.values())):
            lines.append([files[number]])
            while (number := following.get(number, -1)) >= 0:
                lines[-1].append(files[number])
    return lines


def _following(files: list[Recording]) -> dict[int, int]:
    """Where cameras that are only numbered change files together, the likest paths are paired."""
    starts, pairs = list(map(_began, files)), []
    for earlier, file in enumerate(files):
        end, slack = starts[earlier] + file.info.duration, MOST_GAP_SECONDS
        first = bisect.bisect_left(starts, max(end - slack, end - file.info.duration / 2))
        for later in range(first, bisect.bisect_right(starts, end + slack)):
            numbers = (re.findall(r"\d+", each.path) for each in (file, files[later]))
            changes = sum(map(operator.ne, *numbers))
            pairs.append((changes, abs(starts[later] - end), earlier, later))
    following, taken = dict[int, int](), set[int]()
    for *_, earlier, later in sorted(pairs):
        if earlier < later and earlier not in following and later not in taken:
            following[earlier] = later
            taken.add(later)
    return following


def _began(recording: Recording) -> float:
    return datetime.fromisoformat(str(recording.recorded_at)).timestamp()
