"""Pairers choose each batch's examples, the partners to mix them with, and the mixing weights."""
