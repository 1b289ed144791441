"""Trained models as they are stored and run, without torch."""
