"""Scores, the files that hold them and the table that shows them."""
