"""Find when a sentence happens, anywhere in the library."""

import argparse

import vidwhen
from vidwhen.cli import arguments, exports, queries
from vidwhen.cli.terminal import show_progress
from vidwhen.core.errors import VidwhenError

_SCOPE = ("folder", "since", "until")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    queries.add_arguments(parser)
    arguments.add_library(parser)
    add("--page", metavar="N", type=int, default=1, help="the Nth K moments")
    add("--folder", metavar="PATH", type=arguments.path, help="search only this folder or file")
    arguments.add_model(parser)
    add("--encoder", metavar="NAME", help="where the library's encoder is, if it has moved")
    exports.add_arguments(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    sentences, like = queries.asked(options)
    if options.page < 1:
        raise VidwhenError("Pages count from 1.")
    exports.check(options)
    names = ("model", "region", *_SCOPE)
    shared = {name: getattr(options, name) for name in names} | queries.settings(options)
    shared["offset"] = offset = (options.page - 1) * options.top
    with vidwhen.Library(
        options.library, encoder=options.encoder, progress=show_progress
    ) as library:
        if like:
            answers = [(str(options.like), library.search(top=options.top, like=like, **shared))]
        else:
            each = library.search_each(sentences, options.top, **shared)
            answers = list(zip(sentences, each, strict=True))
        extra = {"incomplete": library.incomplete(**{n: shared[n] for n in _SCOPE})}
    return queries.report(options, answers, extra, first_rank=offset + 1, with_video=True)
