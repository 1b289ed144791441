"""Indexing what a fixed camera shows as tracks, once its picture is in the library."""

from collections.abc import Sequence

from vidwhen.core.progress import Advance
from vidwhen.core.video import VideoInfo, chunk_numbers
from vidwhen.encoders.base import EncoderInfo
from vidwhen.features.quality import quality_named
from vidwhen.features.spec import FeatureSpec
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.store import Store
from vidwhen.library.db.tracks import TrackStore
from vidwhen.library.indexing.tasks import encoder_for
from vidwhen.localize.zero_shot.params import FITTED_ENCODER_ID, params_for
from vidwhen.localize.zero_shot.spans import boundary_chances
from vidwhen.localize.zero_shot.takes import find_takes
from vidwhen.media.fingerprint import FileFingerprint
from vidwhen.runtime.executors import Executor, run_task
from vidwhen.runtime.tasks import Channel
from vidwhen.tracking.chunk import TrackedChunk, tracks_key
from vidwhen.tracking.tracked import TrackCache, is_fixed_camera

_CHUNKS_AT_ONCE = 10


def needs_tracks(store: Store, digest: str, renew_for: EncoderInfo | None = None) -> bool:
    """Tracks are searched only with the encoder that their scorer was fitted for."""
    if store.setting("encoder_id") != FITTED_ENCODER_ID:
        return False
    return not TrackStore(store).is_finished(digest, tracks_key(renew_for) if renew_for else None)


def index_tracks(
    store: Store,
    executor: Executor,
    file: FileFingerprint,
    info: VideoInfo,
    encoder: EncoderInfo,
    advance: Advance,
) -> bool:
    """Whether any were made. It advances by seconds, and goes on where an earlier run stopped."""
    tracks, picture = TrackStore(store), Embeddings(store).searched(file.digest)
    encoding, held = tracks.begin(file.digest, tracks_key(encoder))
    every = chunk_numbers(0, info.duration)
    missing = [number for number in every if number not in held]
    made: list[int] = []
    if picture and info.has_picture and missing and _has_takes(store, picture.id, every, encoder):
        size = executor.chunks_per_task
        shares = (missing[first : first + size] for first in range(0, len(missing), size))

        def keep(chunk: TrackedChunk) -> None:
            tracks.add(encoding, chunk)
            made.append(chunk.number)

        spec = FeatureSpec.of(encoder, quality_named(None))  # the picture's may be outdated
        calls = [(file, info, share, spec) for share in shares]
        run_task(executor, track, calls, keep, advance)
    tracks.finish(file.digest, encoding)
    return bool(made)


def _has_takes(store: Store, encoding: int, chunks: range, encoder: EncoderInfo) -> bool:
    """Edited footage is told by its stored features, without opening it again."""
    embeddings, params = Embeddings(store), params_for(encoder.id)
    return any(
        find_takes(features, boundary_chances(features, params))
        for first in chunks[::_CHUNKS_AT_ONCE]
        for features in embeddings.stretches(encoding, range(first, first + _CHUNKS_AT_ONCE + 1))
    )


def track(
    channel: Channel,
    file: FileFingerprint,
    info: VideoInfo,
    numbers: Sequence[int],
    spec: FeatureSpec,
) -> None:
    """Produces `TrackedChunk`s. They go into the cache too, where counting finds them."""
    from vidwhen.tracking.extract import track_chunks

    if not is_fixed_camera(file.path):
        return
    encoder, missing = encoder_for(spec), []
    cache = TrackCache(file.digest, encoder)
    for number in numbers:
        if chunk := cache.read(number):
            channel.produce(chunk)
            channel.advance(chunk.end - chunk.start)
        else:
            missing.append(number)
    for chunk in (
        track_chunks(file.path, info, missing, encoder, channel.advance) if missing else ()
    ):
        file.check_unchanged()
        cache.write(chunk)
        channel.produce(chunk)
