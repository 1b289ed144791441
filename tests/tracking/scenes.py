"""Drawn scenes in which every thing's place is known, and stand-ins for the two models."""

import cv2
import numpy as np

from vidwhen.core.boxes import Detections, as_boxes
from vidwhen.encoders.base import EncoderInfo

WIDTH, HEIGHT = 192, 128
RED, BLUE, YELLOW = (220, 30, 30), (30, 50, 220), (230, 220, 30)


def ground(seed=0, width=WIDTH):
    """Mottled green, with detail at several scales."""
    random = np.random.default_rng(seed)
    layers = (random.normal(0, 14, (HEIGHT // side, width // side)) for side in (2, 4, 16))
    shade = sum(cv2.resize(layer, (width, HEIGHT)) for layer in layers)
    return np.uint8((shade[..., None] + (100, 130, 100)).clip(0, 255))


def draw(picture, colour, x, y=0.5, size=(18, 24)):
    """A striped block, with its middle at those fractions."""
    left, top = round(x * WIDTH - size[0] / 2), round(y * HEIGHT - size[1] / 2)
    picture = picture.copy()
    cv2.rectangle(picture, (left, top), (left + size[0] - 1, top + size[1] - 1), colour, -1)
    dark = tuple(0.75 * channel for channel in colour)
    cv2.line(picture, (left + 3, top + 3), (left + size[0] - 4, top + size[1] - 4), dark, 2)
    return picture


def across(time, start, end):
    """From just outside the left of the picture to just outside its right."""
    return -0.1 + 1.2 * np.clip((time - start) / (end - start), 0, 1)


class PaintDetector:
    """Calls red a car and blue a person, and sees nothing else."""

    looks = 0

    def detect(self, pixels):
        self.looks += 1
        boxes, names = [], []
        for name, channel in (("car", 0), ("person", 2)):
            painted = pixels[..., channel] > 2.2 * pixels[..., 1] + 10
            for x, y, *size, area in cv2.connectedComponentsWithStats(np.uint8(painted))[2][1:]:
                if area > 30:
                    boxes.append(np.array([x, y, x + size[0], y + size[1]]))
                    names.append(name)
        boxes = as_boxes(as_boxes(boxes) / np.tile(pixels.shape[1::-1], 2))
        return Detections(boxes, np.array(names, str), np.full(len(names), 0.99, np.float32))


class PaintEncoder:
    """Embeds the colour in the middle of a picture."""

    info = EncoderInfo("paint", "paint", "float32", 32, 3)

    def embed_frame(self, pixels, merged=0):
        colour = pixels[12:20, 12:20].mean(axis=(0, 1), dtype=np.float32) + 1
        return colour / np.linalg.norm(colour)
