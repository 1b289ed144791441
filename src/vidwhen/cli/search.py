"""Find when a sentence happens, anywhere in the library."""

import argparse
from contextlib import closing
from dataclasses import asdict

from vidwhen.cli import arguments, exports
from vidwhen.cli.terminal import print_json, print_moments, show_progress
from vidwhen.core.errors import VidwhenError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("text", metavar="TEXT", nargs="?", help="what is seen or said")
    arguments.add_library(parser)
    arguments.add_top(parser)
    add("--page", metavar="N", type=int, default=1, help="the Nth K moments")
    add("--without", metavar="TEXT", help="leave out moments that show or say this")
    add(
        "--like",
        metavar="FILE",
        type=arguments.path,
        help="a picture, or a video, in place of TEXT",
    )
    add("--from", metavar="TIME", dest="start", type=arguments.time, help="in that video")
    add("--to", metavar="TIME", dest="end", type=arguments.time, help="in that video")
    add("--folder", metavar="PATH", type=arguments.path, help="search only this folder or file")
    add("--since", metavar="DATE", type=arguments.day, help="recorded on 2026-03-01 or later")
    add("--until", metavar="DATE", type=arguments.day, help="recorded on that day or earlier")
    arguments.add_model(parser)
    add("--encoder", metavar="NAME", help="where the library's encoder is, if it has moved")
    exports.add_arguments(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    from vidwhen.library.db.store import Store
    from vidwhen.library.query import Query
    from vidwhen.library.search import Searcher

    if (options.start is None) != (options.end is None):
        raise VidwhenError("Give both --from and --to, for a moment to search by.")
    if options.page < 1:
        raise VidwhenError("Pages count from 1.")
    span = None if options.start is None else (options.start, options.end)
    filters = (options.folder and str(options.folder), options.since, options.until)
    query = Query(options.text, options.like, span, options.without, *filters, options.model)
    exports.check(options)
    offset = (options.page - 1) * options.top
    with closing(Store(arguments.library(options))) as store:
        searcher = Searcher(store, options.encoder, show_progress)
        moments = searcher.search(query, options.top, offset)
    asked, found = options.text or str(options.like), any(moment.found for moment in moments)
    written = exports.write(options, [(asked, moments)])
    if options.json:
        document = {"query": asked, "found": found, "moments": list(map(asdict, moments))}
        print_json(document | written)
    else:
        print_moments(asked, moments, offset + 1, with_video=True)
    return 0 if found else 1
