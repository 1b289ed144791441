"""Running things: ONNX graphs, model downloads, cores, worker processes and Ray."""
