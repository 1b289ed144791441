"""A library's embeddings mean something only to the encoder that made them."""

from vidwhen.core.progress import Progress
from vidwhen.encoders.base import Encoder
from vidwhen.encoders.load import encoder_source, load_encoder
from vidwhen.features.encoded import OtherEncoder, require_encoder
from vidwhen.features.spec import FeatureSpec
from vidwhen.library.db.store import LibraryError, Store


def encoder_of(
    store: Store, choice: str | None, progress: Progress, *, adopt: bool = False
) -> Encoder:
    """`choice` names the encoder if it has moved. With `adopt`, a new library takes it for good."""
    if encoder_id := store.setting("encoder_id"):
        spec = FeatureSpec(store.setting("encoder"), encoder_id)
        try:
            return require_encoder(spec, choice, store.folder, progress)
        except OtherEncoder as error:
            raise LibraryError(f"{error} Or index into a new library.") from error
    encoder = load_encoder(choice, progress)
    if adopt:
        with store.writing():
            store.set("encoder", encoder_source(choice).address)
            store.set("encoder_id", encoder.info.id)
    return encoder
