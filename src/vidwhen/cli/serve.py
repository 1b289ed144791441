"""Open a page to search, watch, trim, label and export."""

import argparse
import os
import sys

from vidwhen.cli import arguments
from vidwhen.cli.terminal import tell
from vidwhen.core.errors import VidwhenError

_PORT = 8417


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    arguments.add_library(parser)
    add("--port", metavar="N", type=int, default=_PORT, help="%(default)s; 0 takes any free one")
    add("--host", metavar="ADDRESS", default="127.0.0.1", help="any but loopback needs a token")
    add("--token", metavar="TEXT", help="what visitors must show (default: VIDWHEN_TOKEN)")
    add("--no-browser", action="store_true", help="only print the page's address")
    add("--encoder", metavar="NAME", help="where the library's encoder is, if it has moved")


def run(options: argparse.Namespace) -> int:
    import webbrowser

    from vidwhen.web.server import serve

    if not 0 <= options.port <= 65_535:
        raise VidwhenError(f"There is no port {options.port}. Choose one from 0 to 65535.")
    token = options.token or os.environ.get("VIDWHEN_TOKEN") or None

    def announce(address: str) -> None:
        print(address, flush=True)
        tell("the page is at that address. Ctrl-C stops it.")
        # Without a desktop, Python would start a text browser in this terminal.
        desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
        if desktop and sys.stdout.isatty() and not options.no_browser:
            webbrowser.open(address)

    serve(
        arguments.library(options), options.encoder, (options.host, options.port), token, announce
    )
    return 0
