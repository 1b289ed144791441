"""Opening a file as video, or saying why it is not one."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from vidwhen.core.errors import SoundOnly, VidwhenError
from vidwhen.core.files import require_file
from vidwhen.media.fingerprint import HashingFile
from vidwhen.media.kinds import CAMERA_RAW

MAX_PIXELS = 1 << 27  # 16K by 8K

# FFmpeg draws text files as terminal animations, and follows playlists to other files.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
_PLAYLIST_FORMATS = {"hls", "dash", "concat", "imf", "sdp"}
# PyAV 18 raises on a tag that is not UTF-8, unless told not to. 19 has no such argument.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
)


@contextmanager
def open_video(
    path: Path, source: HashingFile | None = None
) -> Iterator[tuple[InputContainer, VideoStream]]:
    """The container and its main video stream. With `source`, the file is read through that."""
    with open_media(path, source) as container:
        yield container, main_stream(path, container)


def open_header(path: Path) -> AbstractContextManager[InputContainer]:
    """For its tags and its list of streams. To open it otherwise, FFmpeg decodes a frame."""
    return open_media(path, options={"codec_whitelist": "none"})


@contextmanager
def open_media(
    path: Path,
    source: HashingFile | None = None,
    options: Mapping[str, str] | None = None,
) -> Iterator[InputContainer]:
    require_file(path)
    try:
        # The prefix keeps a name such as "http:a.mp4" a name; the whitelist keeps a playlist
        # off the network.
        container = av.open(
            source.from_start() if source else f"file:{path}",
            "r",
            options={"protocol_whitelist": "file", **(options or {})},
            **_LENIENT_TAGS,
        )
    except (av.FFmpegError, OSError) as error:
        if path.suffix.lower() in CAMERA_RAW:
            raise undecodable(path) from error
        raise VidwhenError(
            f"{path}: is not a video, or is too damaged to open ({error.strerror}). "
            "Check that it plays in a video player."
        ) from error
    if source:
        source.follow()
    with container:
        yield container


def is_quicktime(container: InputContainer) -> bool:
    """MP4 and 3GP too."""
    return container.format.name.startswith("mov,")


def undecodable(path: Path) -> VidwhenError:
    return VidwhenError(
        f"{path}: its video cannot be decoded: the codec is unsupported (such as camera RAW), or "
        "the file is encrypted or damaged throughout. Export an H.264 or ProRes copy to search."
    )


def moving_pictures(container: InputContainer) -> list[VideoStream]:
    """Its video streams, less cover art and chapters' thumbnails."""
    stills = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
    return [stream for stream in container.streams.video if not stream.disposition & stills]


def main_stream(path: Path, container: InputContainer) -> VideoStream:
    name = container.format.name
    if name in _TEXT_FORMATS:
        raise VidwhenError(f"{path}: is text, not a video. Name a video file.")
    if name in _PLAYLIST_FORMATS:
        raise VidwhenError(f"{path}: is a playlist, not a video. Name one of the videos it lists.")
    if name == "image2" or name.endswith("_pipe"):
        raise VidwhenError(f"{path}: is a still image, not a video. Name a video file.")
    streams = moving_pictures(container)
    if not streams:
        if container.streams.audio:
            raise SoundOnly(
                f"{path}: has no video, only sound. To search it, use --speech or --sounds."
            )
        raise VidwhenError(f"{path}: has no video. Name a file with moving pictures.")
    decodable = [stream for stream in streams if stream.codec_context is not None]
    if not decodable:
        raise undecodable(path)
    stream = max(decodable, key=lambda s: (bool(s.disposition & Disposition.default), _pixels(s)))
    if _pixels(stream) > MAX_PIXELS:
        codec = stream.codec_context
        raise VidwhenError(
            f"{path}: its frames are {codec.width}x{codec.height}, over the limit of "
            f"{MAX_PIXELS:,} pixels. Export a smaller copy to search."
        )
    stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
    return stream


def _pixels(stream: VideoStream) -> int:
    return stream.codec_context.width * stream.codec_context.height
