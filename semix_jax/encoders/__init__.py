"""Models that turn packed tokens into one vector a text."""
