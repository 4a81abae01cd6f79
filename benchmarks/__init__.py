"""Timings and scores. The figures are in `docs/`: performance, accuracy and trust."""
