"""The embedded engine: a Llama-family checkpoint, run in 8-bit integers on ONNX Runtime."""
