"""How much of a thing's own pixels have a colour. A crop also shows its neighbours' colours."""

from collections.abc import Sequence

import numpy as np

from vidwhen.core.track import COLOUR_BANDS, GREY_LEVELS, TINT_LEVELS, Track

_BLUE, _RED = (side.ravel() - 128 for side in np.meshgrid(TINT_LEVELS, TINT_LEVELS, indexing="ij"))
_HUE, _VIVID = np.degrees(np.arctan2(_RED, _BLUE)), np.minimum(np.hypot(_BLUE, _RED) / 14, 1) ** 2
_HUES = {"purple": 35, "pink": 80, "red": 105, "orange": 135, "yellow": 168, "green": 225}
_HUES |= {"blue": 335}
_HUE_WIDTH = 45  # degrees


def colour_share(track: Track, names: Sequence[str]) -> float:
    """Of any of these, in the band that has most. Black, white, grey and brown have no hue to
    check, and count as 1."""
    if not (names and len(track.colours) and all(name in _HUES for name in names)):
        return 1
    tints = track.colours.astype(np.float32).reshape(COLOUR_BANDS, -1)[:, len(GREY_LEVELS) :] ** 2
    turns = np.min([np.abs((_HUE - _HUES[name] + 180) % 360 - 180) for name in names], axis=0)
    held = tints @ (_VIVID * np.clip(2 - 2 * turns / _HUE_WIDTH, 0, 1))
    return float((held / np.maximum(tints.sum(axis=1), 1e-6)).max())
