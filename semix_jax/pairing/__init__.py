"""Pairers choose each update's examples, their partners and their shares."""
