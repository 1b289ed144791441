"""The words of a sentence, and their parts of speech."""
