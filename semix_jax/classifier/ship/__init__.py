"""A small model to ship: distilling, and the export to ONNX."""
