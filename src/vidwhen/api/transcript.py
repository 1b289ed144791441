"""Reading what is said in one recording."""

import math
from contextlib import closing
from pathlib import Path

from vidwhen.api.arguments import AnyPath, Time, as_absolute_path, as_path, as_seconds
from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.files import default_library
from vidwhen.core.progress import Progress, silent
from vidwhen.core.spans import Span
from vidwhen.core.text_files import text_encoding
from vidwhen.speech.cues import Cue, overlapping
from vidwhen.speech.languages import require_language


def transcript(
    video: AnyPath,
    *,
    speech: bool | None = None,
    language: str | None = None,
    subtitles: str | None = None,
    encoding: str | None = None,
    start: Time | None = None,
    end: Time | None = None,
    library: AnyPath | None = None,
    progress: Progress = silent,
) -> list[Cue]:
    """What is said in a video or a sound file, line by line.

    That is the transcript that was made before, or else one track of its subtitles, or else a new
    transcript, which needs the `speech` extra.

    Args:
        video: A video or a sound file.
        speech: True passes over subtitles. False never transcribes, and may give an empty list.
        language: What is spoken, such as "de" or "German". By default it is detected. Subtitles
            are then taken only if they are marked with it.
        subtitles: Which track of subtitles to read: a language, a file's name or a track's number.
        encoding: That of subtitle files that are not Unicode, such as "cp1252".
        start: Only the lines from here: seconds, or a clock time such as "1:30".
        end: Only the lines up to here.
        library: A library that may hold its transcript. By default, the one that the commands use.
        progress: As for `find`.

    Raises:
        VidwhenError: A file, an argument, the disk or a download is at fault.
    """
    from vidwhen.media.fingerprint import fingerprint_file
    from vidwhen.media.probe import probe_recording
    from vidwhen.speech import transcripts
    from vidwhen.speech.tracks import one_track

    path, code, span = as_path("video", video), require_language(language), as_span(start, end)
    if subtitles is not None and speech:
        raise VidwhenError("--speech passes over subtitles, and --subtitles names some. Give one.")
    info = probe_recording(path)
    fingerprint = fingerprint_file(path, progress)
    digest = fingerprint.digest

    def track(choice: str | None, language: str | None) -> list[Cue]:
        with text_encoding(encoding):
            return one_track(path, transcripts.all_subtitles(path, digest, info), choice, language)

    if subtitles is not None:
        return overlapping(track(str(subtitles), None), *span)
    cues = (
        _in_library(as_absolute_path("library", library), digest, code, exact=bool(speech))
        or transcripts.cached_transcript(digest, info, code)
        or ([] if speech else track(None, code))
    )
    if not cues and speech is not False:
        if not info.has_audio:
            warn(f"{path}: has no sound to transcribe.")
        cues = transcripts.transcript_with_progress(path, digest, info, code, progress)
        fingerprint.check_unchanged()
    return overlapping(cues, *span)


def as_span(start: object, end: object) -> Span:
    first = 0 if start is None else as_seconds("start", start)
    last = math.inf if end is None else as_seconds("end", end)
    if not 0 <= first < last:
        raise VidwhenError(
            f"Cannot read from {first:g} s to {last:g} s. "
            "Choose a start of 0 or more and a later end."
        )
    return first, last


def _in_library(folder: Path | None, digest: str, language: str | None, exact: bool) -> list[Cue]:
    """With `exact`, only a transcript by the Whisper that is chosen now."""
    from vidwhen.library.db.catalogue import Catalogue
    from vidwhen.library.db.schema import DATABASE
    from vidwhen.library.db.store import LibraryError, Store
    from vidwhen.library.db.transcripts import stored_transcript
    from vidwhen.speech.whisper import language_suffix, whisper_name

    if folder is None and not (default_library() / DATABASE).exists():
        return []
    try:
        with closing(Store(folder or default_library())) as store:
            made_by = Catalogue(store).transcriber(digest) or ""
            fits = made_by.endswith(language_suffix(language))
            if fits and (not exact or made_by.startswith(whisper_name())):
                return stored_transcript(store, digest)
    except LibraryError as error:
        if folder:
            raise
        warn(f"{error} No transcript was looked for in it.")
    return []
