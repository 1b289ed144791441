"""Reading video: what a file holds, its frames, and which of them deserve the encoder."""
