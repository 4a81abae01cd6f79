"""Benchmarks of `semix label`."""
