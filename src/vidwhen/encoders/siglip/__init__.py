"""SigLIP and SigLIP 2, run as ONNX graphs that are built from the publisher's weights."""
