"""Find when a sentence happens in a video."""

import argparse
import math
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from vidwhen.cli import arguments, exports
from vidwhen.cli.terminal import print_json, print_moments, show_progress, tell
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import check_output
from vidwhen.core.sentence import check_sentence
from vidwhen.core.spans import Span
from vidwhen.core.timeparse import format_time
from vidwhen.datasets.sentences import read_sentences

if TYPE_CHECKING:
    from vidwhen.search.video import Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("video", metavar="VIDEO", type=Path)
    add("text", metavar="TEXT", nargs="?", help='what happens, such as "a dog jumps into a lake"')
    add("--sentences", metavar="FILE", type=Path, help="search for each line of FILE, not for TEXT")
    arguments.add_top(parser)
    add("--from", metavar="TIME", dest="start", type=arguments.time, default=0, help="e.g. 1:30")
    add("--to", metavar="TIME", dest="end", type=arguments.time, default=math.inf, help="e.g. 150")
    add("--plot", metavar="FILE", type=Path, help="draw the result as PNG, JPEG, SVG or PDF")
    early = "on a long new video, "
    add(
        "--early",
        action=argparse.BooleanOptionalAction,
        help=f"{early}tell the best so far (default: on a terminal)",
    )
    add("--first", action="store_true", help=f"{early}stop at the first match")
    arguments.add_model(parser)
    arguments.add_speech(parser)
    arguments.add_encoding(parser)
    exports.add_arguments(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    from vidwhen.search.video import Options, VideoSearch

    sentences = _sentences(options)
    settings = Options(
        options.top, arguments.choices(options), options.start, options.end, options.speech
    )
    exports.check(options)
    if options.plot:
        from vidwhen.cli import plot

        plot.check_request(options.plot, len(sentences))
        check_output(options.plot, [options.video])
    stretch = _look_ahead(options, sentences, settings)
    if stretch:
        settings = replace(settings, start=stretch[0], end=stretch[1])
    search = VideoSearch(options.video, settings, show_progress)
    answers = search.answer(sentences)
    if options.plot:
        plot.draw(options.plot, search, answers)
    written = exports.write(options, [(answer.query, answer.moments) for answer in answers])

    found = any(answer.found for answer in answers)
    if options.json:
        documents = [{"query": a.query, "found": a.found} | asdict(a) for a in answers]
        whole = {"found": found, "results": documents} if options.sentences else documents[0]
        encoded = search.footage.frames_encoded if search.footage else 0
        print_json(whole | {"frames_encoded": encoded, "stopped_early": bool(stretch)} | written)
    else:
        for number, answer in enumerate(answers):
            if number:
                print()
            print_moments(answer.query, answer.moments)
    return 0 if found else 1


def _look_ahead(
    options: argparse.Namespace, sentences: list[str], settings: "Options"
) -> Span | None:
    """Tells early answers. Returns the stretch that holds a match, if that is to be all."""
    wanted = sys.stderr.isatty() if options.early is None else options.early
    if len(sentences) > 1 or not (wanted or options.first):
        return None
    from vidwhen.search.progressive import early_answers

    for moment, stretch in early_answers(options.video, sentences[0], settings, show_progress):
        if options.first and moment.found:
            tell("stopped at the first match. There may be better ones.")
            return stretch
        where = f"{format_time(moment.start)} to {format_time(moment.end)}"
        kind = "match" if moment.found else "guess"
        tell(f"best so far: {where}, a {kind} at {moment.score:.2f}. Still looking.")
    return None


def _sentences(options: argparse.Namespace) -> list[str]:
    if (options.text is None) == (options.sentences is None):
        raise VidwhenError('Give either a sentence, such as "a dog jumps", or --sentences FILE.')
    if options.sentences:
        return read_sentences(options.sentences)
    check_sentence(options.text)
    return [options.text]
