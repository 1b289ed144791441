"""Encoders, which embed frames and sentences in one space."""
