"""Matching a sentence against the things that were tracked in continuous footage."""
