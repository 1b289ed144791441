"""What is said in a recording, cached by its content."""

import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np

from vidwhen.core.cache import cache_folder
from vidwhen.core.files import atomic_write
from vidwhen.core.progress import Advance, Progress
from vidwhen.core.video import VideoInfo
from vidwhen.speech.cues import Cue
from vidwhen.speech.subtitles import read_sidecars, sidecars_in
from vidwhen.speech.transcript_cache import TranscriptCache, read_cues, write_cues
from vidwhen.speech.voices import SILENCE, STEP, Samples, step_levels
from vidwhen.speech.whisper import RATE, fetch_whisper, load_whisper

# A block is the unit of caching. It is shorter where many channels would fill the memory.
_BLOCK_SECONDS, _LEAST_BLOCK_SECONDS, _BLOCK_CHANNEL_SECONDS = 300, 30, 2400
_CUT_STEPS = 80  # a block ends at its quietest instant among this many last steps
_QUIET_STEPS = 3


def all_cues(
    path: Path,
    digest: str,
    info: VideoInfo,
    speech: bool,
    progress: Progress,
    language: str | None = None,
) -> list[Cue]:
    """Its subtitles, and its transcript if one was made before or `speech` asks for one."""
    cues = _subtitles_inside(path, digest, info)
    cues += read_sidecars(sidecars_in(path.parent).get(path.name, []), info.duration)
    if speech:
        return cues + transcript_with_progress(path, digest, info, language, progress)
    return cues + cached_transcript(digest, info, language)


def _subtitles_inside(path: Path, digest: str, info: VideoInfo) -> list[Cue]:
    note = cache_folder(digest) / "subtitles-2.json"
    if (saved := read_cues(note)) is not None:
        return saved[1]
    from vidwhen.speech.embedded import embedded_subtitles  # a cached video never loads FFmpeg

    cues = embedded_subtitles(path, info.origin)
    write_cues(note, info.duration, cues)
    return cues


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
    from vidwhen.speech.listener import Listener

    if info.has_audio:
        _drop_if_one_track_was_heard(path, TranscriptCache(digest, None))
    cache = _cache(digest, info, language)
    advance(min(cache.reached, info.duration))
    if not info.has_audio or cache.reached >= info.duration:
        return cache.cues
    whisper = load_whisper(fetch_whisper())
    pool = ThreadPoolExecutor(whisper.workers)
    try:
        listener = Listener(whisper, language, pool)
        with closing(read_sound(path, info.origin, cache.reached, RATE)) as sound:
            for block in _blocks(sound):
                lines = listener.hear(block, cache.reached, info.duration, advance)
                cache.add(cache.reached + block.shape[1] / RATE, lines)
                if cache.reached >= info.duration:
                    return cache.cues
    finally:
        pool.shutdown(cancel_futures=True)
    cache.add(info.duration, [])
    return cache.cues


def _drop_if_one_track_was_heard(path: Path, cache: TranscriptCache) -> None:
    """Release 0.1 heard one plain mix of one track. That will do for plain mono or stereo."""
    mark = cache.folder / "every-channel"
    if mark.exists():
        return
    from vidwhen.media.container import open_media
    from vidwhen.media.tracks import sound_streams

    with open_media(path) as container:
        channels = [stream.codec_context.channels for stream in sound_streams(container)]
    if cache.reached and not (cache.cues and channels in ([1], [2])):
        shutil.rmtree(cache.folder, ignore_errors=True)
    with atomic_write(mark, make_folder=True):
        pass


def _blocks(sound: Iterator[Samples]) -> Iterator[Samples]:
    """Each is [channels, samples]."""
    held, count = list[Samples](), 0
    for more in sound:
        held.append(more)
        count += more.shape[1]
        seconds = min(_BLOCK_CHANNEL_SECONDS // len(more), _BLOCK_SECONDS)
        if count >= (size := max(seconds, _LEAST_BLOCK_SECONDS) * RATE):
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
