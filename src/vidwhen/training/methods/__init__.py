"""Changes to training that work on any backbone."""
