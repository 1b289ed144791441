"""Tracks in MOTChallenge's format: frame from 1, id, left, top, width and height, in pixels."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from vidwhen.core.boxes import as_boxes, centres, sizes
from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.numeric import Floats
from vidwhen.core.sentence import quote
from vidwhen.core.text_files import read_text
from vidwhen.core.track import Track, Tracks
from vidwhen.core.video import VideoInfo

_AWAY_SECONDS = 2.0  # an id that is missing for longer has left, and comes back in a new stay
_FORM = "A row begins frame,id,left,top,width,height, with frames from 1 and boxes in pixels."
_TRUTH_COLUMNS, _TITLE_ROWS = 9, 10


def write_mot(tracks: Iterable[Track], info: VideoInfo) -> str:
    """A row for every frame that each is in. An individual keeps its id when it comes back."""
    rows, scale = dict[tuple[int, int], str](), np.array([info.width, info.height] * 2)
    for track in tracks:
        first, last = (round(time * info.frame_rate) for time in (track.start, track.end))
        frames = np.arange(first, min(last + 1, max(round(info.duration * info.frame_rate), 1)))
        boxes = track.boxes_at(frames / info.frame_rate) * scale
        for frame, (left, top, right, bottom) in zip(frames.tolist(), boxes.tolist(), strict=True):
            sides = f"{left:.2f},{top:.2f},{right - left:.2f},{bottom - top:.2f}"
            rows[frame + 1, track.individual] = sides
    return "".join(f"{frame},{id},{box},1,-1,-1,-1\n" for (frame, id), box in sorted(rows.items()))


def read_mot(path: Path, info: VideoInfo) -> Tracks:
    """They keep the file's ids, as individuals. They have no names, and no embeddings."""
    seen, ignored = defaultdict[int, dict[int, list[float]]](dict), 0
    frames = round(info.duration * info.frame_rate)
    for number, (frame, id, *box), rest in _rows(path):
        fault = None
        if not (frame.is_integer() and id.is_integer() and frame >= 1 and min(box[2:]) >= 0):
            fault = f"its frame, id or size is out of range. {_FORM}"
        elif id < 0:
            fault = "has no id. These are detections, which a tracker has yet to join."
        elif frame > frames + 1:
            fault = (
                f"is of frame {frame:.0f}, and the video has {frames:,}. Are they of this video?"
            )
        elif seen[int(id)].get(int(frame), box) != box:
            fault = f"gives id {id:.0f} a second box in frame {frame:.0f}. Remove one."
        if fault:
            raise VidwhenError(f"{path}, line {number}: {fault}")
        if 6 + len(rest) == _TRUTH_COLUMNS and rest[0] == 0:
            ignored += 1
        else:
            seen[int(id)][int(frame)] = box
    if ignored:
        warn(f"{path}: {ignored:,} rows are marked to be ignored, and were left out.")
    stays = [(id, *stay) for id, boxes in seen.items() if boxes for stay in _stays(boxes, info)]
    middles = np.concatenate([np.zeros((0, 2)), *(centres(as_boxes(b)) for _, _, b in stays)])
    if len(middles) and (
        ((middles < 0) | (middles > 1)).any(1).mean() > 0.2 or middles.max() < 0.01
    ):
        raise VidwhenError(
            f"{path}: its boxes do not fit a picture of {info.width} by {info.height} pixels. "
            "Are they of this video, at this size?"
        )
    stays.sort(key=lambda stay: (stay[1][0], stay[0]))
    tracks = (_track(number, *stay) for number, stay in enumerate(stays, 1))
    return Tracks(tuple(tracks), 0, info.duration)


def _rows(path: Path) -> Iterator[tuple[int, list[float], list[float]]]:
    """Each one's line, its first six numbers, and the rest. Titles may stand above them."""
    begun, title = False, None
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not (line := line.replace('"', "").strip().rstrip(",; \t")):
            continue
        # Between semicolons or tabs, a comma is a decimal one.
        cells = re.split(r"[;\t|]", line.replace(",", "."))
        try:
            values = list(map(float, cells if len(cells) > 1 else re.split(r"\s*,\s*|\s+", line)))
        except ValueError:
            values = []
        if len(values) >= 6 and all(map(math.isfinite, values)):
            begun = True
            yield number, values[:6], values[6:]
            continue
        fault = VidwhenError(f"{path}, line {number}: {quote(line)} is not a track's row. {_FORM}")
        if begun or values or number > _TITLE_ROWS or re.match(r"\d+\s*[,;\t]\s*-?\d", line):
            raise fault
        title = title or fault
    if title and not begun:
        raise title


def _stays(boxes: dict[int, list[float]], info: VideoInfo) -> Iterator[tuple[Floats, Floats]]:
    frames = sorted(boxes)
    times, corners = (np.array(frames) - 1) / info.frame_rate, np.array([boxes[f] for f in frames])
    corners[:, 2:] += corners[:, :2]
    corners /= [info.width, info.height] * 2
    breaks = np.flatnonzero(np.diff(times) > max(_AWAY_SECONDS, 1.5 / info.frame_rate)) + 1
    for stay, places in zip(np.split(times, breaks), np.split(corners, breaks), strict=True):
        if len(stay) == 1:  # it lasts for its one frame
            stay, places = stay + np.array([0, 0.49 / info.frame_rate]), places.repeat(2, axis=0)
        yield stay, places


def _track(number: int, id: int, times: Floats, corners: Floats) -> Track:
    boxes, middle = as_boxes(corners), slice(len(times) // 2, len(times) // 2 + 1)
    moves = bool((np.ptp(centres(boxes), axis=0) > np.median(sizes(boxes), axis=0) / 4).any())
    unknown = np.zeros((0, 0), np.float16)
    return Track(
        number, id, times, boxes, "", 0, moves, times[middle], boxes[middle], unknown, unknown
    )
