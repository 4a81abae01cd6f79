"""Copies of the user's sheet, with a model's answers in them."""
