"""Events as the `observations.csv` of Camtrap DP 1.0, with one observation for each."""

import csv
import io
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from vidwhen.core.errors import VidwhenError
from vidwhen.core.files import absolute
from vidwhen.core.formulas import guarded
from vidwhen.core.start import later
from vidwhen.core.video import Recording
from vidwhen.tracking.kinds import ANIMAL, PERSON, VEHICLE
from vidwhen.visits.results import Event

COLUMNS = (
    *("observationID", "deploymentID", "mediaID", "eventID", "eventStart", "eventEnd"),
    *("observationLevel", "observationType", "cameraSetupType", "scientificName", "count"),
    *("lifeStage", "sex", "behavior", "individualID", "individualPositionRadius"),
    *("individualPositionAngle", "individualSpeed", "bboxX", "bboxY", "bboxWidth", "bboxHeight"),
    *("classificationMethod", "classifiedBy", "classificationTimestamp"),
    *("classificationProbability", "observationTags", "observationComments"),
)
SCIENTIFIC_NAME = re.compile(r"\s*\(([A-Z][a-z]+(?: [a-z]+){0,2})\)$")
"""As in "fox (Vulpes vulpes)"."""

_TYPES: dict[str | None, str] = {ANIMAL: "animal", PERSON: "human", VEHICLE: "vehicle"}


def check_dated(recordings: Sequence[Recording]) -> None:
    if undated := next((each for each in recordings if not each.recorded_at), None):
        raise VidwhenError(
            f"{undated.path}: does not say when it was recorded, which Camtrap DP needs. Add "
            "--recorded-at with its start, or with `screen` for a clock in the picture."
        )


def observations(events: Sequence[Event], empty: Sequence[Recording], program: str) -> str:
    """A deployment is a folder. Empty files are blanks. It has no byte order mark, as specified."""
    rows = []
    for event in events:
        scientific = SCIENTIFIC_NAME.search(event.what)
        name = SCIENTIFIC_NAME.sub("", event.what).replace("|", " ")
        row = _row(event.video, event.id, event.start, event.recorded_at, event.end - event.start)
        row |= {
            "observationType": _TYPES.get(event.group, "animal" if scientific else "unknown"),
            "scientificName": scientific[1] if scientific else "",
            "count": str(event.most_at_once),
            "observationTags": f"name:{name}",
        }
        machine = {"classifiedBy": program, "classificationProbability": str(event.score)}
        rows.append(row | ({"classificationMethod": "human"} if event.corrected else machine))
    for each in empty:
        row = _row(each.path, each.digest, 0, each.recorded_at, each.info.duration)
        rows.append(row | {"observationType": "blank", "classifiedBy": program})
    writer = csv.DictWriter(file := io.StringIO(), COLUMNS)
    writer.writeheader()
    for number, row in enumerate(sorted(rows, key=lambda row: row["eventStart"]), 1):
        row["observationID"] = f"{row['eventID']}-{number}"
        writer.writerow({name: guarded(cell) for name, cell in row.items()})
    return file.getvalue()


def _row(video: str, id: str, start: float, began: str | None, seconds: float) -> dict[str, str]:
    first, last = (datetime.fromisoformat(later(began, s) or "") for s in (0, seconds))
    return {
        "deploymentID": absolute(video).parent.name or "1",
        "eventID": f"v{id[:12]}-{round(start * 1000)}",
        "eventStart": first.isoformat(timespec="seconds"),
        "eventEnd": (last + timedelta(milliseconds=999)).isoformat(timespec="seconds"),
        "observationLevel": "event",
        "classificationMethod": "machine",
        "observationComments": Path(video).name,
    }
