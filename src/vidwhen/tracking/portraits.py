"""Choosing a few good crops of each thing, and embedding them."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.boxes import Box, areas, as_boxes, box_iou, padded
from vidwhen.encoders.base import Embedding, Encoder, EncoderInfo
from vidwhen.media.picture import Pixels
from vidwhen.tracking.background import Background
from vidwhen.tracking.classes import family_of
from vidwhen.tracking.crops import cut_crop, square_round
from vidwhen.tracking.motion import Motion, pixels_of
from vidwhen.tracking.paths import Path, shares_hidden
from vidwhen.tracking.stacking import clean_picture

_SECONDS_A_CROP, _MOST_CROPS = 4.0, 4
_MOST_BACKGROUNDS = 10  # of one background, after which the nearest serves
_TINY_PIXELS = 14**2  # more views of so small a thing tell no more
_MERGED = 0.25  # a crop has little detail, so the encoder may merge many of its tokens
_SAME_PLACE = 0.35  # the IoU of two squares for which one background serves


def best_views(motion: Motion, path: Path, others: Sequence[Path], inside: range) -> list[int]:
    """Frames spread over its time in `inside`, where it is large, whole and alone. Best first."""
    indexes = np.array(path.frames)
    whole = ((path.boxes > 1) & (path.boxes < motion.size - 1)).all(axis=1)
    seen = np.isin(indexes, [sighting.index for sighting in path.sightings])
    hidden = shares_hidden(path, [other for other in others if other is not path and other.moves])
    merit = np.sqrt(areas(path.boxes)) * (0.4 + 0.6 * whole) * (1 + 0.4 * seen) * (1.1 - hidden)
    merit *= np.where((indexes >= inside.start) & (indexes < inside.stop), 1, 0.01)
    pictured = np.flatnonzero([motion.frames[index].jpeg is not None for index in indexes])
    if not len(pictured):
        return []
    seconds = np.ptp(motion.times[indexes.clip(inside.start, inside.stop - 1)])
    count = int(np.clip(round(seconds / _SECONDS_A_CROP), 1, _MOST_CROPS))
    rigid = family_of(path.name) == "vehicle" and path.score > 0.7
    if rigid or not path.moves or areas(path.boxes).max() < _TINY_PIXELS:
        count = 1
    background = motion.backgrounds[indexes[pictured[0]]]
    if background and background.is_grainy and path.moves and seconds >= _SECONDS_A_CROP / 2:
        count = max(count, 2)  # each has other grain
    parts = np.array_split(pictured, min(count, len(pictured)))
    best = sorted((part[merit[part].argmax()] for part in parts), key=lambda row: -merit[row])
    return [int(indexes[row]) for row in best if merit[row] >= 0.25 * merit[best[0]]]


def picture_without_neighbours(
    motion: Motion, index: int, path: Path, others: Sequence[Path]
) -> Pixels:
    """With the background in place of its like, or a silver car beside a red one is red too."""
    square = square_round(Box(*(path.box_in(index) / motion.size).tolist()), *motion.size[:2])
    picture = clean_picture(motion, index, padded(as_boxes(square), 0.05)[0], path.box_in)
    background = motion.backgrounds[index]
    if background is None or background.picture is None:
        return picture
    scale = np.tile(picture.shape[1::-1], 2) / motion.size
    alone, box = picture.copy(), path.box_in(index)
    for other in others:
        families = {family_of(path.name), family_of(other.name)}
        alike = len(families) == 1 or families == {"", "vehicle"}
        if alike and other is not path and index in other.frames:
            place = pixels_of(
                motion.clipped(padded(other.boxes[index - other.first], 0.05)) * scale
            )
            alone[place] = background.picture[place]
    place = pixels_of(motion.clipped(padded(box, 0.1)) * scale)
    alone[place] = picture[place]
    return alone


class Portraitist:
    """Embeds crops side by side. A crop is cut only when its turn comes, to bound memory."""

    def __init__(self, encoder: Encoder, pool: Executor) -> None:
        self._encoder, self._pool = encoder, pool
        self._empty: list[tuple[Background, Box, Future[Embedding]]] = []

    def embed(self, picture: Callable[[], Pixels], box: Box) -> Future[Embedding]:
        return self._pool.submit(lambda: self._embedding(picture(), box))

    def embed_once(
        self, background: Background, box: Box, known: dict[tuple[EncoderInfo, Box], Embedding]
    ) -> Future[Embedding]:
        """A parked thing. `known` keeps it for as long as the background stays the same."""

        def work() -> Embedding:
            if (key := (self._encoder.info, box)) not in known:
                assert background.picture is not None
                known[key] = self._embedding(background.picture, box)
            return known[key]

        return self._pool.submit(work)

    def embed_empty(self, background: Background | None, box: Box) -> list[Future[Embedding]]:
        """The same square of the background, or one close to it that is already embedded."""
        if background is None or (picture := background.picture) is None:
            return []
        square = square_round(box, picture.shape[1], picture.shape[0])
        known = [(place, job) for owner, place, job in self._empty if owner is background]
        overlaps = box_iou(as_boxes(square), as_boxes([place for place, _ in known]))[0]
        if overlaps.max(initial=0) >= _SAME_PLACE:
            return [known[overlaps.argmax()][1]]
        if len(known) >= _MOST_BACKGROUNDS:
            return [min(known, key=lambda entry: math.dist(entry[0], square))[1]]
        self._empty.append((background, square, self.embed(lambda: picture, box)))
        return [self._empty[-1][2]]

    def _embedding(self, picture: Pixels, box: Box) -> Embedding:
        return self._encoder.embed_frame(cut_crop(picture, box, self._encoder.info.side), _MERGED)

    def stacked(self, jobs: Sequence[Future[Embedding]]) -> NDArray[np.float16]:
        vectors = np.array([job.result() for job in jobs], np.float16)
        return vectors.reshape(-1, self._encoder.info.width)
