"""Experiments: one config, trained and scored over several seeds."""
