"""Choosing settings by cross-validation, checking the result, and reporting it."""
