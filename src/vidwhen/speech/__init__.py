"""What is said: subtitles, transcription, and matching a sentence to their words."""
