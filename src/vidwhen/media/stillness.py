"""Whether anything changes between two small pictures, other than noise and a burned-in clock."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from vidwhen.media.picture import Pixels

Plane = NDArray[np.uint8]

_LEAST_CHANGE, _LEAST_FAINT_CHANGE = 8, 4  # grey levels
_NOISE_MULTIPLE = 7  # of the median difference
_CLOCK_ROWS = 0.12  # at the top and the bottom of the picture
_SIDE = 144


def changed_pixels(greys: tuple[Plane, Plane], reds: tuple[Plane, Plane]) -> NDArray[np.bool_]:
    """Of two pictures' Y and Cr, with about 20,000 pixels each."""
    fine = cv2.subtract(*greys, dtype=cv2.CV_32F)
    # Averaging brings a faint figure out of a dark sensor's noise.
    coarse = cv2.blur(fine, (3, 3))
    changed = _above_noise(np.abs(coarse), _LEAST_FAINT_CHANGE)
    changed |= _above_noise(np.maximum(np.abs(fine), cv2.absdiff(*reds)), _LEAST_CHANGE)
    return np.asarray(changed[1:] & changed[:-1])


def clock_in(changed: NDArray[np.bool_], looks: int) -> Plane:
    """1 round what keeps changing at the top or the bottom. `changed` has a plane for each pair."""
    restless = changed.sum(axis=0) > max(looks / 4, 3)
    restless[_middle_rows(len(restless))] = False
    reach = np.ones((3, len(restless[0]) // 8), np.uint8)
    return np.asarray(cv2.dilate(restless.view(np.uint8), reach))


def is_still(pictures: Iterable[Pixels]) -> bool:
    """Each is compared with the last that differed, so that a slow change shows too."""
    last, changes, looks = None, [], 0
    for picture in pictures:
        small = cv2.resize(picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        grey, red, _ = cv2.split(cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb))
        last, looks = last or (grey, red), looks + 1
        if (changed := changed_pixels((last[0], grey), (last[1], red))).any():
            if changed[_middle_rows(len(changed))].any():
                return False
            last = grey, red
            changes.append(changed)
    # A clock ticks at most once a second, in a minute of many more samples.
    return not changes or not (changes > clock_in(np.array(changes), min(looks, 60))).any()


def _middle_rows(rows: int) -> slice:
    band = round(_CLOCK_ROWS * rows)
    return slice(band, -band)


def _above_noise(change: NDArray[np.float32], least: float) -> NDArray[np.bool_]:
    sample = np.sort(change[::5, ::5], axis=None)
    # A change of light moves the median too, so the threshold is capped.
    return change > min(max(_NOISE_MULTIPLE * sample[len(sample) // 2], least), 3 * least)
