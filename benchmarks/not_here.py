"""How often present sentences are found and absent ones refused, on the reels' test split.

A reel's absent sentences are those of the next reel. Guessing blind scores 50%.
"""

import numpy as np

from benchmarks import tuning_sets
from vidwhen.core.spans import MATCH_SCORE
from vidwhen.encoders.load import load_encoder
from vidwhen.localize.zero_shot.localizer import ZeroShotLocalizer

if __name__ == "__main__":
    reels, localizer = tuning_sets.reels("test"), ZeroShotLocalizer(load_encoder())
    present, absent = [], []
    for reel, following in zip(reels, [*reels[1:], reels[0]], strict=True):
        locate = localizer.prepare(reel.video)
        for scores, source in ((present, reel), (absent, following)):
            scores += [locate(sentence, 1)[0].score for sentence in source.sentences]
    found, alarms = (np.mean(np.array(scores) >= MATCH_SCORE) for scores in (present, absent))
    print(f"present and found: {found:.1%} of {len(present)}")
    print(f"false alarms: {alarms:.1%} of {len(absent)}")
    print(f"mean of found and refused: {(found + 1 - alarms) / 2:.1%}")
