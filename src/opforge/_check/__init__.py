"""Checks ONNX graphs against a catalog."""
