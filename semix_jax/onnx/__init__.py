"""Converting our models to ONNX, and running them with ONNX Runtime."""

import os

# Once imported, ONNX Runtime would otherwise report its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
