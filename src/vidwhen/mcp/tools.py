"""The tools. An agent reads their docstrings and descriptions, so those are written for it."""

import io
import itertools
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from PIL import Image
from pydantic import BaseModel, Field

import vidwhen
from vidwhen import Answer, Moment, VidwhenError
from vidwhen.api.arguments import as_region, as_seconds
from vidwhen.core.progress import Progress
from vidwhen.core.spans import DEFAULT_TOP, MATCH_SCORE, MAX_TOP
from vidwhen.core.start import later
from vidwhen.core.timeparse import format_time
from vidwhen.exports.editors import Editor
from vidwhen.mcp.access import Access

# A reply goes into a model's context, so each has a limit and says how to get the rest.
_MOST_ROWS, _MOST_QUOTED, _MOST_CHARACTERS, _MOST_FRAMES, _MOST_LINES = 50, 300, 12_000, 8, 720
_MOST_JPEG_BYTES = 700_000  # in base64 they stay under 1 MB, past which a client may refuse a reply
_ANSWERS_KEPT = 32
_IF_SET = ("missing", "verified", "shows", "lacks", "rough", "speaker", "box", "continues")
_LEFT_OUT = ("near_misses", "undated", "uncounted")


def _about(description: str, **limits: Any) -> Any:
    return Field(description=description, **limits)


Reply = dict[str, Any]
Video = Annotated[str, _about("Its path, as `videos` or a moment gives it")]
Time = Annotated[float | str, _about('Seconds from the first frame, or "1:02:03.4"')]
Text = Annotated[str | None, _about('What is seen or said: "a red car on a wet road"')]
Top = Annotated[int, _about("How many of the best moments", ge=1, le=MAX_TOP)]
Offset = Annotated[int, _about("How many to pass over", ge=0, le=10**9)]
All = Annotated[bool, _about("Every match and no guess, in time order, in place of the best")]
MinScore = Annotated[float, _about("The score from which a moment is a match", ge=0, le=1)]
Region = Annotated[
    str | list[float] | None,
    _about('Only this part of the picture: "x,y,width,height" in fractions from its top left'),
]
When = Annotated[
    str | None,
    _about('Of recording: "2026-03-01", "2026-03-01 14:30", or "14:30" for every day'),
]
Subtitles = Annotated[str | None, _about("Which track: a language, a file's name or a number")]
Without = Annotated[str | None, _about("Leave out moments that show or say this")]
Verify = Annotated[
    bool, _about("Check with a second model: a second a moment, and 1.5 GB to download once")
]


class Span(BaseModel):
    """A span of a video, and what happens in it."""

    video: Video
    start: Time
    end: Time
    text: str = ""
    matched: Annotated[str, _about('With "sound", `like` goes by how it sounds')] = "picture"


Like = Annotated[
    Span | str | None,
    _about("In place of `text`: a span, or a picture's or a sound's path, to find the like of"),
]


@dataclass(frozen=True)
class Picture:
    """A JPEG, and the words that go before it."""

    caption: str
    jpeg: bytes


class Tools:
    """Each public method is one. They may be called from several threads."""

    def __init__(
        self, access: Access, model: Path | None, encoder: str | None, progress: Progress
    ) -> None:
        self._access, self._library = access, access.library
        self._model, self._encoder, self._progress = model, encoder, progress
        self._answers: dict[int, tuple[str, Answer]] = {}
        self._lock = threading.Lock()

    def status(self) -> Reply:
        """What the library holds, which other folders can be read, and where exports go."""
        folders = list(map(str, self._access.folders))
        return self._library.status() | {"folders": folders, "exports": str(self._access.exports)}

    def videos(
        self, name: Annotated[str, _about("Part of a path")] = "", offset: Offset = 0
    ) -> Reply:
        """List the library's videos, which `search` covers, and then the others, for `find`."""

        def every() -> Iterator[Reply]:
            for known in self._library.recordings(name, offset + _MOST_ROWS + 1):
                about = {"duration": known.info.duration, "recorded_at": known.recorded_at}
                about["recorded_source"] = known.recorded_source
                yield {"video": known.path, "indexed": True, "missing": known.missing, **about}
            for path in self._access.files():
                if name.lower() in str(path).lower() and not self._library.recording_at(path):
                    yield {"video": str(path), "indexed": False}

        rows = list(itertools.islice(every(), offset, offset + _MOST_ROWS + 1))
        return {"videos": rows[:_MOST_ROWS], **_next(offset, len(rows) > _MOST_ROWS)}

    def search(
        self,
        text: Text = None,
        top: Top = DEFAULT_TOP,
        offset: Offset = 0,
        all: All = False,
        min_score: MinScore = MATCH_SCORE,
        region: Region = None,
        since: When = None,
        until: When = None,
        folder: Annotated[str | None, _about("Only this folder or file of the library")] = None,
        without: Without = None,
        like: Like = None,
        verify: Verify = False,
    ) -> Reply:
        """Find when something happens, or is said, anywhere in the library.

        `all` and `region` go through all of the footage, so narrow them with `folder` or times.
        """
        if not self._library.recordings("", 1):
            raise VidwhenError(
                f"{self._library.folder}: this library holds no videos, so nothing was searched. "
                "Use the `find` tool, or have the user check its path or run `vidwhen index`."
            )
        scope: dict[str, Any] = {"folder": folder, "since": since, "until": until}
        answer = self._library.search(
            text,
            top,
            offset=offset,
            model=None if like else self._model,
            like=self._example(like),
            without=without,
            verify=verify,
            all=all,
            min_score=min_score,
            region=region,
            **scope,
        )
        return self._keep(text, answer) | {"incomplete": self._library.incomplete(**scope)}

    def find(
        self,
        video: Video,
        text: Text = None,
        top: Top = DEFAULT_TOP,
        all: All = False,
        min_score: MinScore = MATCH_SCORE,
        region: Region = None,
        start: Time | None = None,
        end: Time | None = None,
        since: When = None,
        until: When = None,
        recorded_at: Annotated[
            str | None, _about('The date and time of its first frame, or "screen" to read a clock')
        ] = None,
        without: Without = None,
        like: Like = None,
        quality: Literal["fast", "balanced", "best"] | None = None,
        speech: Annotated[
            bool, _about("Transcribe it first. Subtitles need no such thing")
        ] = False,
        screen_text: Annotated[bool, _about("Read the text in its picture first")] = False,
        sounds: Annotated[bool, _about("Listen first for sounds, such as a bark")] = False,
        subtitles: Subtitles = None,
        verify: Verify = False,
    ) -> Reply:
        """Find when something happens, or is said, in one video, which need not be indexed.

        The first search of a video watches it, which can take minutes. Later ones are quick.
        """
        path = self._access.readable(video)
        known = self._library.recording_at(path)  # the user may have told the library its start
        answer = vidwhen.find(
            path,
            text,
            top,
            like=self._example(like),
            without=without,
            model=None if like else self._model,
            quality=quality,
            start=start,
            end=end,
            encoder=self._encoder,
            speech=speech,
            screen_text=screen_text,
            sounds=sounds,
            subtitles=subtitles,
            verify=verify,
            all=all,
            min_score=min_score,
            region=region,
            since=since,
            until=until,
            recorded_at=recorded_at or (known.start if known else None),
            progress=self._progress,
        )
        return self._keep(text, answer)

    def moments(self, answer: int, offset: Offset = 0) -> Reply:
        """Read on in a long `answer` of `search` or `find`, from its `next_offset`."""
        text, moments = self._kept(answer)
        shown, rest = moments[offset : offset + _MOST_ROWS], moments[offset + _MOST_ROWS :]
        return {
            "answer": answer,
            "query": text,
            "found": moments.found,
            "matches": moments.matches,
            "total_seconds": round(moments.total_seconds, 3),
            "more": moments.more or any(moment.found for moment in rest),
            **{name: count for name in _LEFT_OUT if (count := getattr(moments, name))},
            **({} if moments.calibrated else {"calibrated": False}),
            "moments": list(map(_brief, shown)),
            **_next(offset, bool(rest)),
        }

    def frames(
        self,
        video: Video,
        start: Time,
        end: Time | None = None,
        count: Annotated[int, Field(ge=1, le=_MOST_FRAMES)] = 4,
        region: Region = None,
        height: Annotated[int, _about("The most pixels", ge=16, le=_MOST_LINES)] = 360,
        box: Annotated[
            list[float] | None,
            _about("A moment's, to draw on its middle frame", min_length=4, max_length=4),
        ] = None,
    ) -> list[Picture]:
        """Look at a moment, to check it: evenly spaced frames, or with no `end` one frame."""
        path, part = self._access.readable(video), as_region(region)
        first = as_seconds("start", start)
        last, count = (first, 1) if end is None else (as_seconds("end", end), count)
        count = 1 if box else count
        if not first <= last:
            raise VidwhenError(f"A moment cannot run from {first:g} s to {last:g} s.")
        pictures = []
        with self._progress("Reading frames", count) as advance:
            for time in (first + (last - first) * (n + 0.5) / count for n in range(count)):
                pixels = vidwhen.still(path, time, box=box)
                image = Image.fromarray(pixels[part.box(*pixels.shape[1::-1])] if part else pixels)
                image.thumbnail((2 * height, height))
                jpeg = _jpeg(image, _MOST_JPEG_BYTES // count)
                pictures.append(Picture(f"{format_time(time)} ({time:.2f} s)", jpeg))
                advance(1)
        return pictures

    def transcript(
        self,
        video: Video,
        start: Time | None = None,
        end: Time | None = None,
        offset: Offset = 0,
        speech: Annotated[bool, _about("Transcribe it, which can take minutes")] = False,
        language: Annotated[str | None, _about('What is spoken, such as "de"')] = None,
        subtitles: Subtitles = None,
    ) -> Reply:
        """What is said in a video, line by line, from its stored transcript or its subtitles."""
        known = None if speech or language else self._library.recording_at(video)
        if known:  # which holds it even when the file is away
            cues = self._library.transcript(known.digest, start, end, subtitles=subtitles)
        else:
            path, given = self._access.readable(video), self._library.folder
            cues = vidwhen.transcript(
                path,
                speech=speech,
                language=language,
                subtitles=subtitles,
                start=start,
                end=end,
                library=given,
                progress=self._progress,
            )
        sizes = itertools.accumulate(
            len(cue.text) + len(cue.speaker or "") + 40 for cue in cues[offset:]
        )
        count = max(sum(size <= _MOST_CHARACTERS for size in sizes), 1)
        lines = [
            {"start": round(cue.start, 2), "end": round(cue.end, 2), "text": cue.text}
            | ({"speaker": cue.speaker} if cue.speaker else {})
            for cue in cues[offset : offset + count]
        ]
        reply: Reply = {"cues": lines}
        if offset + count < len(cues):
            reply["next_offset"] = offset + count
        if not (cues or speech):
            reply["note"] = "There are no subtitles here, and no transcript. `speech` makes one."
        return reply

    def export(
        self,
        file: Annotated[
            str,
            _about(
                "A new file's name. Its ending picks the format: csv, tsv, json, vtt, fcpxml, "
                "xml (Premiere), otio, edl, or mp4 for a supercut"
            ),
        ],
        answer: Annotated[int | None, _about("Export all the matches of this answer")] = None,
        moments: Annotated[list[Span] | None, _about("Or these", max_length=MAX_TOP)] = None,
        clips: Annotated[bool, _about("Make `file` a folder, with a video for each")] = False,
        pad: Annotated[float, _about("Seconds to add at both ends", ge=0)] = 0,
        editor: Editor | None = None,
        guesses: Annotated[bool, _about("Export the answer's guesses too")] = False,
        keep_location: Annotated[bool, _about("Let clips say where they were shot")] = False,
    ) -> Reply:
        """Write moments as a table, an editor's timeline or video. Nothing is ever replaced."""
        if (answer is None) == (moments is None):
            raise VidwhenError("Give either the number of an `answer`, or a list of `moments`.")
        if answer is None:
            items = [(span.text, self._moment(span)) for span in moments or ()]
        else:
            text, listed = self._kept(answer)
            items = [(text, moment) for moment in listed if moment.found or guesses]
        if not items:
            raise VidwhenError("There are no matches to export. To export guesses, add --guesses.")
        path = self._access.writable(file)
        files, folder = ([], path) if clips else ([path], None)
        vidwhen.export(
            items,
            files,
            clips=folder,
            guesses=guesses,
            pad=pad,
            keep_location=keep_location,
            editor=editor,
            progress=self._progress,
        )
        return {"written": str(path), "moments": len(items)}

    def _moment(self, span: Span) -> Moment:
        path, start = self._access.readable(span.video), as_seconds("start", span.start)
        known = self._library.recording_at(path)
        began = later(known.recorded_at, start) if known else None
        missing = bool(known and known.missing)
        end = as_seconds("end", span.end)
        source = known.recorded_source if known else None
        return Moment(
            str(path), start, end, 1, missing=missing, recorded_at=began, recorded_source=source
        )

    def _example(self, like: Span | str | None) -> Moment | Path | None:
        if like is None:
            return None
        if isinstance(like, str):
            return self._access.readable(like)
        return replace(self._moment(like), matched=like.matched)

    def _keep(self, text: str | None, answer: Answer) -> Reply:
        with self._lock:
            number = max(self._answers, default=0) + 1
            self._answers[number] = text or "", answer
            self._answers.pop(number - _ANSWERS_KEPT, None)
        return self.moments(number)

    def _kept(self, number: int) -> tuple[str, Answer]:
        if (kept := self._answers.get(number)) is None:
            raise VidwhenError(
                f"Answer {number} is not one of the last {_ANSWERS_KEPT}. Ask again."
            )
        return kept


def _brief(moment: Moment) -> Reply:
    fields = moment.to_json()
    brief = {
        name: fields[name]
        for name in ("video", "found", "matched", "recorded_at", "recorded_source")
    }
    brief |= {name: round(fields[name], 3) for name in ("start", "end", "score")}
    if quote := moment.quote:
        brief["quote"] = quote if len(quote) <= _MOST_QUOTED else f"{quote[:_MOST_QUOTED]}..."
    return brief | {name: fields[name] for name in _IF_SET if fields[name]}


def _jpeg(image: Image.Image, most_bytes: int) -> bytes:
    """As large as fits."""
    while True:
        image.save(file := io.BytesIO(), "JPEG", quality=80)
        if file.tell() <= most_bytes:
            return file.getvalue()
        image.thumbnail((0.85 * image.width, 0.85 * image.height))


def _next(offset: int, more: bool) -> Reply:
    return {"next_offset": offset + _MOST_ROWS} if more else {}
