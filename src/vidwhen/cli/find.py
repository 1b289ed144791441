"""Find when a sentence happens in a video."""

import argparse
import math
import sys
from functools import partial
from pathlib import Path

from vidwhen import Moment, Video
from vidwhen.api.arguments import as_ranks
from vidwhen.cli import arguments, exports, queries
from vidwhen.cli.terminal import show_progress, tell
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import check_output
from vidwhen.core.spans import Span
from vidwhen.core.timeparse import format_time
from vidwhen.core.verdict import format_score, verdict_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("video", metavar="VIDEO", type=Path)
    queries.add_arguments(parser)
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
    arguments.add_recorded_at(parser)
    arguments.add_model(parser)
    arguments.add_reading(parser)
    add("--subtitles", metavar="TRACK", help="only these: a language, a file's name or a number")
    arguments.add_encoder(parser)
    exports.add_arguments(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    sentences, like = queries.asked(options)
    as_ranks(options.top)
    if options.all and options.first:
        raise VidwhenError("--first stops at one match, and --all lists every one. Leave one out.")
    names = ("model", "quality", "encoder", "region", "since", "until", "recorded_at", "subtitles")
    shared = {name: getattr(options, name) for name in (*names, *arguments.READING)}
    open_video = partial(Video, options.video, **shared, progress=show_progress)
    video = open_video(start=options.start, end=options.end)
    exports.check(options)
    if options.plot:
        from vidwhen.cli import plot

        plot.check_request(options.plot, len(sentences))
        check_output(options.plot, [options.video])
    if stretch := _look_ahead(options, video, sentences, like):
        video = open_video(start=stretch[0], end=stretch[1])
    shared = queries.settings(options)
    if like:
        answers = [(str(options.like), video.find(top=options.top, like=like, **shared))]
    else:
        each = video.find_each(sentences, options.top, **shared)
        answers = list(zip(sentences, each, strict=True))
    if options.plot:
        plot.draw(options.plot, video, answers)
    extra = {"frames_encoded": video.frames_encoded, "stopped_early": bool(stretch)}
    return queries.report(options, answers, extra)


def _look_ahead(
    options: argparse.Namespace, video: Video, sentences: list[str], like: Path | Moment | None
) -> Span | None:
    """Tells early answers. Returns the stretch that holds a match, if that is to be all."""
    wanted = sys.stderr.isatty() and not options.all if options.early is None else options.early
    if len(sentences) > 1 or not (wanted or options.first):
        return None
    verify = options.verify and options.first  # it must not stop at a match that will be demoted
    early = video.early_answers(
        *sentences, like=like, without=options.without, verify=verify, min_score=options.min_score
    )
    for moment, stretch in early:
        if options.first and moment.found:
            tell("stopped at the first match. There may be better ones.")
            return stretch
        where = f"{format_time(moment.start)} to {format_time(moment.end)}"
        kind = verdict_of(moment.score, moment.min_score)
        tell(f"best so far: {where}, a {kind} at {format_score(moment.score)}. Still looking.")
    return None
