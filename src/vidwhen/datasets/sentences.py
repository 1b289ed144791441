"""A file of sentences to search for, one on each line."""

import csv
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.sentence import sentence_fault
from vidwhen.core.text_files import read_text

MAX_SENTENCES = 100_000


def read_sentences(path: Path) -> list[str]:
    sentences = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not (sentence := _sentence(line)):
            continue
        if fault := sentence_fault(sentence):
            raise VidwhenError(f"{path}, line {number}: the sentence {fault}. Correct that line.")
        sentences.append(sentence)
        if len(sentences) > MAX_SENTENCES:
            raise VidwhenError(f"{path}: has over {MAX_SENTENCES:,} sentences. Split it.")
    if not sentences:
        raise VidwhenError(f"{path}: has no sentences. Write one on each line.")
    return sentences


def _sentence(line: str) -> str:
    """A one-column spreadsheet pads its rows, and quotes those that have commas."""
    line = " ".join(line.replace("\u200b", "").split()).rstrip(",; ")
    try:
        cells = next(csv.reader([line], strict=True))
    except csv.Error:
        return line  # typed, with quotation marks of its own
    return cells[0] if len(cells) == 1 else line
