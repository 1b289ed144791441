"""Moments as files for an editor: timelines, lists and video."""
