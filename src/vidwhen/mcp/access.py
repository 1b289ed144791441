"""What an agent may read and where it may write. The user settles both when the server starts."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from vidwhen import Library, VidwhenError
from vidwhen.core.errors import write_error
from vidwhen.core.files import absolute
from vidwhen.media.kinds import is_recording
from vidwhen.speech.subtitles import sidecars_in


class Access:
    """Links are followed before a path is judged, so none leads out of a named folder."""

    def __init__(self, library: Library, folders: Sequence[Path], exports: Path) -> None:
        for folder in folders:
            if not folder.is_dir():
                raise VidwhenError(f"{folder}: no such folder. Check the path, and its drive.")
        self.library, self.folders, self.exports = library, list(folders), exports

    def readable(self, name: str) -> Path:
        """A file of the library's, or in a named folder. A relative path counts from those."""
        tried = [absolute(folder / os.path.expanduser(_checked(name))) for folder in self.folders]
        allowed = [path for path in tried if _is_within(path, self.folders)]
        for path in filter(os.path.exists, allowed):
            for subtitles in sidecars_in(path.parent).get(path.name, ()):
                if not _is_within(subtitles, self.folders):
                    raise VidwhenError(f"{subtitles}: is a link that leads out of the folders.")
            return path
        if self.library.recording_at(_checked(name)):
            return absolute(name)
        if allowed:
            raise VidwhenError(f"{allowed[0]}: no such file. The `videos` tool lists them.")
        raise VidwhenError(
            f"{name}: is not in the library, or in a folder that this server may read. The user "
            "can index it, or name its folder with `vidwhen mcp --folder`."
        )

    def writable(self, name: str) -> Path:
        """A path that is free. A relative one counts from the folder for exports."""
        path = absolute(self.exports / os.path.expanduser(_checked(name)))
        if not _is_within(path, [self.exports, *self.folders]):
            raise VidwhenError(
                f"{name}: is outside the folders that this server may write in. Give only a name, "
                f"and it is written in {self.exports}."
            )
        if os.path.lexists(path):
            raise VidwhenError(f"{path}: already exists, and is never replaced. Name another.")
        if _is_within(path, [self.exports]):
            try:
                self.exports.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise write_error(self.exports, error) from error
        return path

    def files(self) -> Iterator[Path]:
        """The recordings in the named folders, in order."""
        for folder in self.folders:
            for parent, children, names in os.walk(folder):
                children[:] = sorted(child for child in children if not child.startswith("."))
                paths = (Path(parent, name) for name in sorted(names) if is_recording(name))
                yield from (path for path in paths if _is_within(path, self.folders))


def _is_within(path: Path, folders: Sequence[Path]) -> bool:
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(os.path.realpath(folder)) for folder in folders)


def _checked(name: str) -> str:
    if not name.strip() or "\0" in name:
        raise VidwhenError(f"{name[:50]!r} is not a path.")
    return name
