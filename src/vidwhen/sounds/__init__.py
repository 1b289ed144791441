"""Sounds other than speech: where there are any, and which a sentence or an example means."""
