"""Looking for a taught name in a stretch, with the frames that its detector needs."""

from collections.abc import Callable
from pathlib import Path

from vidwhen.core.progress import silent
from vidwhen.core.video import Recording, VideoFeatures
from vidwhen.features.dense import CONTEXT_SECONDS, dense_features
from vidwhen.features.encoded import encode_video
from vidwhen.localize.base import ScoredSpan
from vidwhen.localize.trained.detector import STEP_SECONDS
from vidwhen.localize.trained.model import TrainedModel
from vidwhen.localize.trained.taught import TaughtName
from vidwhen.media.fingerprint import fingerprint_file
from vidwhen.search.footage import Stretch


class NameSearch:
    """The detector reads past the ends of what is searched, so where those lie changes nothing."""

    def __init__(self, name: TaughtName, model: TrainedModel) -> None:
        assert model.scorer and model.manifest.taught
        self.name, self._encoder, self._progress = name, model.scorer.encoder, model.progress
        close = model.manifest.taught.close_features
        self._quality, self._dense = model.manifest.features.spec.quality, close and close.quality

    def locate(
        self, stretch: Stretch, top: int, untaught: Callable[[], list[ScoredSpan]]
    ) -> list[ScoredSpan]:
        return self.name.locate(stretch.features, top, untaught, lambda: self._detect(stretch))

    def _detect(self, stretch: Stretch) -> list[ScoredSpan]:
        name, recording, coarse = self.name, stretch.recording, stretch.features
        if not _can_decode(recording):
            return name.coarse.spans(coarse)
        start, end = coarse.edges[[0, -1]].tolist()
        if name.close and self._dense:
            quality = self._dense.within(stretch.region)
            return name.close.spans(
                dense_features(
                    recording, coarse, (start, end), self._encoder, quality, self._progress
                )
            )
        parts = [coarse]
        # What lies beyond a stretch's core is context already.
        if start > stretch.core[0]:
            parts[:0] = self._encoded(stretch, max(start - CONTEXT_SECONDS, 0), start)
        if end < stretch.core[1]:
            parts += self._encoded(stretch, end, end + CONTEXT_SECONDS)
        return name.coarse.spans(VideoFeatures.join(parts))

    def _encoded(self, stretch: Stretch, start: float, end: float) -> list[VideoFeatures]:
        if not self._quality or min(end, stretch.recording.info.duration) - start < STEP_SECONDS:
            return []
        path, quality = Path(stretch.recording.path), self._quality.within(stretch.region)
        return [encode_video(path, self._encoder, quality, start, end, self._progress).features]


def _can_decode(recording: Recording) -> bool:
    """A library's file may have gone or changed since it was indexed."""
    if recording.missing:
        return False
    return fingerprint_file(Path(recording.path), silent).digest == recording.digest
