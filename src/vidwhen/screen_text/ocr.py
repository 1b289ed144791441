"""Optical character recognition, by the models that come inside RapidOCR.

RapidOCR's own pipeline reads whole pictures, and downloads a model that it finds missing. So its
two models are run from here, on the parts of a frame that need them.
"""

from functools import cache
from importlib import resources
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from rapidocr.ch_ppocr_det.utils import DBPostProcess
from rapidocr.ch_ppocr_rec.utils import CTCLabelDecode
from rapidocr.utils.process_img import get_rotate_crop_image

from vidwhen.core.errors import VidwhenError
from vidwhen.media.picture import Pixels
from vidwhen.runtime.onnx import Session

Corners = NDArray[np.float32]
"""[4, 2] pixels across and down, clockwise from a line's top left."""

_STRIDE = 32  # of the detector
_LINE_HEIGHT, _LEAST_WIDTH, _MOST_WIDTH = 48, 48, 3200
_SQUEEZE, _STRETCH = 0.8, 1.3  # most type is read as well, and sooner, when it is narrower
_DOUBTFUL = (0.35, 0.96)  # scores


class Ocr:
    """Safe to call from several threads."""

    def __init__(self) -> None:
        folder = Path(str(resources.files("rapidocr") / "models"))
        try:
            # A GPU searches for its convolutions anew at each shape, and here no two are alike.
            self._detector = Session(folder / "PP-OCRv6_det_small.onnx", on_cpu=True)
            self._recogniser = Session(folder / "PP-OCRv6_rec_small.onnx", on_cpu=True)
        except Exception as error:  # ONNX Runtime's errors have no closer common base
            raise VidwhenError(
                f"{folder}: RapidOCR's models are missing or damaged. "
                'In a clone of vidwhen, run: pip uninstall rapidocr && pip install ".[screen-text]"'
            ) from error
        self._boxes = DBPostProcess(box_thresh=0.5, unclip_ratio=1.6, use_dilation=True)
        self._spell = CTCLabelDecode(self._recogniser.metadata["character"].splitlines())

    def detect(self, picture: Pixels, scale: float) -> list[Corners]:
        """The lines of text in it, looked for at `scale` times its size."""
        height, width = picture.shape[:2]
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        small = _resized(picture, size)
        whole = np.pad(small, ((0, -size[1] % _STRIDE), (0, -size[0] % _STRIDE), (0, 0)), "edge")
        (chances,) = self._detector.run(x=_as_input(whole))
        boxes, _ = self._boxes(chances[:, :, : size[1], : size[0]], (height, width))
        return _whole_lines([np.asarray(box, np.float32) for box in boxes])

    def read(self, picture: Pixels, corners: Corners) -> tuple[str, float]:
        """The text of one line, and how sure it is."""
        line = get_rotate_crop_image(picture, corners)
        first = self._recognise(line, _SQUEEZE)
        if not _DOUBTFUL[0] < first[1] < _DOUBTFUL[1]:
            return first
        return max(first, self._recognise(line, _STRETCH), key=lambda reading: reading[1])

    def _recognise(self, line: Pixels, stretch: float) -> tuple[str, float]:
        width = round(stretch * _LINE_HEIGHT * line.shape[1] / line.shape[0])
        size = min(max(width, _LEAST_WIDTH), _MOST_WIDTH), _LINE_HEIGHT
        (chances,) = self._recogniser.run(x=_as_input(_resized(line, size)))
        ((text, score),), _ = self._spell(chances)
        return " ".join(text.split()), float(score)


@cache
def load_ocr() -> Ocr:
    return Ocr()


def _whole_lines(pieces: list[Corners]) -> list[Corners]:
    """Over a busy background, the detector breaks a line into pieces that overlap."""
    lines: list[Corners] = []
    for piece in sorted(pieces, key=lambda piece: float(piece[0, 0])):
        height = piece[3, 1] - piece[0, 1]
        for line in lines:
            is_level = np.abs(line[[1, 2], 1] - piece[[0, 3], 1]).max() < 0.35 * height
            if is_level and piece[0, 0] - line[1, 0] < 0.3 * height:
                if piece[1, 0] > line[1, 0]:
                    line[1:3] = piece[1:3]
                break
        else:
            lines.append(piece)
    return lines


def _resized(picture: Pixels, size: tuple[int, int]) -> Pixels:
    how = cv2.INTER_AREA if size[1] < len(picture) else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, size, interpolation=how))


def _as_input(picture: Pixels) -> NDArray[np.float32]:
    """The models take blue first, from -1 to 1."""
    planes = np.ascontiguousarray(picture.transpose(2, 0, 1)[None, ::-1], np.float32)
    return planes / np.float32(127.5) - 1
