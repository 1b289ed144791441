"""Print or save what is said in a video: as text, SRT, WebVTT or JSON."""

import argparse
import os
import sys
from pathlib import Path

import vidwhen
from vidwhen.cli import arguments
from vidwhen.cli.terminal import show_progress, tell
from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import atomic_write, check_output
from vidwhen.core.sentence import printable
from vidwhen.speech.writers import WRITERS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("video", metavar="VIDEO", type=Path, help="a video or a sound file")
    add("--out", metavar="FILE", type=arguments.path, help="write it here, as its ending says")
    add("--format", type=str.lower, choices=WRITERS, help="(default: the ending of --out, or txt)")
    add("--overwrite", action="store_true", help="replace a file that exists")
    add("--from", metavar="TIME", dest="start", type=arguments.time, help="e.g. 1:30")
    add("--to", metavar="TIME", dest="end", type=arguments.time, help="e.g. 150")
    add("--speech", action="store_true", default=None, help="transcribe, even if it has subtitles")
    add("--subtitles", metavar="TRACK", help="which: a language, a file's name or a track's number")
    arguments.add_language(parser)
    arguments.add_library(parser)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    out, video = options.out, os.path.abspath(options.video)
    write = WRITERS[_format(options)]
    if out:
        check_output(out, [options.video])
        if os.path.lexists(out) and not options.overwrite:
            raise VidwhenError(f"{out}: exists. Name another file, or add --overwrite.")
    names = ("speech", "language", "subtitles", "start", "end", "library")
    given = {name: getattr(options, name) for name in names}
    cues = vidwhen.transcript(options.video, **given, progress=show_progress)
    if cues and cues[0].track and not options.subtitles:
        tell(f"read {printable(cues[0].track)}. --subtitles names another track.")
    if not cues:
        tell("no speech was found" + (", so nothing was written." if out else "."))
    elif out:
        with atomic_write(out, replace=options.overwrite) as file:
            file.write(write(video, cues).encode())
        tell(f"wrote {out}")
    if options.json or not out:
        sys.stdout.write((WRITERS["json"] if options.json else write)(video, cues))
    return 0 if cues else 1


def _format(options: argparse.Namespace) -> str:
    if options.json and not options.out and options.format not in (None, "json"):
        raise VidwhenError(f"--json and --format {options.format} both print. Leave one out.")
    ending = options.out.suffix.lower()[1:] if options.out else "txt"
    if (name := options.format or ending) not in WRITERS:
        raise VidwhenError(
            f"{options.out}: its ending is not one of {', '.join(WRITERS)}. "
            "Name another file, or add --format."
        )
    return str(name)
