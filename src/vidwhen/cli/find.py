"""Find when a sentence happens in a video."""

import argparse
import math
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from vidwhen.api import DEFAULT_TOP
from vidwhen.cli import arguments
from vidwhen.cli.terminal import print_json, print_table, show_progress
from vidwhen.core.clock import format_time
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import check_output
from vidwhen.core.sentence import check_sentence, quote
from vidwhen.datasets.sentences import read_sentences

if TYPE_CHECKING:
    from vidwhen.localize.search import Answer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("video", metavar="VIDEO", type=Path)
    add("text", metavar="TEXT", nargs="?", help='what happens, such as "a dog jumps into a lake"')
    add("--sentences", metavar="FILE", type=Path, help="search for each line of FILE, not for TEXT")
    add("--top", metavar="K", type=int, default=DEFAULT_TOP, help="moments to list (%(default)s)")
    add("--from", metavar="TIME", dest="start", type=arguments.time, default=0, help="e.g. 1:30")
    add("--to", metavar="TIME", dest="end", type=arguments.time, default=math.inf, help="e.g. 150")
    add("--plot", metavar="FILE", type=Path, help="draw the result as PNG, JPEG, SVG or PDF")
    arguments.add_model(parser)
    arguments.add_encoding(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    from vidwhen.localize.search import Options, VideoSearch

    sentences = _sentences(options)
    settings = Options(options.top, arguments.choices(options), options.start, options.end)
    if options.plot:
        from vidwhen.cli import plot

        plot.check_request(options.plot, len(sentences))
        check_output(options.plot, [options.video])
    search = VideoSearch(options.video, settings, show_progress)
    answers = search.answer(sentences)
    if options.plot:
        plot.draw(options.plot, search, answers)

    found = any(answer.found for answer in answers)
    if options.json:
        documents = [{"query": a.query, "found": a.found} | asdict(a) for a in answers]
        whole = {"found": found, "results": documents} if options.sentences else documents[0]
        print_json(whole | {"frames_encoded": search.footage.frames_encoded})
    else:
        for number, answer in enumerate(answers):
            if number:
                print()
            _print_answer(answer)
    return 0 if found else 1


def _sentences(options: argparse.Namespace) -> list[str]:
    if (options.text is None) == (options.sentences is None):
        raise VidwhenError('Give either a sentence, such as "a dog jumps", or --sentences FILE.')
    if options.sentences:
        return read_sentences(options.sentences)
    check_sentence(options.text)
    return [options.text]


def _print_answer(answer: "Answer") -> None:
    query = quote(answer.query, 200)
    print(f"Found: {query}" if answer.found else f"Not here: {query}. The best guesses:")
    rows = [["#", "start", "end", "length", "score", ""]]
    for rank, moment in enumerate(answer.moments, 1):
        rows.append(
            [
                str(rank),
                format_time(moment.start),
                format_time(moment.end),
                f"{moment.end - moment.start:.1f} s",
                f"{moment.score:.2f}",
                "match" if moment.found else "guess",
            ]
        )
    print_table(rows)
