"""Models that turn packed tokens into one vector for each text."""
