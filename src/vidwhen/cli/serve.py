"""Open a page to search, watch, trim, label and export."""

import argparse
import html
import os
import sys
from contextlib import ExitStack

from vidwhen.cli import arguments
from vidwhen.cli.terminal import tell
from vidwhen.core.errors import VidwhenError
from vidwhen.core.unfinished import scratch_folder

_PORT = 8417
_OPENER = """<!doctype html>
<meta http-equiv="refresh" content="0;url={address}">
<title>vidwhen</title>
<a href="{address}">Open vidwhen</a>
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    arguments.add_library(parser)
    add("--port", metavar="N", type=int, default=_PORT, help="%(default)s; 0 takes any free one")
    add("--host", metavar="ADDRESS", default="127.0.0.1", help="where to listen (%(default)s)")
    add("--token", metavar="TEXT", help="what visitors show (default: VIDWHEN_TOKEN, or a new one)")
    add("--no-browser", action="store_true", help="only print the page's address")
    add("--encoder", metavar="NAME", help="where the library's encoder is, if it has moved")


def run(options: argparse.Namespace) -> int:
    import webbrowser

    from vidwhen.web.server import serve

    if not 0 <= options.port <= 65_535:
        raise VidwhenError(f"There is no port {options.port}. Choose one from 0 to 65535.")
    token = options.token or os.environ.get("VIDWHEN_TOKEN")
    while_serving = ExitStack()

    def announce(address: str) -> None:
        print(address, flush=True)
        tell("the page is at that address. Ctrl-C stops it.")
        # Without a desktop, Python would start a text browser in this terminal.
        desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
        if desktop and sys.stdout.isatty() and not options.no_browser:
            # Other users can read the browser's command line, so that names a private file.
            opener = while_serving.enter_context(scratch_folder()) / "vidwhen.html"
            opener.write_text(_OPENER.format(address=html.escape(address)))
            webbrowser.open(opener.as_uri())

    place = (options.host, options.port)
    with while_serving:
        serve(arguments.library(options), options.encoder, place, token, announce)
    return 0
