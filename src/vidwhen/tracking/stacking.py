"""Taking a dark sensor's grain out of a picture, by averaging it with the frames round it."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import centres
from vidwhen.media.picture import Pixels
from vidwhen.tracking.background import GRAIN_BLUR
from vidwhen.tracking.motion import Motion, Sides, pixels_of

Levels = NDArray[np.float32]

_REACH_SECONDS = 0.65
_FLOW_SIDES = 112, 320  # the least and the most pixels, along the part's longer side
_MISFIT = 3  # times the median difference, at which a neighbour's pixel counts for half
_MISFIT_BLUR = 1.5


def clean_picture(
    motion: Motion, index: int, region: Sides, box_in: Callable[[int], Sides] | None = None
) -> Pixels:
    """A frame's picture. If it is grainy, that region of it is an average of several.

    `box_in` gives the place in any frame of a thing to follow, which may be too fast for the flow.
    """
    picture, background = motion.frames[index].picture(), motion.backgrounds[index]
    if background is None or not background.is_grainy:
        return picture
    scale = np.tile(picture.shape[1::-1], 2) / motion.size
    rows, columns = place = pixels_of(motion.clipped(region) * scale)
    part = picture[place].astype(np.float32)
    middle = np.array([columns.start + columns.stop - 1, rows.start + rows.stop - 1]) / 2
    neighbours = []
    for other in np.flatnonzero(abs(motion.times - motion.times[index]) < _REACH_SECONDS).tolist():
        frame = motion.frames[other]
        is_new = frame.jpeg is not None and frame.grey is not motion.frames[index].grey
        if is_new and motion.backgrounds[other] is background:
            shift = centres(box_in(other) - box_in(index)) * scale[:2] if box_in else 0
            cut = cv2.getRectSubPix(frame.picture(), part.shape[1::-1], (middle + shift).tolist())
            neighbours.append(cut.astype(np.float32))
    picture[place] = cv2.GaussianBlur(stacked(part, neighbours), (0, 0), GRAIN_BLUR) + 0.5
    return picture


def stacked(picture: Levels, neighbours: list[Levels]) -> Levels:
    """Each neighbour is bent to fit, and counts only where it does, so limbs leave no ghosts."""
    height, width = picture.shape[:2]
    zoom = float(np.clip(max(height, width), *_FLOW_SIDES)) / max(height, width)
    size = (
        max(round(width * zoom), _FLOW_SIDES[0] // 2),
        max(round(height * zoom), _FLOW_SIDES[0] // 2),
    )
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    gain = 200 / max(float(np.percentile(grey[::2, ::2], 99)), 8)

    def outline(levels: Levels) -> NDArray[np.uint8]:
        small = cv2.resize(
            cv2.cvtColor(levels, cv2.COLOR_RGB2GRAY), size, None, 0, 0, cv2.INTER_AREA
        )
        return np.asarray(cv2.convertScaleAbs(cv2.GaussianBlur(small, (0, 0), 1), alpha=gain))

    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow.setFinestScale(0)
    flow.setPatchSize(16)
    flow.setPatchStride(8)
    flow.setVariationalRefinementIterations(0)
    wanted, places = (
        outline(picture),
        np.indices((height, width), np.float32)[::-1].transpose(1, 2, 0),
    )
    total, weights = picture.copy(), np.ones_like(grey)
    for neighbour in neighbours:
        shifts = cv2.resize(flow.calc(wanted, outline(neighbour), None), (width, height))
        sources = places + shifts * np.array([width / size[0], height / size[1]], np.float32)
        bent = cv2.remap(neighbour, sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
        misfit = np.abs(cv2.GaussianBlur(bent - picture, (0, 0), _MISFIT_BLUR))
        misfit = cv2.GaussianBlur(np.maximum.reduce(cv2.split(misfit)), (0, 0), _MISFIT_BLUR)
        weight = 1 / (1 + (misfit / (_MISFIT * np.median(misfit[::2, ::2]) + 1e-3)) ** 4)
        total += bent * weight[..., None]
        weights += weight
    return np.asarray(total / weights[..., None])
