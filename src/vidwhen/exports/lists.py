"""Moments as plain lists: WebVTT, CSV and JSON."""

import csv
import html
import io
import json
from collections.abc import Iterable, Sequence

from vidwhen.core.errors import warn
from vidwhen.core.formulas import guarded
from vidwhen.core.verdict import verdict_of
from vidwhen.exports.edit import Cut, Edit, ExportItem, one_line

_COLUMNS = (
    *("video", "start", "end", "text", "score", "matched", "quote"),
    *("length", "result", "recorded_at", "date", "time_of_day", "recorded_source"),
)
_IF_SET = {"speaker": None, "track": None, "continues": False}


def write_vtt(edit: Edit) -> str:
    """One file's cues belong to one video: the source, or else the supercut of these moments."""
    cues = [(cut.start, cut.end, _cue_text(cut, "")) for cut in edit.cuts]
    if len(edit.sources) > 1:
        warn(
            "These moments are from several videos, so the WebVTT has the times of their supercut."
        )
        cues = [
            (float(c.at / edit.rate), float((c.at + c.length) / edit.rate), _cue_text(c, c.name))
            for c in edit.cuts
        ]
    blocks = (f"{_clock(start)} --> {_clock(end)}\n{text}\n" for start, end, text in sorted(cues))
    return "\n".join(["WEBVTT\n", *blocks])


def _cue_text(cut: Cut, name: str) -> str:
    speaker = html.escape(one_line(cut.item.moment.speaker or ""), quote=False)
    text = one_line(cut.item.text) + (f" ({name})" if name else "")
    return (f"<v {speaker}>" if speaker else "") + html.escape(text, quote=False)


def write_csv(items: Sequence[ExportItem], separator: str = ",") -> str:
    """`train` reads its matches as labels."""
    rows = list(map(_row, items))
    used = (name for name, unset in _IF_SET.items() if any(row[name] is not unset for row in rows))
    header = [*_COLUMNS, *used]
    return table(header, ([row[name] for name in header] for row in rows), separator)


def _row(item: ExportItem) -> dict[str, object]:
    moment = item.moment
    return moment.to_json() | {
        "text": item.text,
        "length": float(moment.end - moment.start),
        "result": verdict_of(moment.score, moment.min_score),
        # Spreadsheets take these two for a date and a time, which they do not do with ISO 8601.
        "date": moment.recorded_at and moment.recorded_at[:10],
        "time_of_day": moment.recorded_at and moment.recorded_at[11:19],
    }


def write_json(items: Sequence[ExportItem]) -> str:
    moments = [item.moment.to_json() | {"text": item.text} for item in items]
    return json.dumps({"vidwhen_moments": 1, "moments": moments}, indent=2) + "\n"


def table(header: Sequence[str], rows: Iterable[Sequence[object]], separator: str = ",") -> str:
    """With the mark by which Excel knows UTF-8, and no text that it would run as a formula."""
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator)
    writer.writerow(header)
    writer.writerows(map(_as_text, row) for row in rows)
    return "\ufeff" + file.getvalue()


def _as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return f"{cell:.6f}".rstrip("0").rstrip(".") if isinstance(cell, float) else cell
    return guarded(cell)


def _clock(seconds: float) -> str:
    minutes, thousandths = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{thousandths / 1000:06.3f}"
