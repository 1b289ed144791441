"""Each label's scene: from the labels, from the videos' folders, or from how the videos look."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
from scipy.cluster import vq

from vidwhen.core.progress import Progress
from vidwhen.core.video import VideoFeatures
from vidwhen.datasets.labels import Example
from vidwhen.features.sources import FeatureSource, for_each_labelled_video

MAX_SCENES = 64

_MOST_CLUSTERS, _VIDEOS_A_CLUSTER = 4, 6


def with_scenes(
    examples: Sequence[Example], source: FeatureSource, progress: Progress
) -> tuple[list[Example], str]:
    """The examples, and where their scenes come from. One video alone has one scene."""
    if any(example.scene for example in examples):
        return list(examples), "labels"
    videos = list(dict.fromkeys(example.video for example in examples))
    folders = [PurePath(video.replace("\\", "/")).parent for video in videos]
    sizes = Counter(folders)
    # A folder for each video, as cameras make, says nothing.
    if 2 <= len(sizes) <= min(MAX_SCENES, len(videos) // 2):
        distinct = len({folder.name for folder in sizes}) == len(sizes)
        names, how = (
            [(folder.name if distinct else str(folder)) or "." for folder in folders],
            "folders",
        )
    else:
        names, how = cluster_videos(examples, videos, source, progress), "clusters"
    scene_of = dict(zip(videos, names, strict=True))
    return [replace(example, scene=scene_of[example.video]) for example in examples], how


def cluster_videos(
    examples: Sequence[Example], videos: list[str], source: FeatureSource, progress: Progress
) -> list[str]:
    """Each video's group, by k-means on its mean feature."""
    looks = {}

    def note(video: VideoFeatures, numbers: list[int]) -> None:
        look = np.average(video.vectors, axis=0, weights=np.diff(video.edges))
        looks.update({examples[number].video: look for number in numbers})

    for_each_labelled_video(examples, source, note, "Grouping", progress)
    if len({look.shape for look in looks.values()}) > 1:
        return ["group 1"] * len(videos)  # training will name the video of the wrong width
    points = np.array([looks[video] for video in videos])
    count = min(max(len(videos) // _VIDEOS_A_CLUSTER, 2), _MOST_CLUSTERS, len(videos))
    with warnings.catch_warnings(action="ignore"):  # of a cluster that comes out empty
        centres, _ = vq.kmeans(points, count, 5, rng=np.random.default_rng(0))
    return [f"group {number + 1}" for number in vq.vq(points, centres)[0]]
