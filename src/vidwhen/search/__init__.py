"""The one search pipeline, and the single video and the label table as its inputs."""
