"""Describe a video as a player would show it."""

import argparse
import os
from pathlib import Path

from vidwhen.cli import arguments
from vidwhen.cli.terminal import print_json, print_table
from vidwhen.core.timeparse import format_time


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", metavar="VIDEO", type=Path)
    arguments.add_json(parser)


def run(options: argparse.Namespace) -> int:
    from vidwhen.media.damage import warn_of_damage
    from vidwhen.media.probe import probe

    info = probe(options.video)
    warn_of_damage(options.video, info, [])
    video = os.path.abspath(options.video)
    if options.json:
        names = ("duration", "width", "height", "frame_rate", "codec", "hdr", "has_audio")
        print_json({"video": video} | {name: getattr(info, name) for name in names})
    else:
        rows = [
            ("video", video),
            ("duration", format_time(info.duration)),
            ("size", f"{info.width}x{info.height}"),
            ("frame rate", f"{info.frame_rate:.5g}"),
            ("codec", info.codec + (", HDR" if info.hdr else "")),
            ("sound", "yes" if info.has_audio else "no"),
        ]
        print_table(rows, left=(0, 1))
    return 0
