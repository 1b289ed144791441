"""The public functions."""

import math
import os
from pathlib import Path

from vidwhen.core.sentence import check_sentence
from vidwhen.core.spans import DEFAULT_TOP, Moment


def find(
    video: str | os.PathLike[str],
    text: str,
    top: int = DEFAULT_TOP,
    *,
    model: str | os.PathLike[str] | None = None,
    quality: str | None = None,
    start: float | None = None,
    end: float | None = None,
    encoder: str | os.PathLike[str] | None = None,
    speech: bool = False,
) -> list[Moment]:
    """The moments of `video` that best fit the sentence `text`, best first.

    The list holds the best guesses even when nothing fits: look at `moments[0].found`.

    Args:
        video: A video file.
        text: What happens, in any of the encoder's languages.
        top: The most moments to return. They are distinct.
        model: A folder that `vidwhen train` made from raw video.
        quality: "fast", "balanced" or "best". By default the model's, or else "balanced".
        start: Search from this many seconds in. Results still count from the first frame.
        end: Search up to this many seconds in.
        encoder: Another SigLIP checkpoint, by Hugging Face name or folder.
        speech: Transcribe what is said, and search that too. Subtitles are always searched.

    Raises:
        VidwhenError: A file, an argument, the disk or a download is at fault.

    Warns:
        VidwhenWarning: The video is damaged in part, or the sentence is too long to read whole.
    """
    from vidwhen.search.options import ModelOptions
    from vidwhen.search.video import Options, VideoSearch  # loads ONNX Runtime

    check_sentence(text)
    choices = ModelOptions(None if model is None else Path(model), quality, encoder)
    options = Options(top, choices, start or 0, math.inf if end is None else end, speech)
    return VideoSearch(Path(video), options).answer([text])[0].moments
