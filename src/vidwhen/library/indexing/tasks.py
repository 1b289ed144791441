"""The work of indexing that reads media. It runs in workers, and never opens the library."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import silent
from vidwhen.core.start import Start
from vidwhen.core.video import VideoInfo
from vidwhen.encoders.base import Encoder
from vidwhen.features.cache import Chunk, FeatureCache
from vidwhen.features.spec import FeatureSpec
from vidwhen.library.db.store import LibraryError
from vidwhen.media.fingerprint import FileFingerprint, fingerprint_file
from vidwhen.media.time_of_day import Stamps
from vidwhen.runtime.tasks import Channel
from vidwhen.speech.cues import Cue


@dataclass(frozen=True)
class Probed:
    """What is learnt of a new file before any of it goes into the library."""

    digest: str
    info: VideoInfo
    stamps: Stamps
    subtitles: list[Cue]
    frames_encoded: int | None = None
    """If it was encoded as it was hashed. Its chunks then wait in the feature cache."""


@dataclass(frozen=True)
class Encoded:
    """One finished chunk."""

    number: int
    chunk: Chunk
    fresh: bool
    """False if `find` had cached it."""


def probe(channel: Channel, path: Path, stamp: tuple[int, int], digest: str | None) -> None:
    """It is hashed only if its `digest` is not known."""
    from vidwhen.media.probe import probe_recording

    info = probe_recording(path)  # first, so that a bad file is refused without reading it all
    digest = digest or fingerprint_file(path, silent).digest
    channel.produce(_describe(FileFingerprint(path, digest, stamp), info))


def read_once(channel: Channel, path: Path, stamp: tuple[int, int], spec: FeatureSpec) -> None:
    """As `probe`, but it encodes too, and advances by shares. It may produce nothing."""
    from vidwhen.features import one_pass

    assert spec.quality
    if one_pass.is_worth_one_pass(path):
        read = one_pass.read_once(path, encoder_for(spec), spec.quality, channel.advance)
        probed = _describe(FileFingerprint(path, read.fingerprint.digest, stamp), read.info)
        channel.produce(replace(probed, frames_encoded=read.frames_encoded))


def _describe(file: FileFingerprint, info: VideoInfo) -> Probed:
    from vidwhen.media.container import open_header
    from vidwhen.media.recorded import read_stamps
    from vidwhen.speech.embedded import embedded_subtitles

    with open_header(file.path) as container:
        subtitled = bool(container.streams.subtitles)
    cues = embedded_subtitles(file.path, info.origin) if subtitled else []
    probed = Probed(file.digest, info, read_stamps(file.path), cues)
    file.check_unchanged()
    return probed


def encoder_for(spec: FeatureSpec) -> Encoder:
    from vidwhen.encoders.load import load_encoder

    assert spec.quality
    try:
        encoder = load_encoder(spec.name)
    except VidwhenError as error:
        raise LibraryError(str(error)) from error
    if FeatureSpec.of(encoder.info, spec.quality).key != spec.key:
        raise LibraryError(
            f"{spec.name}: a worker has other weights for it, or another version of vidwhen. "
            "Give every node the same."
        )
    return encoder


def encode(
    channel: Channel,
    fingerprint: FileFingerprint,
    info: VideoInfo,
    numbers: Sequence[int],
    spec: FeatureSpec,
) -> None:
    """Produces `Encoded`, and advances by seconds."""
    from vidwhen.features.extract import encode_chunks

    assert spec.quality
    encoder = encoder_for(spec)

    def keep(number: int, chunk: Chunk) -> None:
        fingerprint.check_unchanged()
        channel.produce(Encoded(number, chunk, fresh=True))

    cache, missing = FeatureCache(fingerprint.digest, encoder.info, spec.quality), []
    for number in numbers:
        if chunk := cache.read_chunk(number):
            channel.produce(Encoded(number, chunk, fresh=False))
        else:
            missing.append(number)
    encode_chunks(fingerprint.path, info, missing, encoder, spec.quality, keep, channel.advance)


def read_screen(channel: Channel, fingerprint: FileFingerprint, info: VideoInfo) -> None:
    """Advances by seconds, and then produces the list of texts."""
    from vidwhen.screen_text import reading

    texts = reading.read_screen(fingerprint.path, fingerprint.digest, info, channel.advance)
    fingerprint.check_unchanged()
    channel.produce(texts)


def listen(channel: Channel, file: FileFingerprint, info: VideoInfo) -> None:
    """Advances by seconds, and then produces the sounds of each chunk."""
    from vidwhen.sounds import listening

    chunks = listening.listen(file.path, file.digest, info, channel.advance)
    file.check_unchanged()
    channel.produce(chunks)


def read_clock(channel: Channel, file: FileFingerprint, info: VideoInfo, order: str | None) -> None:
    """Produces the `Start` that a clock in the picture gives."""
    from vidwhen.screen_text import clock

    channel.produce(Start.of(clock.read_clock(file.path, info, order), "screen"))


def transcribe(
    channel: Channel, fingerprint: FileFingerprint, info: VideoInfo, language: str | None
) -> None:
    """Advances by seconds, and then produces the list of cues."""
    from vidwhen.speech import transcripts

    path, digest = fingerprint.path, fingerprint.digest
    lines = transcripts.transcribe(path, digest, info, channel.advance, language)
    fingerprint.check_unchanged()
    channel.produce(lines)
