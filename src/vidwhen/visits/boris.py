"""Events for BORIS: a project that it opens, or a table that it imports into one observation.

Each name is a state behaviour. BORIS takes the first event of a state as its start, and the next
as its stop.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import absolute
from vidwhen.counting.footage import Footage, Part
from vidwhen.counting.tables import Table
from vidwhen.visits.results import Event

_PLAYERS = 8
_Row = tuple[float, str, str, str, str]
"""Time, subject, behaviour, modifier and comment."""


def boris_project(name: str, footage: Footage, events: Sequence[Event]) -> dict[str, Any]:
    """Files that follow on are one observation, and play in turn."""
    observations, now = {}, datetime.now().isoformat(timespec="seconds")
    for parts, rows in _observations(footage, events):
        paths = [str(absolute(part.recording.path)) for part in parts]
        infos = dict(zip(paths, (part.recording.info for part in parts), strict=True))
        titles = (Path(paths[0]).stem + f" ({n})" * (n > 1) for n in itertools.count(1))
        observations[next(title for title in titles if title not in observations)] = {
            "file": {str(player): paths * (player == 1) for player in range(1, _PLAYERS + 1)},
            "type": "MEDIA",
            "date": (parts[0].recording.recorded_at or now)[:19],
            "description": "",
            "time offset": 0.0,
            "events": rows,
            "observation time interval": [0, 0],
            "independent_variables": {},
            "visualize_spectrogram": False,
            "visualize_waveform": False,
            "close_behaviors_between_videos": False,
            "media_info": {
                "length": {path: info.duration for path, info in infos.items()},
                "fps": {path: info.frame_rate for path, info in infos.items()},
                "hasVideo": dict.fromkeys(paths, True),
                "hasAudio": {path: info.has_audio for path, info in infos.items()},
                "offset": {"1": 0.0},
            },
        }
    blank = dict.fromkeys(("key", "description", "color", "category", "excluded", "coding map"), "")
    codes = sorted({_code(event.what) for event in events})
    return {
        "time_format": "hh:mm:ss",
        "project_date": now,
        "project_name": name,
        "project_description": "",
        "project_format_version": "7.0",
        "subjects_conf": {},
        "behaviors_conf": {
            str(number): blank | {"type": "State event", "code": code, "modifiers": {}}
            for number, code in enumerate(codes)
        },
        "observations": observations,
        "behavioral_categories": [],
        "independent_variables": {},
        "coding_map": {},
        "behaviors_coding_map": [],
        "converters": {},
    }


def boris_table(path: Path, footage: Footage, events: Sequence[Event]) -> Table:
    observations = _observations(footage, events)
    if len(observations) > 1:
        raise VidwhenError(
            f"{path}: BORIS imports a table into one observation, and this footage makes "
            f"{len(observations):,}. Export a project, with a name that ends in .boris."
        )
    return Table(("time", "subject", "code", "modifier", "comment"), observations[0][1])


def _observations(footage: Footage, events: Sequence[Event]) -> list[tuple[list[Part], list[_Row]]]:
    # A period can take several stretches of one file, and BORIS plays it whole.
    runs, seen = list[list[Part]](), dict[str, tuple[int, float]]()
    for run in footage.runs:
        fresh = [part for part in run if part.recording.path not in seen]
        if fresh and len(fresh) == len(run):
            runs.append([])
        for part in fresh:
            offset = sum(earlier.recording.info.duration for earlier in runs[-1])
            seen[part.recording.path] = len(runs) - 1, offset
            runs[-1].append(part)
    states = defaultdict[tuple[int, str], list[list[float]]](list)
    for event in events:
        place, offset = seen[event.video]
        start, end = round(offset + event.start, 3), round(offset + event.end, 3)
        earlier = states[place, _code(event.what)]
        # A state cannot start again before it has stopped.
        if earlier and start <= earlier[-1][1]:
            earlier[-1][1:] = max(earlier[-1][1], end), max(earlier[-1][2], event.most_at_once)
        else:
            earlier.append([start, end, event.most_at_once])
    rows = [list[_Row]() for _ in runs]
    for (place, code), spans in states.items():
        for start, end, most in spans:
            rows[place] += [(start, "", code, "", f"most at once: {most}"), (end, "", code, "", "")]
    return list(zip(runs, map(sorted, rows), strict=True))


def _code(name: str) -> str:
    """BORIS separates codes with these."""
    return " ".join(re.sub(r"[|,()]", " ", name).split())
