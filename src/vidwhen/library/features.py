"""A library's own embeddings as the features to train on, so that training encodes nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from vidwhen.core.progress import Progress, silent
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example
from vidwhen.encoders.base import Encoder
from vidwhen.features.encoded import EncodedVideo
from vidwhen.features.quality import quality_named
from vidwhen.features.sources import RawVideos
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.embeddings import Embeddings, Encoding
from vidwhen.library.db.store import Store


class LibraryFeatures(RawVideos):
    """A video that is not fully indexed is encoded from its file, as `train` would.

    Nothing of the library's goes into the cache, where an outdated embedding would pass for new.
    """

    def __init__(self, store: Store, encoder: Encoder, examples: Sequence[Example]) -> None:
        super().__init__(encoder, quality_named(store.setting("quality")))
        self._catalogue, self._embeddings = Catalogue(store), Embeddings(store)
        stored = filter(None, map(self._finished, sorted({e.video for e in examples})))
        for spec, _ in Counter(encoding.spec for encoding in stored).most_common(1):
            self.spec = replace(spec, name=self.spec.name)

    def open(self, example: Example, progress: Progress = silent) -> EncodedVideo:
        if encoding := self._finished(example.video):
            recording = self._catalogue.recording(encoding.digest)
            if recording and (stretches := self._embeddings.stretches(encoding.id)):
                return EncodedVideo(recording, VideoFeatures.join(stretches))
        return super().open(example, progress)

    def _finished(self, video: str) -> Encoding | None:
        digest = self._catalogue.digest_at(video)
        encoding = self._embeddings.searched(digest) if digest else None
        return encoding if encoding and encoding.complete else None
