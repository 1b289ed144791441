"""Vectors at two bits a number, which is enough to shortlist them. Part of the library's format.

The codebook is fixed, and not learnt from the footage. So it never goes stale, a frame's code is
written once, and libraries built in any order or on any number of machines are equal.
"""

import hashlib
import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

# The best four levels for a unit Gaussian, and the steps between them (Max, 1960).
LEVELS = np.array([-1.510, -0.4528, 0.4528, 1.510], np.float32)
_STEPS = (-0.9816, 0.0, 0.9816)

BLOCK = 32
"""How many codes are interleaved together."""
_LANES = np.arange(16).reshape(2, 8).T.ravel()  # 0, 8, 1, 9, ...


def rotate(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Unit vectors, turned and scaled so that every number is about a unit Gaussian."""
    count, width = vectors.shape
    padded = np.pad(vectors, ((0, 0), (0, -width % 8)))
    signs, block = _signs(padded.shape[1]), math.gcd(padded.shape[1], 256)
    turned = padded * signs
    half = 1
    while half < block:  # the fast Walsh-Hadamard transform, which adds in one fixed order
        pairs = turned.reshape(-1, 2, half)
        turned = np.stack([pairs[:, 0] + pairs[:, 1], pairs[:, 0] - pairs[:, 1]], axis=1)
        half *= 2
    return np.asarray(turned.reshape(count, -1) * np.float32(math.sqrt(width / block)))


def code(vectors: NDArray[np.float32]) -> NDArray[np.uint8]:
    """Four numbers to a byte, the first in its lowest bits."""
    if not len(vectors):
        return np.empty((0, 0), np.uint8)
    turned = rotate(vectors)
    levels = sum((turned > step).view(np.uint8) for step in _STEPS)
    fours = np.asarray(levels, np.uint8).reshape(len(vectors), -1, 4)
    packed = fours[..., 0] | fours[..., 1] << 2 | fours[..., 2] << 4 | fours[..., 3] << 6
    return np.asarray(packed, np.uint8)


def interleave(codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """[blocks, bytes of a code, BLOCK], the layout of FAISS's fast scan in memory and in its files.

    A block's row has the low halves of that byte of its codes, and then the high halves. Codes
    n and n + 16 share a byte. The last block is filled with zeros.
    """
    padded = np.pad(codes, ((0, -len(codes) % BLOCK), (0, 0)))
    halves = padded.reshape(-1, 2, 16, codes.shape[1])[:, :, _LANES]
    first, second = halves[:, 0], halves[:, 1]
    rows = np.concatenate([first & 15 | second << 4, first >> 4 | second & 240], axis=1)
    return np.ascontiguousarray(rows.transpose(0, 2, 1), np.uint8)


def deinterleave(blocks: NDArray[np.uint8]) -> NDArray[np.uint8]:
    low, high = np.split(blocks.transpose(0, 2, 1), 2, axis=1)
    halves = np.stack([low & 15 | high << 4, low >> 4 | high & 240], axis=1)
    return np.asarray(halves[:, :, np.argsort(_LANES)].reshape(-1, blocks.shape[1]), np.uint8)


@cache
def _signs(width: int) -> NDArray[np.float32]:
    bits = np.frombuffer(hashlib.shake_128(b"vidwhen").digest(width), np.uint8) & 1
    return np.asarray(1 - 2 * bits.astype(np.float32))
