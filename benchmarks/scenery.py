"""The verdict on places, weather and objects, on a fixed camera: python -m benchmarks.scenery

labels/scenery.csv (model-labelled) says what 16 cameras show and do not. Each is asked with weights
that were fitted to the others. The plain baseline gets the threshold that does best on the labels.
"""

import numpy as np

from benchmarks import plain
from benchmarks.accuracy import ask, found_and_refused, verdict_cells
from benchmarks.common import DATA
from benchmarks.naming import LABELS, rows_of
from vidwhen.core.spans import MATCH_SCORE


def questions():
    """Each file and sentence, and whether it is present."""
    return {
        (DATA / row["video"], text): truth == "is"
        for row in rows_of(LABELS / "scenery.csv")
        for truth in ("is", "is_not")
        for text in row[truth].split("|")
    }


if __name__ == "__main__":
    asked = questions()
    present, best = np.array([*asked.values()]), ask([], list(asked), True, False)[1]
    scores = np.array([best[pair][0].score for pair in asked])
    peaks = np.array([plain.curve(*pair).max() for pair in asked])
    threshold = max(peaks, key=lambda peak: sum(found_and_refused(peaks, present, peak)))
    print(f"Of {len(asked)} sentences: verdict (found, refused), AUC. Blind scores 50, 0.5.")
    print("vidwhen", *verdict_cells(scores, present, MATCH_SCORE))
    print("plain", *verdict_cells(peaks, present, threshold))
