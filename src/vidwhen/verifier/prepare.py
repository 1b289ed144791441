"""Turning a SmolVLM checkpoint into graphs that run without torch."""

import shutil
from pathlib import Path

from vidwhen.core.progress import Progress
from vidwhen.verifier.checkpoint import SmolVlmCheckpoint
from vidwhen.verifier.graphs import write_language_graph, write_vision_graph
from vidwhen.verifier.model import LANGUAGE, TOKEN_TABLE, VISION, VOCABULARY
from vidwhen.verifier.prompt import Prompt


def prepare(checkpoint_folder: Path, folder: Path, *, quantised: bool, progress: Progress) -> None:
    """Fill the empty `folder` with all that a `SmolVlm` needs without its checkpoint."""
    checkpoint = SmolVlmCheckpoint(checkpoint_folder)
    try:
        prompt = Prompt(checkpoint_folder / VOCABULARY)
    except (OSError, ValueError) as error:
        raise checkpoint.unusable(f"{VOCABULARY} is missing or is not SmolVLM's") from error
    # The amounts are rough shares of the time taken.
    with progress("Preparing the verifier (once)", 10) as advance:
        shutil.copyfile(checkpoint_folder / VOCABULARY, folder / VOCABULARY)
        checkpoint.write_table("model.text_model.embed_tokens.weight", folder / TOKEN_TABLE)
        advance(1)
        write_vision_graph(checkpoint, folder / VISION, quantised=quantised)
        advance(2)
        write_language_graph(checkpoint, folder / LANGUAGE, prompt.answers, quantised=quantised)
        advance(7)
