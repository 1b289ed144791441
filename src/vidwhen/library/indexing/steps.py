"""What indexing does with a recording once its picture is encoded. A new stream is a new step."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.progress import Advance
from vidwhen.core.video import VideoInfo
from vidwhen.encoders.base import EncoderInfo
from vidwhen.library.db.catalogue import Catalogue
from vidwhen.library.db.screen_texts import is_read, set_screen_texts
from vidwhen.library.db.sounds import is_listened_to, store_sounds
from vidwhen.library.db.store import Store
from vidwhen.library.indexing import tasks
from vidwhen.library.indexing.options import IndexOptions
from vidwhen.media.fingerprint import FileFingerprint
from vidwhen.runtime.executors import Executor, result_of
from vidwhen.speech.whisper import whisper_name


@dataclass
class Run:
    """What the steps of one `index` share."""

    store: Store
    options: IndexOptions
    load_encoder: Callable[[], EncoderInfo]

    @cached_property
    def encoder(self) -> EncoderInfo:
        return self.load_encoder()

    @cached_property
    def transcriber(self) -> str:
        return whisper_name(self.options.reading.language)


class Job(NamedTuple):
    """One recording. `advance` counts its seconds."""

    file: FileFingerprint
    info: VideoInfo
    executor: Executor
    advance: Advance

    def result_of(self, task: Callable[..., None], *arguments: Any) -> Any:
        return result_of(self.executor, task, (self.file, self.info, *arguments), self.advance)


class Step(NamedTuple):
    """`is_due` is asked of a digest, and must be quick. `do` says whether it stored anything."""

    is_due: Callable[[Run, str], bool]
    do: Callable[[Run, Job], bool]


def _wants_clock(run: Run, digest: str) -> bool:
    """An order of day and month that is named may correct an earlier one."""
    order = run.options.clock
    return order is not None and (bool(order) or not Catalogue(run.store).has_clock(digest))


def _read_clock(run: Run, job: Job) -> bool:
    try:
        start = job.result_of(tasks.read_clock, run.options.clock or None)
    except VidwhenError as error:
        warn(f"{error} It is indexed without that time.")
        return False
    Catalogue(run.store).give_start(job.file.digest, start)
    return True


def _wants_screen_text(run: Run, digest: str) -> bool:
    return run.options.screen_text and not is_read(run.store, digest)


def _read_screen_text(run: Run, job: Job) -> bool:
    set_screen_texts(run.store, job.file.digest, job.result_of(tasks.read_screen))
    return True


def _wants_sounds(run: Run, digest: str) -> bool:
    return run.options.sounds and not is_listened_to(run.store, digest)


def _listen(run: Run, job: Job) -> bool:
    store_sounds(run.store, job.file.digest, job.result_of(tasks.listen))
    return True


def _wants_transcript(run: Run, digest: str) -> bool:
    return run.options.speech and Catalogue(run.store).transcriber(digest) != run.transcriber


def _transcribe(run: Run, job: Job) -> bool:
    heard = job.result_of(tasks.transcribe, run.options.reading.language)
    Catalogue(run.store).set_transcript(job.file.digest, run.transcriber, heard)
    return True


STEPS = (
    Step(_wants_clock, _read_clock),
    Step(_wants_screen_text, _read_screen_text),
    Step(_wants_transcript, _transcribe),
    Step(_wants_sounds, _listen),
)
