"""A fitted model: its answers, its folder, and what it says of itself. It needs no JAX."""
