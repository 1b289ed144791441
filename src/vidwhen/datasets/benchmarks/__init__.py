"""The field's benchmarks, each read from its makers' own files."""
