"""What is said in a recording, cached by its content."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vidwhen.core.cache import cache_folder
from vidwhen.core.progress import Advance, Progress, silent
from vidwhen.core.video import VideoInfo
from vidwhen.speech.cues import Cue, Word
from vidwhen.speech.lines import into_lines, whole_words
from vidwhen.speech.subtitles import read_sidecars, sidecars_in
from vidwhen.speech.tracks import one_track
from vidwhen.speech.transcript_cache import TranscriptCache, read_cues, write_cues
from vidwhen.speech.voices import (
    SILENCE,
    STEP,
    Samples,
    distinct_voices,
    each_line_once,
    step_levels,
)
from vidwhen.speech.whisper import RATE, fetch_whisper

if TYPE_CHECKING:
    from vidwhen.speech.recogniser import Whisper

_BLOCK_SECONDS = 30  # Whisper's window, and the unit of caching
_CUT_STEPS = 80  # a block ends at its quietest instant among this many last steps
_QUIET_STEPS = 3


def all_cues(
    path: Path,
    digest: str,
    info: VideoInfo,
    speech: bool,
    progress: Progress,
    language: str | None = None,
    *,
    subtitles: str | None = None,
) -> list[Cue]:
    """Its subtitles, and its transcript if one was made before or `speech` asks for one.

    If `subtitles` names a track, the others are left out, and so is an earlier transcript.
    """
    cues = all_subtitles(path, digest, info)
    if subtitles is not None:
        cues = one_track(path, cues, subtitles)
    if speech:
        return cues + transcript_with_progress(path, digest, info, language, progress)
    return cues + (cached_transcript(digest, info, language) if subtitles is None else [])


def all_subtitles(path: Path, digest: str, info: VideoInfo) -> list[Cue]:
    beside = read_sidecars(sidecars_in(path.parent).get(path.name, []), info.duration)
    note = cache_folder(digest) / "subtitles-3.json"
    if (saved := read_cues(note)) is not None:
        return beside + saved[1]
    from vidwhen.speech.embedded import embedded_subtitles  # a cached video never loads FFmpeg

    inside = embedded_subtitles(path, info.origin)
    write_cues(note, info.duration, inside)
    return beside + inside


def prepare_whisper(language: str | None, progress: Progress = silent) -> None:
    """So that a missing extra, a failed download or an unknown language is told before any work."""
    fetch_whisper(progress)
    if language:
        _load_whisper().fixed_language(language)


def _load_whisper() -> "Whisper":
    folder = fetch_whisper()
    from vidwhen.speech.recogniser import load_whisper

    return load_whisper(folder)


def cached_transcript(digest: str, info: VideoInfo, language: str | None) -> list[Cue]:
    """Empty unless it is whole."""
    cache = _cache(digest, info, language)
    return cache.cues if cache.reached >= info.duration else []


def _cache(digest: str, info: VideoInfo, language: str | None) -> TranscriptCache:
    """A transcript whose language was named is better than one whose language was guessed."""
    asked = TranscriptCache(digest, language)
    named = (TranscriptCache(digest, code) for code in ([] if language else asked.languages()))
    return next((cache for cache in named if cache.reached >= info.duration), asked)


def transcript_with_progress(
    path: Path, digest: str, info: VideoInfo, language: str | None, progress: Progress
) -> list[Cue]:
    if info.has_audio and _cache(digest, info, language).reached < info.duration:
        fetch_whisper(progress)  # here, so that its download is shown
    with progress(f"Listening to {path.name}", info.duration) as advance:
        return transcribe(path, digest, info, advance, language)


def transcribe(
    path: Path, digest: str, info: VideoInfo, advance: Advance, language: str | None = None
) -> list[Cue]:
    """Carries on from the last block that was cached. `advance` counts seconds."""
    from vidwhen.media.sound import read_sound

    cache = _cache(digest, info, language)
    advance(min(cache.reached, info.duration))
    if not info.has_audio or cache.reached >= info.duration:
        return cache.cues
    whisper = _load_whisper()
    language, likely, start = whisper.fixed_language(language), None, cache.reached
    jobs = deque[tuple[float, Future[list[Cue]]]]()

    def keep_first() -> float:
        (end, job), before = jobs[0], cache.reached
        cache.add(end, job.result())
        jobs.popleft()
        return min(end, info.duration) - before

    pool = ThreadPoolExecutor(whisper.workers)
    try:
        with closing(read_sound(path, info.origin, start, RATE)) as sound:
            for block in _blocks(sound):
                voices = distinct_voices(block)
                if voices and not (language or likely):
                    likely = whisper.main_language(voices[0])
                job = pool.submit(_hear, whisper, voices, language, likely, start, info.duration)
                jobs.append((start := start + block.shape[1] / RATE, job))
                while jobs and (len(jobs) > whisper.workers or jobs[0][1].done()):
                    advance(keep_first())
                if start >= info.duration:
                    break
        while jobs:
            advance(keep_first())
    finally:
        pool.shutdown(cancel_futures=True)
        while jobs and not (jobs[0][1].cancelled() or jobs[0][1].exception()):
            keep_first()  # a run that is stopped keeps the blocks that it had begun
    if cache.reached < info.duration:
        cache.add(info.duration, [])
    return cache.cues


def _hear(
    whisper: "Whisper",
    voices: list[Samples],
    language: str | None,
    likely: str | None,
    start: float,
    end: float,
) -> list[Cue]:
    """The voices begin at `start`, and the recording ends at `end`."""

    def lines(voice: Samples) -> list[Cue]:
        words = [
            Word(round(start + word.start, 3), round(min(start + word.end, end), 3), word.text)
            for word in whole_words(whisper.transcribe(voice, language, likely))
            if start + word.start < end
        ]
        return list(into_lines(words))

    return each_line_once(map(lines, voices))


def _blocks(sound: Iterator[Samples]) -> Iterator[Samples]:
    """Each is [channels, samples]."""
    held, count = list[Samples](), 0
    for more in sound:
        held.append(more)
        count += more.shape[1]
        if count >= (size := _BLOCK_SECONDS * RATE):
            samples, first = np.hstack(held), size - _CUT_STEPS * STEP
            levels = step_levels(samples[:, first:size])
            # A quiet microphone's words count as much as a loud one's.
            summed = (levels / np.maximum(levels.max(axis=1, keepdims=True), SILENCE)).sum(axis=0)
            quietest = np.argmin(np.convolve(summed, np.ones(_QUIET_STEPS), "valid"))
            cut = first + (2 * int(quietest) + _QUIET_STEPS) * STEP // 2
            yield samples[:, :cut]
            held, count = [samples[:, cut:]], count - cut
    if count >= STEP:
        yield np.hstack(held)
