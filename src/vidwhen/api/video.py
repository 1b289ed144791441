"""Searching one video."""

import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vidwhen.api.arguments import (
    AnyPath,
    AnyRegion,
    AnyStart,
    AnyWhen,
    Time,
    as_count,
    as_encoder,
    as_optional_path,
    as_path,
    as_period,
    as_query,
    as_ranks,
    as_region,
    as_seconds,
    as_texts,
)
from vidwhen.api.start import given_start
from vidwhen.core.errors import SoundOnly, VidwhenError
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import DEFAULT_TOP, MATCH_SCORE, Answer, Moment
from vidwhen.core.text_files import text_encoding
from vidwhen.core.video import Recording

if TYPE_CHECKING:
    from vidwhen.search.video import VideoSearch

Curve = tuple[list[float], list[float]]
"""Edges in seconds, and one value between each two of them."""

_MOST_LINES = 8640
_OUTLINE = (255, 214, 0)


def find(
    video: AnyPath,
    text: str | None = None,
    top: int = DEFAULT_TOP,
    *,
    like: AnyPath | Moment | None = None,
    without: str | None = None,
    model: AnyPath | None = None,
    quality: str | None = None,
    start: Time | None = None,
    end: Time | None = None,
    encoder: AnyPath | None = None,
    speech: bool = False,
    verify: bool = False,
    all: bool = False,
    min_score: float = MATCH_SCORE,
    region: AnyRegion | None = None,
    since: AnyWhen | None = None,
    until: AnyWhen | None = None,
    recorded_at: AnyStart | None = None,
    quick: bool = False,
    language: str | None = None,
    screen_text: bool = False,
    sounds: bool = False,
    subtitles: str | None = None,
    encoding: str | None = None,
    progress: Progress = silent,
) -> Answer:
    """The moments of `video` that best fit the sentence `text`, best first.

    The list holds the best guesses even when nothing fits: look at `moments[0].found`. Its `more`
    says whether `top` left matches off.

    Args:
        video: A video file.
        text: What happens, in any of the encoder's languages.
        top: The most moments to return. They are distinct.
        like: In place of `text`, a picture or a moment to find the like of.
        without: Leave out moments that show or say this.
        model: A folder that `vidwhen train` made from raw video.
        quality: "fast", "balanced" or "best". By default the model's, or else "balanced".
        start: Search from here: seconds, or a clock time such as "1:30". Results still count
            from the first frame.
        end: Search up to here.
        encoder: Another SigLIP checkpoint, by Hugging Face name or folder.
        speech: Transcribe what is said, and search that too. Subtitles are always searched.
        verify: Have a second model check and re-rank the moments. That takes about a
            second a moment, and downloads 1.5 GB the first time.
        all: Return every match and no guess, in time order. `top` is then ignored.
        min_score: The score from which a moment is a match.
        region: Search only this part of the upright picture: x, y, width and height, in fractions
            from its top left.
        since: Search only what was recorded from this day or time on, such as "2026-03-01 14:30".
            A time with no date at either end means every day.
        until: Search only what was recorded up to this time, or to the end of this day.
        recorded_at: The date and time of the first frame, in place of what the file says.
            "screen" reads them from a clock in the picture.
        quick: Do not look closely at continuous footage. Ends are then rough, and brief or small
            things are missed.
        language: With `speech`, what is spoken, such as "de" or "German". Or else it is detected.
        screen_text: Read the text in the picture, and search that too.
        sounds: Listen for sounds other than speech, and search those too.
        subtitles: Search only this track of them: a language, a file's name or a number.
        encoding: That of subtitle files that are not Unicode, such as "cp1252".
        progress: Called with each step's label and amount of work. It returns a context manager,
            which yields a function that is given each amount done.

    Raises:
        VidwhenError: A file, an argument, the disk or a download is at fault.

    Warns:
        VidwhenWarning: The video is damaged in part, or the sentence is too long to read whole.
    """
    opened = Video(
        video,
        model=model,
        quality=quality,
        start=start,
        end=end,
        encoder=encoder,
        speech=speech,
        region=region,
        since=since,
        until=until,
        recorded_at=recorded_at,
        language=language,
        screen_text=screen_text,
        sounds=sounds,
        subtitles=subtitles,
        encoding=encoding,
        progress=progress,
    )
    return opened.find(
        text,
        top,
        like=like,
        without=without,
        verify=verify,
        all=all,
        min_score=min_score,
        quick=quick,
    )


def still(
    video: AnyPath | Recording,
    time: Time,
    height: int | None = None,
    *,
    box: Sequence[float] | None = None,
) -> NDArray[np.uint8]:
    """The frame on screen at `time`, upright, as RGB [height, width, 3]. Full size by default.

    `box` is drawn on it. A moment's is that of its middle.
    """
    from vidwhen.media.probe import probe
    from vidwhen.media.stills import still_at

    path = Path(video.path) if isinstance(video, Recording) else as_path("video", video)
    info = video.info if isinstance(video, Recording) else probe(path)
    if not info.has_picture:
        raise SoundOnly(f"{path}: has only sound, so it has no stills.")
    seconds = as_seconds("time", time)
    lines = info.height if height is None else as_count("height", height)
    if not 0 <= seconds <= info.duration:
        raise VidwhenError(f"{path}: has no frame at {seconds:g} s. It lasts {info.duration:g} s.")
    if not 1 <= lines <= max(_MOST_LINES, info.height):
        raise VidwhenError(f"A still cannot be {lines} pixels high. Ask for 1 to {_MOST_LINES:,}.")
    pixels = still_at(path, info, seconds, lines)
    return pixels if box is None else _outlined(pixels, box)


def _outlined(pixels: NDArray[np.uint8], box: Sequence[float]) -> NDArray[np.uint8]:
    from PIL import Image, ImageDraw

    if len(box) != 4 or not (box[0] <= box[2] and box[1] <= box[3]):
        raise VidwhenError("A box is four fractions of the picture: left, top, right and bottom.")
    picture = Image.fromarray(pixels)
    corners = (np.reshape(box, (2, 2)) * np.subtract(picture.size, 1)).round().ravel().tolist()
    ImageDraw.Draw(picture).rectangle(corners, outline=_OUTLINE, width=1 + picture.height // 150)
    return np.array(picture)


class Video:
    """One video, to be asked several things. It is encoded when it is first asked.

    The arguments are those of `find`. Its methods may be called from several threads.
    """

    def __init__(
        self,
        video: AnyPath,
        *,
        model: AnyPath | None = None,
        quality: str | None = None,
        start: Time | None = None,
        end: Time | None = None,
        encoder: AnyPath | None = None,
        speech: bool = False,
        region: AnyRegion | None = None,
        since: AnyWhen | None = None,
        until: AnyWhen | None = None,
        recorded_at: AnyStart | None = None,
        language: str | None = None,
        screen_text: bool = False,
        sounds: bool = False,
        subtitles: str | None = None,
        encoding: str | None = None,
        progress: Progress = silent,
    ) -> None:
        from vidwhen.search.options import ModelOptions
        from vidwhen.search.reading import Reading
        from vidwhen.search.video import Part

        self._path, self._progress = as_path("video", video), progress
        self._encoding = encoding
        self._reading = Reading.of(speech, language, screen_text, sounds)
        self._options = ModelOptions(as_optional_path("model", model), quality, as_encoder(encoder))
        self._span = (
            0 if start is None else as_seconds("start", start),
            math.inf if end is None else as_seconds("end", end),
        )
        if not 0 <= self._span[0] < self._span[1]:
            raise VidwhenError(
                f"Cannot search from {self._span[0]:g} s to {self._span[1]:g} s. "
                "Choose a start of 0 or more and a later end."
            )
        self._region, began = as_region(region), given_start(self._path, recorded_at, progress)
        track = None if subtitles is None else str(subtitles)
        self._part = Part(self._span, self._region, as_period(since, until), began, track)
        self._opened: VideoSearch | None = None
        self._lock = threading.Lock()

    @property
    def recording(self) -> Recording:
        """Its path, its content's hash, its duration and its size."""
        return self._open().recording

    @property
    def frames_encoded(self) -> int:
        """How many of its frames were not in the cache."""
        video = self._open().video
        return video.frames_encoded if video else 0

    def find(
        self,
        text: str | None = None,
        top: int = DEFAULT_TOP,
        *,
        like: AnyPath | Moment | None = None,
        without: str | None = None,
        verify: bool = False,
        all: bool = False,
        min_score: float = MATCH_SCORE,
        quick: bool = False,
    ) -> Answer:
        """As `vidwhen.find`."""
        query = as_query(text, like, without, verify, all, min_score, self._region, quick)
        count = as_ranks(top).stop
        return self._open().answer(query, count)

    def find_each(
        self,
        texts: Iterable[str],
        top: int = DEFAULT_TOP,
        *,
        without: str | None = None,
        verify: bool = False,
        all: bool = False,
        min_score: float = MATCH_SCORE,
        quick: bool = False,
    ) -> list[Answer]:
        """The moments for each of several sentences, which are answered on all cores."""
        from vidwhen.runtime.onnx import worker_count

        shared = (without, verify, all, min_score, self._region, quick)
        queries = [as_query(text, None, *shared) for text in as_texts("texts", texts)]
        count, search, answers = as_ranks(top).stop, self._open(), []
        pool, context = ThreadPoolExecutor(worker_count()), copy_context()
        try:
            with self._progress("Answering", len(queries)) as advance:
                for moments in pool.map(
                    lambda q: context.copy().run(search.answer, q, count), queries
                ):
                    answers.append(moments)
                    advance(1)
        finally:
            pool.shutdown(cancel_futures=True)
        return answers

    def early_answers(
        self,
        text: str | None = None,
        *,
        like: AnyPath | Moment | None = None,
        without: str | None = None,
        verify: bool = False,
        min_score: float = MATCH_SCORE,
    ) -> Iterator[tuple[Moment, tuple[float, float]]]:
        """Ever better moments of a long video that is not yet encoded, and none of any other.

        Each comes with the start and end of the stretch that was searched for it.
        """
        from vidwhen.search.progressive import early_answers
        from vidwhen.sounds.wording import asks_about_sound

        query = as_query(text, like, without, verify, False, min_score, self._region)
        # The skim goes by seconds in the file, so it would look outside a period. Nor does it hear.
        if self._part.period or query.like_sound or asks_about_sound(query.text or ""):
            return iter(())
        return early_answers(self._path, query, self._options, self._span, self._progress)

    def curve(self, text: str) -> Curve:
        """How well the picture fits `text` over time: edges, and a value between each two."""
        as_query(text)
        search = self._open()
        if not (search.video and search.models.scorer):
            raise SoundOnly(f"{self._path}: has only sound, so it has no curve.")
        features = search.video.features
        return features.edges.tolist(), search.models.scorer.curves(features)(text).tolist()

    def _open(self) -> "VideoSearch":
        from vidwhen.search.video import VideoSearch

        with self._lock, text_encoding(self._encoding):
            self._opened = self._opened or VideoSearch(
                self._path, self._options, self._progress, self._part, self._reading
            )
            return self._opened
