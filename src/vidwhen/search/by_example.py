"""Finding what looks like an example: a picture, or a moment already found."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import require_file
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Encoder
from vidwhen.localize.base import ScoredSpan
from vidwhen.localize.zero_shot.boundaries import sigmoid
from vidwhen.localize.zero_shot.localizer import SpanScorer, Vector

_TO_SENTENCE_SCALE = 0.5  # pictures differ more in their likeness to a picture than to a sentence
# In the training reels, the best cosine with a frame is typically 0.88 elsewhere in its own clip,
# and 0.76 in ten other reels.
_ALIKE, _SPREAD = 0.82, 0.04


def picture_vector(path: Path, encoder: Encoder) -> Vector:
    from PIL import Image, ImageOps

    require_file(path)
    try:
        with Image.open(path, formats=("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF")) as image:
            upright = ImageOps.exif_transpose(image).convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise VidwhenError(
            f"{path}: is not a picture that can be read. Save it as JPEG or PNG, or, if it is a "
            "video, give the start and end of a moment in it."
        ) from error
    side = encoder.info.side
    return encoder.embed_frame(np.asarray(upright.resize((side, side), Image.Resampling.BICUBIC)))


def pooled(video: VideoFeatures) -> Vector:
    vector: Vector = np.diff(video.edges).astype(np.float32) @ video.vectors
    return vector / np.linalg.norm(vector)


def find_alike(
    video: VideoFeatures, example: Vector, bank: NDArray[np.float32], top: int
) -> list[ScoredSpan]:
    curve = _TO_SENTENCE_SCALE * (video.vectors @ example).astype(np.float64)
    found = []
    for span in SpanScorer(video, bank).spans(curve, top):
        peak = (video.between(*span).vectors @ example).max()
        found.append(ScoredSpan(*span, float(sigmoid((peak - _ALIKE) / _SPREAD))))
    return sorted(found, key=lambda span: -span.score)
