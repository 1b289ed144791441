"""A library's vectors mean something only to the encoder that made them."""

from vidwhen.core.progress import Progress
from vidwhen.encoders.base import Encoder
from vidwhen.encoders.load import encoder_source, load_encoder
from vidwhen.library.db.store import LibraryError, Store


def encoder_of(
    store: Store, choice: str | None, progress: Progress, *, adopt: bool = False
) -> Encoder:
    """`choice` says where it is, if not where it was. An empty library may `adopt` any."""
    name, wanted = store.setting("encoder"), store.setting("encoder_id")
    encoder = load_encoder(choice or name, progress)
    if wanted is None:
        if adopt:
            with store.writing():
                store.set("encoder", encoder_source(choice).address)
                store.set("encoder_id", encoder.info.id)
    elif encoder.info.id != wanted:
        raise LibraryError(
            f"{store.folder}: was indexed with other weights than {encoder.info.name} has. "
            f"Name its encoder, {name}, with --encoder, or index into a new library."
        )
    return encoder
