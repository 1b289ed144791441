"""Localizers, which find a sentence's spans in one video's features."""
