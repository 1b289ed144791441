"""What `find` and `search` share: the flags that say what to look for, and printing answers."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from vidwhen.cli import arguments, exports
from vidwhen.cli.terminal import print_json, print_moments, tell
from vidwhen.core.errors import VidwhenError
from vidwhen.core.sentence import check_sentence
from vidwhen.core.spans import DEFAULT_TOP, MATCH_SCORE, Answer, Moment
from vidwhen.datasets.sentences import read_sentences

Answers = Sequence[tuple[str, Answer]]
"""Each query, with its moments."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("text", metavar="TEXT", nargs="?", help='what happens, such as "a dog jumps into a lake"')
    add("--sentences", metavar="FILE", type=Path, help="search for each line of FILE, not for TEXT")
    add(
        "--like",
        metavar="FILE",
        type=arguments.path,
        help="a picture, a video or a sound, in place of TEXT",
    )
    clock: dict[str, Any] = {"metavar": "TIME", "type": arguments.time}
    add("--like-from", **clock, help="where the moment in that video starts")
    add("--like-to", **clock, help="where it ends")
    add("--without", metavar="TEXT", help="leave out moments that show or say this")
    arguments.add_top(parser)
    add("--all", action="store_true", help="list every match and no guess, in time order")
    add(
        "--min-score",
        metavar="S",
        type=arguments.score,
        default=MATCH_SCORE,
        help="the score from which a moment is a match (%(default)s)",
    )
    add(
        "--region",
        metavar="X,Y,W,H",
        help="only this part of the picture, in fractions from its top left: 0.5,0,0.5,0.25",
    )
    when: dict[str, Any] = {"metavar": "WHEN", "type": arguments.when}
    add("--since", **when, help='recorded from 2026-03-01, "2026-03-01 14:30" or each 14:30 on')
    add("--until", **when, help="recorded up to that time, or to the end of that day")
    add("--quick", action="store_true", help="do not look closely at continuous footage")
    arguments.add_verify(parser)


def settings(options: argparse.Namespace) -> dict[str, Any]:
    """The arguments that `Video.find` and `Library.search` share."""
    if options.all and (options.top != DEFAULT_TOP or getattr(options, "page", 1) != 1):
        tell("--all lists every match, whatever --top and --page say.")
    names = ("without", "verify", "all", "min_score", "quick")
    return {name: getattr(options, name) for name in names}


def asked(options: argparse.Namespace) -> tuple[list[str], Path | Moment | None]:
    """The sentences, or else the example."""
    if sum(given is not None for given in (options.text, options.sentences, options.like)) != 1:
        raise VidwhenError(
            'Give either a sentence, such as "a dog jumps", or --sentences FILE, or --like FILE.'
        )
    times = (options.like_from, options.like_to)
    if times != (None, None):
        if None in times or not options.like:
            raise VidwhenError("A moment to search by needs --like, --like-from and --like-to.")
        is_sound = getattr(options, "sounds", False)
        return [], Moment(str(options.like), *times, 1, "sound" if is_sound else "picture")
    if options.text is not None:
        check_sentence(options.text)
        return [options.text], None
    return read_sentences(options.sentences) if options.sentences else [], options.like


def report(
    options: argparse.Namespace,
    answers: Answers,
    extra: Mapping[str, object] | None = None,
    *,
    first_rank: int = 1,
    with_video: bool = False,
) -> int:
    """Exports and prints the answers. `extra` goes into the JSON. Returns the exit status."""
    written = exports.write(options, answers)
    documents = [{"query": query, **answer.to_json()} for query, answer in answers]
    found = any(document["found"] for document in documents)
    if options.json:
        cut_off = any(answer.more for _, answer in answers)
        several = {"found": found, "more": cut_off, "results": documents}
        print_json({**(several if options.sentences else documents[0]), **(extra or {}), **written})
    else:
        for number, (query, moments) in enumerate(answers):
            if number:
                print()
            print_moments(
                query,
                moments,
                1 if options.all else first_rank,
                with_video=with_video,
                verify=options.verify,
                by_example=bool(options.like),
            )
    return 0 if found else 1
