"""Files that show the same take as another, of which only one is worth indexing."""

import os
from collections import defaultdict
from collections.abc import Iterable

from vidwhen.media.kinds import (
    has_only_sound,
    has_proxy_ending,
    is_raw,
    original_stems,
    plain_stem,
)

_PROXY_FOLDERS = {"proxy", "proxies", "proxymedia", "proxy media", "transcoded media"}
_MARKED_PROXY_FOLDERS = {"sub"}  # Sony's; too common a name to say anything by itself


def proxies_and_originals(paths: Iterable[str]) -> dict[str, str]:
    """Each proxy whose original is in its folder or, from a folder of proxies, close above it.

    Cameras use the same names on every card, so one that is further away may be another take.
    """
    videos = [path for path in paths if not has_only_sound(path)]
    inside, below = (defaultdict[tuple[str, str], list[str]](list) for _ in range(2))
    for path in videos:
        folder, name = os.path.split(path)
        if not has_proxy_ending(name) and _home(folder, _PROXY_FOLDERS) == folder:
            inside[folder, plain_stem(name)].append(path)
            below[os.path.dirname(folder), plain_stem(name)].append(path)
    pairs = {}
    for path in videos:
        folder, name = os.path.split(path)
        own, *others = original_stems(name)
        marked = bool(others) or has_proxy_ending(name)
        home = _home(folder, _PROXY_FOLDERS | _MARKED_PROXY_FOLDERS if marked else _PROXY_FOLDERS)
        options = []
        for stem in (own, *others):
            options += inside.get((folder, stem), [])
            if home != folder:
                options += inside.get((home, stem), []) + below.get((home, stem), [])
        for option in sorted(options, key=is_raw):
            # Two files with one stem, such as a.mp4 and a.mov, need not be one take.
            renamed = plain_stem(os.path.basename(option)) != own
            apart = home != os.path.dirname(path) != os.path.dirname(option)
            if renamed or apart or has_proxy_ending(name) or (is_raw(option) and not is_raw(name)):
                pairs[path] = option
                break
    return pairs


def _home(folder: str, names: set[str]) -> str:
    """The nearest folder, going up, that is not named as one for proxies."""
    while os.path.basename(folder).casefold() in names:
        folder = os.path.dirname(folder)
    return folder
