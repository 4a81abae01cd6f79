"""Vectors and labels in, numbers out. Nothing here reads a text or a file, or imports JAX."""
