"""ActivityNet Captions (Krishna et al. 2017). Scenes are the top branches of its taxonomy."""

from pathlib import Path
from typing import Any

from vidwhen.core.errors import VidwhenError
from vidwhen.core.text_files import json_values, read_text
from vidwhen.datasets.benchmarks.metadata_files import files_beside, rows_beside
from vidwhen.datasets.benchmarks.rows import add_example, captions, positive
from vidwhen.datasets.labels import Example, Labels

_MAX_DEPTH = 20


def read(path: Path, entries: dict[str, Any], timed: bool) -> Labels:
    labels = Labels(path, "activitynet")
    table = rows_beside(path, [["video_id", "video", "vid", "id"], ["category"]])
    scenes = {row[0]: row[1] for row in table} or _scenes_from_taxonomy(path)
    for video, entry in entries.items():
        with labels.row(video):
            duration = positive(entry, ["duration"])
            scene = scenes.get(video) or scenes.get(video.removeprefix("v_"))
            for place, text, window in captions(video, entry):
                with labels.row(place):
                    example = Example(video, text, (), place, duration, scene or None)
                    add_example(labels, example, [window], timed)
    return labels


def _scenes_from_taxonomy(path: Path) -> dict[str, str]:
    """From the official activity_net.v1-3.min.json, under any name."""
    for other in files_beside(path, ".json"):
        try:
            text = read_text(other)
        except VidwhenError:
            continue  # not ours to complain about
        if '"taxonomy"' in text and '"database"' in text:
            try:
                return _top_branches(next(json_values(other, text))[1])
            except (KeyError, TypeError, AttributeError) as error:
                raise VidwhenError(
                    f"{other}: is not laid out like ActivityNet's taxonomy. Fetch it again."
                ) from error
    return {}


def _top_branches(document: Any) -> dict[str, str]:
    # By id, because some nodes have the same name as their parent.
    nodes = {node["nodeId"]: node for node in document["taxonomy"]}
    branches = {}
    for node in nodes.values():
        top = node
        for _ in range(_MAX_DEPTH):
            if nodes.get(top["parentId"], {}).get("parentId") is None:
                break
            top = nodes[top["parentId"]]
        branches[node["nodeName"]] = str(top["nodeName"])
    return {
        video: branches[entry["annotations"][0]["label"]]
        for video, entry in document["database"].items()
        if entry["annotations"]
    }
