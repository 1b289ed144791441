"""What `train` does round a training run: choosing settings, checking the result, reporting it."""
