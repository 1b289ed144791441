"""The one description of what made some features.

It is the key of the cache, and what libraries, models and exported features record.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vidwhen.core.cache import short_key
from vidwhen.encoders.base import EncoderInfo
from vidwhen.features.quality import QUALITIES, Quality
from vidwhen.media.segmentation import Sampling

PIPELINE = 3
"""Raise this when the same video and settings would give other features.

Version 2 reads the colours of untagged HD video as BT.709, where version 1 took them for BT.601,
and decodes only part of heavy video. Version 3 skims that without losing brief events, takes no
change of light for a cut, and holds the last frame while sound goes on.
"""

# Formats 1 record only a quality's name. These are the values that the names had then.
_SETTINGS = ("price", "pace", "skims", "merged", "merged_if_steady")
_RELEASE_0_1 = {
    "fast": (1.6, 8.0, True, 0.27, 0.3),
    "balanced": (0.9, 5.0, False, 0.12, 0.25),
    "best": (0.15, 1.2, False, 0.0, 0.0),
}


@dataclass(frozen=True)
class FeatureSpec:
    """Published features and tables of word vectors have only a name."""

    name: str
    """The encoder's, by which it can be loaded, or else the file's or folder's."""
    encoder_id: str | None = None
    """Set where our encoder made the features, so that sentences can be matched to them."""
    quality: Quality | None = None
    pipeline: int | None = None

    def __post_init__(self) -> None:
        texts = (self.name, "" if self.encoder_id is None else self.encoder_id)
        if not all(isinstance(text, str) and "\0" not in text for text in texts):
            raise ValueError("a name is not text")

    @classmethod
    def of(cls, encoder: EncoderInfo, quality: Quality) -> "FeatureSpec":
        """Of the features that this release makes."""
        return cls(encoder.name, encoder.id, quality, PIPELINE)

    @property
    def key(self) -> str:
        """The same for two specs that give the same features, whatever their names."""
        fields = self.to_json()
        return short_key(json.dumps([self.encoder_id, fields["settings"], self.pipeline]))

    @property
    def is_outdated(self) -> bool:
        """Whether this release would make other features at the quality of that name."""
        return self.quality is not None and (
            self.pipeline != PIPELINE or self.quality != QUALITIES.get(self.quality.name)
        )

    def to_json(self) -> dict[str, Any]:
        quality = self.quality
        return {
            "name": self.name,
            "encoder_id": self.encoder_id,
            "quality": quality and quality.name,
            "settings": quality
            and {
                "price": quality.sampling.price,
                "pace": quality.sampling.pace,
                "skims": quality.sampling.rough_cuts,
                "merged": quality.merged,
                "merged_if_steady": quality.merged_if_steady,
            },
            "pipeline": self.pipeline,
        }

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "FeatureSpec":
        if (name := fields["quality"]) is None:
            return cls(fields["name"], fields["encoder_id"])
        if "settings" not in fields:
            settings = dict(zip(_SETTINGS, _RELEASE_0_1[name], strict=True))
            fields = {**fields, "settings": settings, "pipeline": 1}
        price, pace, skims, *merged = (float(fields["settings"][key]) for key in _SETTINGS)
        if not (1e-3 < price < 1e3 and 1e-3 < pace < 1e3 and all(0 <= m < 0.5 for m in merged)):
            raise ValueError("a quality's settings are out of range")
        quality = Quality(str(name), Sampling(price, pace, bool(skims)), *merged)
        return cls(fields["name"], fields["encoder_id"], quality, int(fields["pipeline"]))
