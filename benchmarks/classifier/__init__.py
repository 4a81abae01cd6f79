"""How accurate the classifier is, and whether what it says of itself holds."""
