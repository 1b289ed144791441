"""Counting the things that tracks show: in all, across lines and in zones."""
