"""Sweeps over experiments, and the tables and figures made from their results."""
