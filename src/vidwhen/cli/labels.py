"""The flag that every command which reads labels shares."""

import argparse


def add_skip_bad_rows(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--skip-bad-rows", action="store_true", help="go on without the labels that cannot be used"
    )
