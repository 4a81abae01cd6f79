"""Timings against PyTorch. `docs/performance.md` has the figures."""
