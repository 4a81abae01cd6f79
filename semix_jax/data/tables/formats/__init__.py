"""The first step: from bytes to cells, with one reader for each format."""
