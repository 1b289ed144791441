"""The video again, with boxes, lines, zones and running counts drawn on it."""

import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import Colorspace
from av.video.stream import VideoStream
from PIL import Image, ImageDraw

from vidwhen.core.errors import VidwhenError, is_disk_full
from vidwhen.core.files import atomic_write
from vidwhen.core.progress import Progress
from vidwhen.core.sentence import printable
from vidwhen.counting.drawing import LINE_COLOUR, ZONE_COLOUR, colour_of, font
from vidwhen.counting.footage import Footage, Part, Stay
from vidwhen.counting.places import Line, Zone
from vidwhen.counting.tally import Tally
from vidwhen.exports.canvas import BT709, deinterlaced, even
from vidwhen.exports.output import form_of, open_output
from vidwhen.media.decode import decode_from
from vidwhen.media.picture import DisplayTransform, Scaler

_SHORTER_SIDES = (480, 720)  # pixels: large enough to letter, and small enough to be quick
_TICK, _LETTERS = Fraction(1, 90_000), 14
_FLASH_SECONDS = 0.4


def render_count(
    path: Path,
    footage: Footage,
    tallies: Sequence[Tally],
    places: Sequence[Line | Zone],
    overwrite: bool,
    progress: Progress,
) -> None:
    """The parts follow each other, without their sound."""
    for part in footage.parts:
        if part.recording.missing:
            raise VidwhenError(
                f"{part.recording.path}: is missing or has changed. Plug its drive in."
            )
    info = next(footage.parts).recording.info
    shorter = min(info.width, info.height)
    scale = float(np.clip(shorter, *_SHORTER_SIDES)) / shorter
    size, done, last = even(info.width * scale, info.height * scale), 0.0, -1
    overlay, seconds = _Overlay(tallies, places), sum(p.end - p.start for p in footage.parts)
    with (
        atomic_write(path, replace=overwrite) as file,
        progress(f"Writing {path.name}", seconds) as advance,
    ):
        try:
            with open_output(file, form_of(path.suffix)) as output:
                rate = Fraction(info.frame_rate).limit_denominator(1001)
                video = output.add_stream("libx264", rate, {"crf": "23", "preset": "veryfast"})
                assert isinstance(video, VideoStream)
                codec = video.codec_context
                codec.width, codec.height, codec.pix_fmt, codec.time_base = *size, "yuv420p", _TICK
                codec.colorspace = codec.color_primaries = codec.color_trc = BT709
                for run, parts in enumerate(footage.runs):
                    for part in parts:
                        for time, length, image in _pictures(part, size):
                            overlay.draw(image, run, time)
                            frame = VideoFrame.from_ndarray(np.asarray(image), "rgb24")
                            frame = frame.reformat(
                                format="yuv420p", dst_colorspace=Colorspace.ITU709
                            )
                            last = max(round((done + time - part.start) / _TICK), last + 1)
                            frame.pts, frame.time_base = last, _TICK
                            output.mux(video.encode(frame))
                            advance(length)
                        done += part.end - part.start
                output.mux(video.encode(None))
        except av.FFmpegError as error:
            if is_disk_full(error):
                raise
            raise VidwhenError(f"{path}: FFmpeg could not write it ({error.strerror}).") from error


def _pictures(part: Part, size: tuple[int, int]) -> Iterator[tuple[float, float, Image.Image]]:
    """With their times on the clock of the part's run, and their lengths."""
    recording, start, scaler = part.recording, part.tracks.start, None
    with decode_from(Path(recording.path), recording.info.origin, start) as (_, frames):
        for shown in deinterlaced(frames):
            if shown.start >= part.tracks.end:
                break
            if shown.end > start:
                look = DisplayTransform.of(shown.frame)
                width, height = size[::-1] if look.transposed else size
                scaler = scaler or Scaler(width, height)
                image = Image.fromarray(look.show(scaler(shown.frame)))
                yield part.offset + max(shown.start, start), shown.end - shown.start, image


class _Overlay:
    """It must be given times in order."""

    def __init__(self, tallies: Sequence[Tally], places: Sequence[Line | Zone]) -> None:
        self._tallies, self._places = tallies, places
        stays = [
            (stay, number)
            for number, tally in enumerate(tallies)
            for thing in tally.things.values()
            for stay in thing
        ]
        self._coming = sorted(stays, key=lambda s: (s[0].run, s[0].track.start), reverse=True)
        self._present = list[tuple[Stay, int]]()
        self._passed = [0] * len(tallies)
        self._counts = Counter[tuple[int, Line | Zone, str]]()
        self._latest = dict[Stay, float]()

    def draw(self, image: Image.Image, run: int, time: float) -> None:
        self._move_on(run, time)
        pen, size = ImageDraw.Draw(image), np.array(image.size)
        for place in self._places:
            points = [tuple(point * size) for point in np.array([*place.points, place.points[0]])]
            colour = LINE_COLOUR if isinstance(place, Line) else ZONE_COLOUR
            pen.line(points, colour, 2)
            _label(pen, points[0], place.name, colour)
        for stay, number in self._present:
            view, colour = stay.view(time), colour_of(number)
            just_counted = time - self._latest.get(stay, -np.inf) < _FLASH_SECONDS
            box = (np.array(view.box) * np.tile(size, 2)).tolist()
            pen.rectangle(box, None, *((LINE_COLOUR, 4) if just_counted else (colour, 2)))
            name = f"{self._tallies[number].choice.text[:20]} {view.track}"
            _label(pen, (box[0], box[1] - _LETTERS - 4), name, colour)
        for row, (text, colour) in enumerate(reversed(list(self._captions())), 1):
            _label(pen, (0, image.height - row * (_LETTERS + 4)), text, colour)

    def _move_on(self, run: int, time: float) -> None:
        now = run, time
        while self._coming and (self._coming[-1][0].run, self._coming[-1][0].track.start) <= now:
            self._present.append(self._coming.pop())
        self._present = [(s, n) for s, n in self._present if (s.run, s.track.end) >= now]
        for number, tally in enumerate(self._tallies):
            passed = bisect.bisect(tally.passages, now, key=lambda p: (p.stay.run, p.time))
            for passage in tally.passages[self._passed[number] : passed]:
                self._counts[number, passage.place, passage.direction] += 1
                self._latest[passage.stay] = passage.time
            self._passed[number] = passed

    def _captions(self) -> Iterator[tuple[str, str]]:
        for number, tally in enumerate(self._tallies):
            counts = [
                f"line {line.name} {way}: {self._counts[number, line, way]}"
                for line, way in tally.ways
            ]
            counts += [
                f"into zone {zone.name}: {self._counts[number, zone, '']}" for zone in tally.zones
            ]
            counts.append(f"in view: {sum(n == number for _, n in self._present)}")
            yield "   ".join([tally.choice.text[:20], *counts]), colour_of(number)


def _label(pen: ImageDraw.ImageDraw, corner: Sequence[float], text: str, colour: str) -> None:
    """It is moved to stay within the picture."""
    text, (width, height) = printable(text[:300]), pen.im.size
    across, down = font(_LETTERS).getlength(text) + 6, _LETTERS + 4
    x, y = max(min(corner[0], width - across), 0), max(min(corner[1], height - down), 0)
    pen.rectangle((x, y, x + across, y + down), "black")
    pen.text((x + 3, y + 1), text, colour, font(_LETTERS))
