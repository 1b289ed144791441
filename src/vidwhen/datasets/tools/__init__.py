"""Exports of the tools in which people label video."""
