"""The plain baseline for counts and events: background subtraction, with no model and no names.

OpenCV's MOG2 finds blobs ten times a second, and each joins the track that it overlaps most.
"""

import av
import cv2
import numpy as np

from vidwhen.core.boxes import as_boxes, box_iou
from vidwhen.core.track import Track

WIDTH, STEP_SECONDS, LEAST_AREA, LEAST_FRAMES, PATIENCE_SECONDS = 320, 0.1, 0.001, 5, 0.5


def blob_tracks(path):
    subtractor, kernel = cv2.createBackgroundSubtractorMOG2(), np.ones((3, 3), np.uint8)
    paths, going, due = [], [], 0.0
    with av.open(str(path)) as file:
        for frame in file.decode(video=0):
            if (time := frame.time) < due - 1e-3:
                continue
            due, height = time + STEP_SECONDS, WIDTH * frame.height // frame.width
            mask = subtractor.apply(frame.to_ndarray(width=WIDTH, height=height, format="bgr24"))
            mask = cv2.morphologyEx(np.uint8(mask > 200), cv2.MORPH_OPEN, kernel)
            stats = cv2.connectedComponentsWithStats(cv2.dilate(mask, kernel))[2][1:]
            boxes = as_boxes(
                stats[stats[:, 4] > LEAST_AREA * mask.size, :4] / ([WIDTH, height] * 2)
            )
            boxes[:, 2:] += boxes[:, :2]
            going = [each for each in going if time - each[-1][0] <= PATIENCE_SECONDS]
            fits = box_iou(boxes, as_boxes([each[-1][1] for each in going]))
            for box, row in zip(boxes, fits, strict=True):
                if row.max(initial=0) > 0.1:
                    going[best := row.argmax()].append((time, box))
                    fits[:, best] = 0
                else:
                    paths.append(new := [(time, box)])
                    going.append(new)
    tracks, none = [], np.zeros((0, 0), np.float16)
    for number, each in enumerate((each for each in paths if len(each) >= LEAST_FRAMES), 1):
        times, boxes = map(np.array, zip(*each, strict=True))
        tracks.append(Track(number, number, times, boxes, "", 0, True, times, boxes, none, none))
    return tracks
