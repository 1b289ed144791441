"""The text tower, cut off where it still has a state for every token."""

from pathlib import Path

import onnx

from vidwhen.core.files import atomic_write


def write_token_graph(text_graph: Path, path: Path) -> None:
    """It reads the text graph's own file of weights, so `path` must be beside that."""
    model = onnx.load(text_graph, load_external_data=False)
    graph = model.graph
    # The tower's only Gather picks out the last token.
    cut = next(number for number, node in enumerate(graph.node) if node.op_type == "Gather")
    graph.output[0].name = graph.node[cut].input[0]
    del graph.node[cut:]
    with atomic_write(path) as file:
        file.write(model.SerializeToString())
