"""Let an agent search footage: an MCP server on stdio."""

import argparse

from vidwhen.cli import arguments
from vidwhen.core.extras import require_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, path = parser.add_argument, arguments.path
    arguments.add_library(parser)
    add(
        "--folder",
        metavar="DIR",
        type=path,
        action="append",
        default=[],
        help="let it read this folder as well as the library's videos; may be repeated",
    )
    add("--exports", metavar="DIR", type=path, help="where it writes (default: in the library)")
    arguments.add_model(parser)
    add("--encoder", metavar="NAME", help="another SigLIP checkpoint, or where the library's is")


def run(options: argparse.Namespace) -> int:
    require_extra("mcp", "The MCP server needs the protocol's SDK", "mcp.server.mcpserver")
    from vidwhen.mcp.server import serve

    library = arguments.library(options)
    exports = options.exports or library / "exports"
    serve(library, options.folder, exports, options.model, options.encoder)
    return 0
