"""Going through folders, and bringing the library up to date."""
