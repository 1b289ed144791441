"""Find when a sentence happens in a video."""

import argparse
import math
from dataclasses import asdict
from pathlib import Path

from vidwhen.cli import arguments, exports
from vidwhen.cli.terminal import print_json, print_moments, show_progress
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import check_output
from vidwhen.core.sentence import check_sentence
from vidwhen.datasets.sentences import read_sentences


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("video", metavar="VIDEO", type=Path)
    add("text", metavar="TEXT", nargs="?", help='what happens, such as "a dog jumps into a lake"')
    add("--sentences", metavar="FILE", type=Path, help="search for each line of FILE, not for TEXT")
    arguments.add_top(parser)
    add("--from", metavar="TIME", dest="start", type=arguments.time, default=0, help="e.g. 1:30")
    add("--to", metavar="TIME", dest="end", type=arguments.time, default=math.inf, help="e.g. 150")
    add("--plot", metavar="FILE", type=Path, help="draw the result as PNG, JPEG, SVG or PDF")
    arguments.add_model(parser)
    arguments.add_speech(parser)
    arguments.add_encoding(parser)
    exports.add_arguments(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    from vidwhen.localize.search import Options, VideoSearch

    sentences = _sentences(options)
    settings = Options(
        options.top, arguments.choices(options), options.start, options.end, options.speech
    )
    exports.check(options)
    if options.plot:
        from vidwhen.cli import plot

        plot.check_request(options.plot, len(sentences))
        check_output(options.plot, [options.video])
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
        print_json(whole | {"frames_encoded": encoded} | written)
    else:
        for number, answer in enumerate(answers):
            if number:
                print()
            print_moments(answer.query, answer.moments)
    return 0 if found else 1


def _sentences(options: argparse.Namespace) -> list[str]:
    if (options.text is None) == (options.sentences is None):
        raise VidwhenError('Give either a sentence, such as "a dog jumps", or --sentences FILE.')
    if options.sentences:
        return read_sentences(options.sentences)
    check_sentence(options.text)
    return [options.text]
