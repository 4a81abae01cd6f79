"""Timings and scores. `docs/performance.md` and `docs/results.md` have the figures."""
