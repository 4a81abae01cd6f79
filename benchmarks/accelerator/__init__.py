"""One command that checks and times the project on a GPU or TPU. See `docs/performance.md`."""
