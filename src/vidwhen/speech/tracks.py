"""Choosing one of a recording's subtitle tracks."""

import re
from collections.abc import Iterable
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.sentence import quote
from vidwhen.speech.cues import Cue
from vidwhen.speech.languages import language_code


def by_track(cues: Iterable[Cue]) -> dict[str, list[Cue]]:
    tracks: dict[str, list[Cue]] = {}
    for cue in cues:
        tracks.setdefault(cue.track, []).append(cue)
    return tracks


def track_names(cues: Iterable[Cue]) -> list[str]:
    """Files before tracks inside the recording, and talk.srt, the original, before talk.de.srt."""
    return sorted(by_track(cues), key=lambda name: (_number(name), name.count("."), name))


def one_track(
    path: Path, cues: Iterable[Cue], choice: str | None = None, language: str | None = None
) -> list[Cue]:
    """The first that is whole: a forced track has only the few lines in a foreign language.

    `choice` is a track's name, its number or its language, and it is an error if none fits. With
    `language`, only tracks that are marked with it count.
    """
    tracks = by_track(cues := list(cues))
    names = [name for name in track_names(cues) if language in (None, _language(path, name))]
    if choice is not None and not (names := _chosen(path, names, choice)):
        there = f"Choose one of: {'; '.join(track_names(cues))}." if cues else "It has none."
        raise VidwhenError(f"{path}: has no subtitles named {quote(choice)}. {there}")
    most = max((len(tracks[name]) for name in names), default=0)
    return next((tracks[name] for name in names if 2 * len(tracks[name]) > most), [])


def _chosen(path: Path, names: list[str], choice: str) -> list[str]:
    """By the surest reading of the choice: pt-BR is a tag before it is a language."""
    typed, code = choice.strip().casefold(), language_code(choice)
    return (
        [name for name in names if name.casefold() in (typed, Path(typed).name)]
        or [name for name in names if typed.removeprefix("track ") == str(_number(name) or None)]
        or [name for name in names if typed in _tags(path, name)]
        or [name for name in names if code and code == _language(path, name)]
    )


def _number(name: str) -> int:
    """0 for a file."""
    return int(inside[1]) if (inside := re.fullmatch(r"track (\d+)(?: \(.*\))?", name)) else 0


def _tags(path: Path, name: str) -> list[str]:
    if _number(name):
        return name.casefold().partition("(")[2].removesuffix(")").split(", ")
    return name.casefold().split(".")[path.stem.count(".") + 1 :]


def _language(path: Path, name: str) -> str | None:
    return next(filter(None, map(language_code, _tags(path, name))), None)
