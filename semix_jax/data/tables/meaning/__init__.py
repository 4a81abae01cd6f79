"""The third step: which cells are texts, which are labels, and who wrote them."""
