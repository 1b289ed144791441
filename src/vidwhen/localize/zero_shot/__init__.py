"""The localizer that needs no training: it scores spans of a similarity curve."""
