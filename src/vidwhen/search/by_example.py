"""Query by example: finding what looks like a picture, or a moment already found."""

from pathlib import Path

import numpy as np

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import require_file
from vidwhen.core.numeric import sigmoid
from vidwhen.core.video import VideoFeatures
from vidwhen.encoders.base import Embedding, Encoder
from vidwhen.localize.base import ScoredSpan
from vidwhen.localize.zero_shot.params import ScorerParams
from vidwhen.localize.zero_shot.spans import ShotScorer

_TO_SENTENCE_SCALE = 0.5  # similarity to a picture varies more than to a sentence
# In the training reels, the best cosine with a frame is typically 0.88 elsewhere in its own clip,
# and 0.76 in ten other reels.
_ALIKE, _SPREAD = 0.82, 0.04


def embed_picture(path: Path, encoder: Encoder) -> Embedding:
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


def locate_similar(
    video: VideoFeatures, example: Embedding, params: ScorerParams, top: int
) -> list[ScoredSpan]:
    curve = _TO_SENTENCE_SCALE * (video.vectors @ example).astype(np.float64)
    # Spans are proposed by their fit, and scored by their best frame, so a match can come late.
    found, alike = [], int((curve > _TO_SENTENCE_SCALE * (_ALIKE - _SPREAD)).sum())
    for span in ShotScorer(video, params).best(curve, top + alike):
        peak = (video.between(*span).vectors @ example).max()
        found.append(ScoredSpan(*span, float(sigmoid((peak - _ALIKE) / _SPREAD))))
    return sorted(found, key=lambda span: -span.score)[:top]
