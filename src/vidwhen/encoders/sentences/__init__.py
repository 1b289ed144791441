"""The sentence encoder, with which speech is matched by its meaning."""
