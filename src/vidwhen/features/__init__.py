"""From a video file to its features, by way of the cache."""
