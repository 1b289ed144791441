"""EmbeddingGemma 2, which puts text and sound in one space."""
