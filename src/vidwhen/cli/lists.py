"""Show or export the lists of moments that were made on the page."""

import argparse
from dataclasses import asdict

import vidwhen
from vidwhen.cli import arguments, exports
from vidwhen.cli.terminal import print_json, print_table
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import caseless
from vidwhen.core.sentence import quote
from vidwhen.core.timeparse import format_time

Lists = dict[str, list[tuple[str, vidwhen.Moment]]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="one list, in place of all names")
    arguments.add_library(parser)
    exports.add_arguments(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    exports.check(options)
    with vidwhen.Library(options.library) as library:
        lists = library.lists()
    if options.name is not None:
        _report_one(options, lists)
    elif options.export or options.clips:
        raise VidwhenError(f"Name the list to export. {_choices(lists)}")
    elif options.json:
        print_json(
            {"lists": [{"name": name, "count": len(pairs)} for name, pairs in lists.items()]}
        )
    elif lists:
        rows = [
            (name, str(len(pairs)), format_time(sum(m.end - m.start for _, m in pairs)))
            for name, pairs in lists.items()
        ]
        print_table([("list", "moments", "length"), *rows], left=(0,))
    else:
        print(_choices(lists))
    return 0


def _report_one(options: argparse.Namespace, lists: Lists) -> None:
    wanted = caseless(" ".join(options.name.split()))
    if (name := next((known for known in lists if caseless(known) == wanted), None)) is None:
        raise VidwhenError(f"There is no list called {quote(options.name)}. {_choices(lists)}")
    written = exports.write(options, [(text, [moment]) for text, moment in lists[name]], name)
    if options.json:
        moments = [{"text": text} | asdict(moment) for text, moment in lists[name]]
        print_json({"name": name, "moments": moments} | written)
        return
    rows = [["#", "start", "end", "video", "words"]]
    for number, (text, moment) in enumerate(lists[name], 1):
        video = moment.video + " (missing)" * moment.missing
        rows.append([str(number), format_time(moment.start), format_time(moment.end), video, text])
    print_table(rows, left=(3, 4))


def _choices(lists: Lists) -> str:
    if not lists:
        return "The library has no lists. Make one on the page, with `vidwhen serve`."
    return (
        f"The library has {', '.join(map(quote, list(lists)[:20]))}{', ...' * (len(lists) > 20)}."
    )
