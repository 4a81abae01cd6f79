"""The parse trees that TreeMix swaps parts of."""
