"""The practitioner's door: presets, fitting, the model folder and the estimator."""
