"""The stages of benchmarks/fit.py. Each takes the weights so far, and returns them refitted."""
