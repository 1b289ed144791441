"""Hashing and encoding a new video in one reading, which matters on a card or a network drive.

Its chunks wait under a stand-in for its digest. They outlast a kill there, and move into the
feature cache once the digest is known.
"""

import itertools
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from vidwhen.core.errors import SoundOnly
from vidwhen.core.progress import Advance
from vidwhen.core.video import VideoInfo
from vidwhen.encoders.base import Encoder
from vidwhen.features.cache import Chunk, FeatureCache
from vidwhen.features.extract import encode_sampled
from vidwhen.features.quality import Quality
from vidwhen.media.chunks import sample_to_end
from vidwhen.media.fingerprint import FileFingerprint, HashingFile, is_large_and_new
from vidwhen.media.probe import probe_head
from vidwhen.media.skim import is_heavy
from vidwhen.media.unsearched import note_unsearched

_DENSE_BYTES_A_SECOND = 250_000  # below this, reading is a small part of the work


@dataclass(frozen=True)
class ReadOnce:
    """What the pass learnt. The chunks are in the feature cache."""

    fingerprint: FileFingerprint
    info: VideoInfo
    frames_encoded: int


def is_worth_one_pass(path: Path) -> bool:
    """A file that may be known already is hashed first, which can spare all the encoding."""
    if not is_large_and_new(path):
        return False
    try:
        head = probe_head(path)
    except SoundOnly:
        return False
    seconds = head.claimed_seconds or 0
    return is_heavy(head.info) or path.stat().st_size > seconds * _DENSE_BYTES_A_SECOND


def read_once(path: Path, encoder: Encoder, quality: Quality, advance: Advance) -> ReadOnce:
    """`advance` counts shares of the file."""
    stopping = threading.Event()

    def advance_or_stop(share: float) -> None:
        if stopping.is_set():
            raise CancelledError
        advance(share)

    # FFmpeg calls back for its bytes, and would swallow a Ctrl-C that arrived there.
    with ThreadPoolExecutor(1) as aside:
        try:
            return aside.submit(_read, path, encoder, quality, advance_or_stop).result()
        finally:
            stopping.set()


def _read(path: Path, encoder: Encoder, quality: Quality, advance: Advance) -> ReadOnce:
    head, frames = probe_head(path), 0
    with HashingFile(path) as source:
        waiting = FeatureCache(source.key, encoder.info, quality)
        first = next(n for n in itertools.count() if not waiting.has_chunk(n))
        told, measured = 0, list[VideoInfo]()

        def keep(number: int, chunk: Chunk) -> None:
            nonlocal frames
            source.check_unchanged()
            waiting.write_chunk(number, chunk)
            frames += len(chunk.features.times)

        def tell(_: float) -> None:
            nonlocal told
            before, told = told, source.hashed
            advance((told - before) / source.stamp[0])

        side = encoder.info.side
        chunks = sample_to_end(source, head, first, side, quality.sampling, tell, measured.append)
        encode_sampled(chunks, encoder, quality, keep, lambda _: advance(0))
        fingerprint = source.finish(lambda size: advance(size / source.stamp[0]))
        waiting.move_to(FeatureCache(fingerprint.digest, encoder.info, quality))
    note_unsearched(fingerprint.digest, head.other_pictures)  # which spares another opening
    return ReadOnce(fingerprint, measured[0], frames)
