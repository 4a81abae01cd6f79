"""Fetching, loading, pruning and saving pretrained transformers."""
