"""The tracker's speed and memory: python -m benchmarks.tracking_speed FOLDER PART...

busy    against the publisher's DETR in torch on every frame, which is timed on a few frames
f1      that baseline's crossings with ByteTrack, beside ours. Its boxes take about five minutes
        of a core at 640 pixels wide, and are kept. `f1-full` does it at the publisher's own size.
        Both need `pip install --no-deps trackers supervision pydeprecate defusedxml`.
still   a mostly still 1080p camera, against decoding it with FFmpeg and against its frames alone
quiet   what tracks add to the frames' time on that camera, with a visit in 15 minutes and not in 3
index   what tracks add to the frames' time on a busy camera
memory  the peak for one hour and for ten of a mostly still camera

FOLDER keeps what they build. It needs the ffmpeg command.
"""

import sys
import time
from pathlib import Path

import av
import numpy as np

from benchmarks.common import DATA, cold_cache, run
from benchmarks.footage import ffmpeg, repeated
from vidwhen.encoders.detr.load import load_detector
from vidwhen.media.probe import probe

OUTDOOR = DATA / "outdoor"
BUSY = OUTDOOR / "mot16-09.mp4"
SIZES = {"640 wide": {"size": {"shortest_edge": 360, "longest_edge": 640}}, "its own size": {}}
PERSON = 1
OPEN = """
import pathlib, sys
from vidwhen.encoders.load import load_encoder
video, encoder = pathlib.Path(sys.argv[1]), load_encoder()
"""
TRACKS = "from vidwhen.tracking.tracked import track_video; track_video(video, encoder)"
FRAMES = """
from vidwhen.features.encoded import encode_video
from vidwhen.features.quality import QUALITIES
encode_video(video, encoder, QUALITIES["balanced"])
"""


def cold(video, *steps):
    load_detector()
    with cold_cache() as environment:
        return run(sys.executable, "-c", "\n".join([OPEN, *steps]), video, environment=environment)


def pictures(video):
    with av.open(str(video)) as file:
        yield from (frame.to_ndarray(format="rgb24") for frame in file.decode(video=0))


def busy(folder):
    from benchmarks.publishers_detr import PublishersDetr

    info, ours, detr = probe(BUSY), cold(BUSY, TRACKS), PublishersDetr()
    print(f"vidwhen, from the start of its process: {ours.seconds:.1f} s")
    for name, resizing in SIZES.items():
        times = []
        for _, picture in zip(range(6), pictures(BUSY), strict=False):
            began = time.perf_counter()
            detr.outputs(picture, **resizing)
            times.append(time.perf_counter() - began)
        seconds = np.median(times) * info.duration * info.frame_rate
        print(f"DETR at {name}: {seconds:.0f} s, which is {seconds / ours.seconds:.1f} times that")


def people_in_every_frame(folder, size):
    """[frames, queries, 5]: each box in fractions, and its chance of being a person."""
    from benchmarks.publishers_detr import PublishersDetr

    path = folder / f"people at {size}.npy"
    found, detr = list(np.load(path)) if path.exists() else [], PublishersDetr()
    for number, picture in enumerate(pictures(BUSY)):
        if number >= len(found):
            chances, places = detr.outputs(picture, **SIZES[size])
            middles, halves = places[:, :2], places[:, 2:] / 2
            found.append(np.column_stack([middles - halves, middles + halves, chances[:, PERSON]]))
            np.save(path, found)
    return found


def f1(folder, size="640 wide"):
    import supervision
    import trackers

    from benchmarks import counting

    info, found = probe(BUSY), people_in_every_frame(folder, size)
    truth = counting.true_crossings(BUSY.name)
    for least in (0.1, 0.5, 0.7, 0.9):
        tracker, places, crossings = trackers.ByteTrackTracker(frame_rate=info.frame_rate), {}, []
        for number, rows in enumerate(found):
            rows = rows[rows[:, 4] >= least]
            boxes = rows[:, :4] * np.tile([info.width, info.height], 2)
            people = tracker.update(supervision.Detections(boxes, confidence=rows[:, 4]))
            for person, box in zip(people.tracker_id, people.xyxy, strict=True):
                now = (box[0] + box[2]) / 2 / info.width
                before, places[person] = places.get(person, now), now
                crossings += [
                    (f"{x}", "right" if now > x else "left", number / info.frame_rate)
                    for x in counting.UPRIGHTS
                    if person >= 0 and (before > x) != (now > x)
                ]
        print(f"DETR at {size}, scores from {least}: F1 {counting.f1(crossings, truth):.2f}")
    ours = counting.counted_crossings(counting.ours, BUSY.name)
    print(f"vidwhen: F1 {counting.f1(ours, truth):.2f}")


def mostly_still(folder, name, size, rate, empty_minutes):
    """A real empty square with a sensor's noise, and then 7 s in which three people cross it."""
    source = OUTDOOR / "shanghaitech-01-0014.mp4"
    picture = f"scale={size},fps={rate},noise=alls=4:allf=t"
    codec = ("-c:v", "libx264", "-preset", "superfast", "-sc_threshold", 0, "-g", 2 * rate)
    held = f"trim=end_frame=1,tpad=stop_mode=clone:stop_duration=6,{picture}"
    empty = ffmpeg(folder / f"{name}-empty.mp4", "-i", source, "-vf", held, "-t", 6, *codec)
    visit = ffmpeg(folder / f"{name}-visit.mp4", "-ss", 3.6, "-i", source, "-vf", picture, *codec)
    parts = [*[empty] * 10 * empty_minutes, visit, empty]
    (folder / f"{name}.txt").write_text("".join(f"file '{part}'\n" for part in parts))
    joined = ("-f", "concat", "-safe", 0, "-i", folder / f"{name}.txt", "-c", "copy")
    return ffmpeg(folder / f"{name}.mp4", *joined)


def beside_frames(video):
    frames, both = cold(video, FRAMES), cold(video, FRAMES, TRACKS)
    ratios = both.seconds / frames.seconds, both.cpu_seconds / frames.cpu_seconds
    print(
        f"{video.name}: frames {frames.seconds:.1f} s, with tracks {both.seconds:.1f} s, "
        f"ratio {ratios[0]:.1f} ({ratios[1]:.1f} by CPU time), {both.peak_megabytes:.0f} MB"
    )


def still(folder):
    video = mostly_still(folder, "1080p", "1920:1080", 30, empty_minutes=3)
    alone, ours = run("ffmpeg", "-v", "error", "-i", video, "-f", "null", "-"), cold(video, TRACKS)
    ratios = ours.seconds / alone.seconds, ours.cpu_seconds / alone.cpu_seconds
    print(
        f"Decoding alone {alone.seconds:.1f} s, tracks {ours.seconds:.1f} s, "
        f"ratio {ratios[0]:.2f} ({ratios[1]:.2f} by CPU time), {ours.peak_megabytes:.0f} MB"
    )
    beside_frames(video)


def quiet(folder):
    beside_frames(mostly_still(folder, "quiet", "1920:1080", 30, empty_minutes=15))


def index(folder):
    for name in ("pets09-s2l1.mp4", "cdnet-highway.mp4"):
        beside_frames(OUTDOOR / name)


def memory(folder):
    """Two frames a second, so that ten hours take minutes. A visit comes each hour."""
    hour = mostly_still(folder, "hour", "640:360", 2, empty_minutes=60)
    for video in (hour, repeated(hour, 10)):
        hours, done = probe(video).duration / 3600, cold(video, TRACKS)
        print(f"{hours:.0f} h: {done.peak_megabytes:.0f} MB, in {done.seconds:.0f} s", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (busy, f1, still, quiet, index, memory)}
    parts["f1-full"] = lambda folder: f1(folder, "its own size")
    (kept := Path(sys.argv[1]).absolute()).mkdir(parents=True, exist_ok=True)
    for part in sys.argv[2:]:
        parts[part](kept)
