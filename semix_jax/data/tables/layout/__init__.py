"""The second step: where in a grid of cells the header and the rows are."""
