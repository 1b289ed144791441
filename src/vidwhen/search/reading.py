"""What is to be learnt from a recording besides its picture: speech, text on screen, sounds."""

from dataclasses import dataclass

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress
from vidwhen.screen_text.reading import require_ocr
from vidwhen.sounds.listening import prepare_listener
from vidwhen.speech.languages import require_language
from vidwhen.speech.transcripts import prepare_whisper


@dataclass(frozen=True)
class Reading:
    """The options that `find` and `index` share. What was made before is searched without them."""

    speech: bool = False
    language: str | None = None
    """Whisper's code."""
    screen_text: bool = False
    sounds: bool = False

    @classmethod
    def of(
        cls, speech: object, language: object, screen_text: object, sounds: object = False
    ) -> "Reading":
        if (code := require_language(language)) and not speech:
            raise VidwhenError("A language is named only to transcribe it. Add --speech.")
        return cls(bool(speech), code, bool(screen_text), bool(sounds))

    def prepare(self, progress: Progress) -> None:
        """So that a missing extra or a failed download is told before any work is done."""
        if self.screen_text:
            require_ocr()
        if self.sounds:
            prepare_listener(progress)
        if self.speech:
            prepare_whisper(self.language, progress)
