"""The transformer, and the forms in which it is trained and converted."""
