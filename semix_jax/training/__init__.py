"""The one train step, and the loops around it."""
