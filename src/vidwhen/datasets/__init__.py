"""Labels: reading them from tables and from benchmarks' own files."""
