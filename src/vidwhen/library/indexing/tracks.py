"""Indexing what a fixed camera shows as tracks, once its picture is in the library."""

from collections.abc import Sequence

from vidwhen.core.video import VideoInfo, chunk_numbers
from vidwhen.encoders.base import EncoderInfo
from vidwhen.features.cache import still_chunks
from vidwhen.features.quality import quality_named
from vidwhen.features.spec import FeatureSpec
from vidwhen.library.db.embeddings import Embeddings
from vidwhen.library.db.store import Store
from vidwhen.library.db.tracks import TrackStore
from vidwhen.library.indexing.steps import Job, Run
from vidwhen.library.indexing.tasks import encoder_for
from vidwhen.localize.zero_shot.params import FITTED_ENCODER_ID, params_for
from vidwhen.localize.zero_shot.spans import boundary_chances
from vidwhen.localize.zero_shot.takes import find_takes
from vidwhen.media.fingerprint import FileFingerprint
from vidwhen.runtime.executors import run_task
from vidwhen.runtime.tasks import Channel
from vidwhen.tracking.chunk import TrackedChunk, tracks_key
from vidwhen.tracking.tracked import TrackCache, is_fixed_camera

_CHUNKS_AT_ONCE = 10


def needs_tracks(run: Run, digest: str) -> bool:
    """Tracks are searched only with the encoder that their scorer was fitted for."""
    if run.store.setting("encoder_id") != FITTED_ENCODER_ID:
        return False
    renewed = tracks_key(run.encoder) if run.options.refresh else None
    return not TrackStore(run.store).is_finished(digest, renewed)


def is_worth_tracking(run: Run, digest: str, info: VideoInfo) -> bool:
    """What is not, such as edited footage, is noted as finished."""
    store, every = run.store, chunk_numbers(0, info.duration)
    picture = Embeddings(store).searched(digest)
    if picture and info.has_picture and _has_takes(store, picture.id, every, run.encoder):
        return True
    tracks = TrackStore(store)
    tracks.finish(digest, tracks.begin(digest, tracks_key(run.encoder))[0])
    return False


def index_tracks(run: Run, job: Job) -> bool:
    """Whether any were made. It goes on where an earlier run stopped."""
    tracks, digest, size = TrackStore(run.store), job.file.digest, job.executor.chunks_per_task
    encoding, held = tracks.begin(digest, tracks_key(run.encoder))
    every, made = chunk_numbers(0, job.info.duration), list[int]()
    missing = [number for number in every if number not in held]
    job.advance(job.info.duration * len(held) / len(every))

    def keep(chunk: TrackedChunk) -> None:
        tracks.add(encoding, chunk)
        made.append(chunk.number)

    spec = FeatureSpec.of(run.encoder, quality_named(None))  # the picture's may be outdated
    shares = (missing[first : first + size] for first in range(0, len(missing), size))
    calls = [(job.file, job.info, share, still_chunks(digest, share), spec) for share in shares]
    run_task(job.executor, track, calls, keep, job.advance)
    tracks.finish(digest, encoding)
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
    still: set[int],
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
    if not missing:
        return
    for chunk in track_chunks(file.path, info, missing, encoder, channel.advance, still=still):
        file.check_unchanged()
        cache.write(chunk)
        channel.produce(chunk)
