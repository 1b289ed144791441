"""What a browser can show of a recording: stills, the file itself, or a stretch converted."""

import io
import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from PIL import Image, ImageDraw

from vidwhen import still
from vidwhen.core.boxes import Box
from vidwhen.core.errors import collecting_warnings
from vidwhen.core.files import atomic_write
from vidwhen.core.progress import Progress
from vidwhen.core.spans import Moment
from vidwhen.core.unfinished import scratch_folder
from vidwhen.core.video import Recording
from vidwhen.exports.edit import ExportItem, assemble
from vidwhen.exports.render import FOR_PREVIEW, render
from vidwhen.media.container import open_media
from vidwhen.media.source import MediaSource, read_source
from vidwhen.media.tracks import sound_streams

MAX_SECONDS = 300

_KEPT = 24
_TYPES = {".mp4": "video/mp4", ".m4v": "video/mp4", ".mov": "video/mp4", ".webm": "video/webm"}
_TYPES |= {".m4a": "audio/mp4", ".mp3": "audio/mpeg", ".wav": "audio/wav", ".flac": "audio/flac"}
_CODECS = {"h264", "hevc", "vp8", "vp9", "av1", "aac", "mp3", "opus", "vorbis", "flac", "pcm_s16le"}
_SAME_CLOCK_SECONDS = 0.03
_CROP_SHAPE, _CROP_MARGIN, _LEAST_CROP, _OUTLINE = 4 / 3, 1.3, 0.15, "#3ef0ff"


def media_type(recording: Recording) -> str:
    return _TYPES.get(os.path.splitext(recording.path)[1].lower(), "application/octet-stream")


@lru_cache(maxsize=256)
def source_of(recording: Recording) -> MediaSource:
    with collecting_warnings():  # a snapped rate matters only in an export
        return read_source(Path(recording.path))


@lru_cache(maxsize=256)
def may_play(recording: Recording) -> bool:
    """Whether a browser is worth trying. They differ on where a late-starting file begins."""
    with open_media(Path(recording.path)) as container:
        sounds = [sound.codec_context.codec.canonical_name for sound in sound_streams(container)]
    if len(sounds) > 1:  # a browser would play only the first
        return False
    codecs = {recording.info.codec, *sounds}
    known = not media_type(recording).startswith("application") and codecs <= _CODECS
    return known and abs(recording.info.origin) < _SAME_CLOCK_SECONDS


@lru_cache(maxsize=1024)
def jpeg_at(recording: Recording, time: float, height: int, box: Box | None) -> bytes:
    info = recording.info
    height = max(min(height, 4 * height * info.height // info.width), 1)  # a panorama stays small
    return _jpeg(Image.fromarray(still(recording, time, height, box=box)))


@lru_cache(maxsize=1024)
def crop_at(recording: Recording, time: float, height: int, box: Box) -> bytes:
    """The thing in the box, with enough round it to know it by. It is 4 by 3 where that fits."""
    info = recording.info
    needed = max(box.height, box.width * info.width / info.height / _CROP_SHAPE)
    share = min(max(_CROP_MARGIN * needed, _LEAST_CROP), 1)
    lines = min(round(height / share), info.height)
    picture = Image.fromarray(still(recording, time, lines))
    down = share * picture.height
    across = min(_CROP_SHAPE * down, picture.width)
    left = min(max(box.centre[0] * picture.width - across / 2, 0), picture.width - across)
    top = min(max(box.centre[1] * picture.height - down / 2, 0), picture.height - down)
    size = (max(round(height * across / down), 1), height)
    crop = picture.resize(size, Image.Resampling.BICUBIC, (left, top, left + across, top + down))
    # In a crowd, the crop alone does not say who is meant.
    sides = zip(box, picture.size * 2, (left, top) * 2, strict=True)
    outline = [(side * length - origin) * height / down for side, length, origin in sides]
    ImageDraw.Draw(crop).rectangle(outline, outline=_OUTLINE)
    return _jpeg(crop)


def _jpeg(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=82)
    return file.getvalue()


@dataclass
class _Preview:
    making: threading.Lock = field(default_factory=threading.Lock)
    users: int = 0


class Previews:
    """The last few converted stretches, in a folder that goes with the server."""

    def __init__(self) -> None:
        self._open = ExitStack()
        self._folder = self._open.enter_context(scratch_folder())
        self._made: OrderedDict[Path, _Preview] = OrderedDict()
        self._lock = threading.Lock()

    @contextmanager
    def converted(
        self, recording: Recording, start: float, end: float, progress: Progress
    ) -> Iterator[Path]:
        """The file is kept at least until the block ends."""
        path = self._folder / f"{recording.digest}-{start:.3f}-{end:.3f}.mp4"
        with self._lock:
            preview = self._made.setdefault(path, _Preview())
            preview.users += 1
            self._made.move_to_end(path)
            for old in [file for file in list(self._made)[:-_KEPT] if not self._made[file].users]:
                del self._made[old]
                old.unlink(missing_ok=True)
        try:
            with preview.making, collecting_warnings():
                if not path.exists():
                    item = ExportItem(Moment(recording.path, start, end, 0), "")
                    edit = assemble("", [(item, source_of(recording))])
                    with progress("Converting", edit.length) as advance, atomic_write(path) as file:
                        render(edit, file, "mp4", FOR_PREVIEW, advance)
            yield path
        finally:
            with self._lock:
                preview.users -= 1

    def close(self) -> None:
        self._open.close()
