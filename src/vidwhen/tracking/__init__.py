"""Following the things in a video."""
