"""The formulas, as jitted pure functions of arrays."""
