"""How near the encoder comes to the processor's peak."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from vidwhen.encoders.load import load_encoder
from vidwhen.runtime.graph import Graph
from vidwhen.runtime.onnx import Session, worker_count

TOKENS, WIDTH, LAYERS = 196, 768, 12
# Multiplies and adds in the blocks and the pooling head's keys and values.
FRAME_OPERATIONS = 2 * TOKENS * WIDTH * (LAYERS * (12 * WIDTH + 2 * TOKENS) + 3 * WIDTH)


def a_second(work, count):
    """With every core busy."""
    with ThreadPoolExecutor(worker_count()) as pool:
        list(pool.map(lambda _: work(), range(worker_count())))
        began = time.perf_counter()
        list(pool.map(lambda _: work(), range(count)))
    return count / (time.perf_counter() - began)


def peak(folder, integer):
    """One bare matrix product, of the size of the encoder's largest."""
    graph, random = Graph(folder / f"{integer}.onnx", quantised=False), np.random.default_rng(0)
    x = random.integers(0, 100, (TOKENS, WIDTH)).astype(np.uint8 if integer else np.float32)
    weight = random.integers(-60, 60, (WIDTH, 4 * WIDTH)).astype(np.int8 if integer else np.float32)
    given = graph.input("x", x.dtype.type, x.shape)
    if integer:
        scales = (np.float32(1), np.float32(1))
        graph.save(graph.op("MatMulIntegerToFloat", given, weight, *scales, domain="com.microsoft"))
    else:
        graph.save(graph.op("MatMul", given, weight))
    session = Session(folder / f"{integer}.onnx")
    return 2 * TOKENS * weight.size * a_second(lambda: session.run(x=x), 400)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        floats, integers = (peak(Path(scratch), integer) for integer in (False, True))
    print(f"peak: {floats / 1e9:.0f} G float and {integers / 1e9:.0f} G 8-bit operations a second")
    encoder = load_encoder()
    pixels = np.random.default_rng(0).integers(256, size=(224, 224, 3), dtype=np.uint8)
    rate = a_second(lambda: encoder.embed_frame(pixels), 40)
    print(f"encoder: {rate:.1f} frames a second, {rate * FRAME_OPERATIONS / integers:.0%} of peak")
