"""The HTTP API, a module to a subject."""
