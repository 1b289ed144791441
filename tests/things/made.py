import numpy as np

from vidwhen.core.track import Track


def track(*places, number=1, name="person", moves=True, look=None):
    """Each place is a time, the box's centre across and down, and optionally its height."""
    times, across, down, height = np.array([(*place, 0.2)[:4] for place in places]).T
    sides = across - height / 5, down - height / 2, across + height / 5, down + height / 2
    boxes = np.clip(np.column_stack(sides), 0, 1).astype("f4")
    crops = np.array([np.ones(4) / 2 if look is None else look], "f2")
    return Track(
        number, number, times, boxes, name, 1, moves, times[:1], boxes[:1], crops, crops[:0]
    )
