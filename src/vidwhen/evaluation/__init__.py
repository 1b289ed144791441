"""Scoring predictions against labels, beside what guessing blind would score."""
