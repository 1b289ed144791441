"""What happened in front of a camera, with no sentence: its visits, and their names."""
