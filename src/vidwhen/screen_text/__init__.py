"""Text in the picture: reading it, following it through time, and matching a sentence to it."""
