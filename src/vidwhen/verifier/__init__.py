"""A second opinion on a few frames, from a small vision-language model (SmolVLM2)."""
