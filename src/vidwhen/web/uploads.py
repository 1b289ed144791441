"""The library's own copies of dropped files. These are the only media that vidwhen deletes."""

import hashlib
import itertools
import os
import re
import shutil
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from anyio import to_thread
from starlette.exceptions import HTTPException
from starlette.requests import Request

from vidwhen.core.errors import VidwhenError, write_error
from vidwhen.core.unfinished import unfinished
from vidwhen.library.db.moves import UPLOADS
from vidwhen.library.indexing.indexer import DROPPED_SUBTITLES
from vidwhen.media.kinds import is_recording
from vidwhen.speech.subtitles import match_sidecars, sidecars_in

MAX_BYTES = 64 << 30

_SPARE_BYTES = 256 << 20  # an upload must leave the library room to grow
_NAME_BYTES = 200


@dataclass(frozen=True)
class Received:
    """A whole file that has not been given its place yet."""

    path: Path
    digest: str


class Uploads:
    """Each recording has a numbered folder, so that no name can replace an earlier one."""

    def __init__(self, library: Path) -> None:
        self.root = library / UPLOADS
        self._kept: dict[str, Path] = {}

    @asynccontextmanager
    async def receive(self, request: Request, name: str) -> AsyncIterator[Received]:
        """The file is deleted when the block ends, unless it has been moved."""
        room = min(MAX_BYTES, shutil.disk_usage(self.root.parent).free - _SPARE_BYTES)
        too_large = HTTPException(
            413, f"There is room to upload {max(room, 0) / 1e9:.1f} GB. Add its folder instead."
        )
        if int(request.headers.get("content-length", 0)) > room:
            raise too_large
        try:
            self.root.mkdir(exist_ok=True)
            with unfinished(self.root) as aside:
                aside.mkdir()
                path, digest = aside / _safe_name(name), hashlib.sha256()
                with path.open("xb") as file:

                    def write(block: bytes) -> None:
                        digest.update(block)
                        file.write(block)

                    async for block in request.stream():
                        if file.tell() + len(block) > room:
                            raise too_large
                        await to_thread.run_sync(write, block)
                    file.flush()
                    await to_thread.run_sync(os.fsync, file.fileno())  # or every request would wait
                try:
                    yield Received(path, digest.hexdigest())
                except VidwhenError as error:
                    raise VidwhenError(str(error).replace(str(path), path.name)) from error
        except OSError as error:
            raise write_error(self.root, error) from error

    def keep(self, received: Received) -> Path:
        for number in itertools.count(max(map(_number, self.root.iterdir()), default=0) + 1):
            with suppress(FileExistsError):
                (folder := self.root / str(number)).mkdir()
                break
        self._kept[received.digest] = path = received.path.rename(folder / received.path.name)
        return path

    def kept(self, digest: str) -> Path | None:
        """An earlier copy, which may still be waiting to be indexed."""
        path = self._kept.get(digest)
        return path if path and path.is_file() else None

    def waiting(self) -> dict[str, Path]:
        """Those that were kept since the server began, by digest. Some may not be indexed yet."""
        return dict(self._kept)

    def all(self) -> list[Path]:
        """Newest first."""
        copies = (path for path in self.root.glob("*/*") if self.holds(path))
        return sorted(copies, key=lambda path: -_number(path.parent))

    def holds(self, path: str | Path) -> bool:
        folder = Path(path).parent
        ours = folder.parent == self.root and _number(folder) > 0 and not folder.is_symlink()
        return ours and is_recording(str(path))

    def attach(self, received: Received, video: str | Path, digest: str) -> None:
        """Keeps subtitles with a video, but never in a user's folder. Then index it again."""
        video, name = Path(video), received.path.name
        if not match_sidecars([video.name, name]):
            name = f"{video.stem}{received.path.suffix}"
        folder = (
            video.parent if self.holds(video) else self.root.parent / DROPPED_SUBTITLES / digest
        )
        folder.mkdir(parents=True, exist_ok=True)
        received.path.replace(folder / name)

    def delete(self, paths: Iterable[str | Path]) -> None:
        """Those of `paths` that are our copies, with their subtitles."""
        for path in map(Path, filter(self.holds, paths)):
            self._kept = {digest: copy for digest, copy in self._kept.items() if copy != path}
            try:
                for file in (*sidecars_in(path.parent).get(path.name, []), path):
                    file.unlink(missing_ok=True)
            except OSError as error:
                raise write_error(path, error) from error
            with suppress(OSError):  # anything else in it is somebody's own
                path.parent.rmdir()


def _number(folder: Path) -> int:
    return int(folder.name) if folder.name.isdecimal() else 0


def _safe_name(name: str) -> str:
    stem, _, ending = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).rpartition(".")
    stem = stem.encode(errors="replace")[:_NAME_BYTES].decode(errors="ignore").strip(". ")
    reserved = re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", stem)  # Windows' devices
    return f"{'_' * bool(reserved or not stem)}{stem}.{ending}"
