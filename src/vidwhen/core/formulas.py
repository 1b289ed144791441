"""Keeping text in a CSV cell from being run by a spreadsheet as a formula."""

import re

# Text that already looks guarded gets another apostrophe, so that taking one off restores it.
_FORMULA = re.compile(r"[\s']*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    return cell[1:].strip() if cell.startswith("'") and _FORMULA.match(cell) else cell
