"""Texts in, vectors out: frozen and fine-tuned encoders, and the store of their vectors."""
