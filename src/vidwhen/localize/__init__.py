"""From features and a sentence to moments."""
