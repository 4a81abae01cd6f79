"""From texts to token ids, windows and packed batches."""
